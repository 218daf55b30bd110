package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/engine/metrics"
)

const (
	// An edit's writes to members go before the write that says they are on their way.
	deliveryGrace = 30 * time.Millisecond
	// A binding that is about to go is not worth a write that says so.
	removalGrace = 500 * time.Millisecond
	// News waits this long for a member that is just being heard from, rather than call it Unknown.
	connectGrace = 2 * time.Second
)

// report derives the binding and the hub object's status from the observations, and writes them if they have changed
// and it is time. With record the binding is written at once.
func (e *engine) report(ctx context.Context, s snapshot, d *decide.Decision, seen observed, record bool) (res result, err error) {
	var report workload.Report
	// A stale view may hide a pause or a newer revision, so no stage opens by it.
	stale := d.Spec.Rollout != nil && d.Spec.Rollout.Phase == work.RolloutProgressing && e.hub.Stale() != nil
	report, seen.spec.Rollout, res = sumUp(d, seen, record || stale)
	if stale {
		res.requeue(renewPeriod)
	}
	next := &work.ResourceBinding{ObjectMeta: s.stored.ObjectMeta, Spec: seen.spec}
	next.Status = binding.Status(report, d.Unscheduled, d.Desired.PassedOver, s.stored, s.now)
	next.Status.SchedulerObservingAffinityName = seen.spec.AffinityName
	binding.RecordChanges(next, s.stored, s.now)
	res.add(learn(s, d, seen, report))

	bindingDue := record || s.stored.ResourceVersion == "" || !binding.Same(s.stored, next)
	alarms := alarmsOf(report, d.Desired.Once)
	if bindingDue && !record {
		if delay := e.bindingDelay(s, d, seen, next, alarms); delay.requeueAfter > 0 {
			res.add(delay)
			return res, nil
		}
	}
	var withStatus *unstructured.Unstructured
	if s.object != nil {
		due, delay := e.statusDue(s, seen, report, next, alarms, record, bindingDue)
		if res.add(delay); due {
			withStatus, err = withHubStatus(s, d, report, next)
		}
	}
	if !bindingDue {
		next = nil
	}
	if s.statusFirst && !record && next != nil && withStatus != nil && report.State != muster.Healthy {
		e.wake(s.key, member.BadNews)
		res.statusPending = true
		return res, e.writeStatus(ctx, s, withStatus)
	}
	// Good news waits while the view of the hub is stale: it may be about what the user no longer wants.
	if report.State == muster.Healthy && !record && (next != nil || withStatus != nil) && e.hub.Stale() != nil {
		res.add(result{requeueAfter: renewPeriod, statusPending: true})
		return res, err
	}

	written, writeErr := e.write(ctx, s, withStatus, next, report.State == muster.Healthy)
	if next != nil && written != s.stored {
		e.afterWrite(s, d, written)
	}
	res.bindingCurrent = next == nil || written != s.stored
	if writeErr != nil {
		return res, errors.Join(err, writeErr)
	}
	if throttle := &s.memo.throttle; next == nil && withStatus == nil {
		throttle.dirtyAt = time.Time{}
	} else {
		if !throttle.dirtyAt.IsZero() {
			metrics.StatusSeconds.Observe(time.Since(throttle.dirtyAt).Seconds())
		}
		throttle.wrote(alarms, time.Now())
	}
	if !wire.Equal(written.Spec.Rollout, d.Spec.Rollout) {
		res.requeue(0) // the gates that this pass has recorded are for the next to act on
	}
	if d.Phase == decide.Deleted && !decide.AwaitsCopies(written) {
		return res, errors.Join(err, e.endForegroundDeletion(ctx, s))
	}
	return res, errors.Join(err, e.pruneRevisions(ctx, s, d, written))
}

// sumUp judges the observations. Unless they are only a look, a staged rollout moves on by them.
func sumUp(d *decide.Decision, seen observed, lookOnly bool) (report workload.Report, rollout *work.Rollout, res result) {
	report, rollout = status.Report(seen.observations, d.VerdictAfter(&seen.spec)), d.Spec.Rollout
	if d.Staging == nil || rollout == nil {
		return report, rollout, res
	}
	if !lookOnly {
		rollout, res.requeueAfter = d.Staging.Advance(report, seen.unsure)
	}
	d.Staging.Explain(rollout, seen.observations)
	verdict := d.Staging.Verdict(rollout)
	if verdict == nil {
		verdict = d.Verdict
	}
	return status.Report(seen.observations, verdict), rollout, res
}

// learn lets the report bear on the next placement.
func learn(s snapshot, d *decide.Decision, seen observed, report workload.Report) (res result) {
	placed := &d.Desired
	followsStatus := placed.Divided || s.workload.Failover != nil || !placed.RecheckAt.IsZero() || len(seen.spec.GracefulEvictionTasks) > 0
	if s.memo.learn(report, s.now) && followsStatus {
		res.requeue(0)
	}
	if len(seen.unsure) == 0 {
		s.memo.resumed, s.memo.unsureSince = false, time.Time{}
	} else if s.memo.unsureSince.IsZero() {
		s.memo.unsureSince = s.now
	}
	return res
}

// bindingDelay says how long a changed binding is to wait, if at all.
func (e *engine) bindingDelay(s snapshot, d *decide.Decision, seen observed, next *work.ResourceBinding, alarms string) result {
	kind, grace := progress, time.Duration(0)
	decided := !wire.Equal(s.stored.Spec, next.Spec)
	if decided || next.Status.State != s.stored.Status.State || alarms != s.memo.throttle.alarms {
		kind = urgentNews
	}
	unsure := len(seen.unsure) > 0 && !decided
	switch {
	case unsure && sameExceptIn(seen.unsure, s.stored, next) && s.now.Sub(s.memo.unsureSince) < e.SilenceAfter:
		return result{requeueAfter: e.SilenceAfter, statusPending: true} // each member's news wakes the workload before that
	case unsure:
		grace = connectGrace
	case seen.inFlight && d.Phase != decide.Wanted:
		grace = removalGrace
	case seen.inFlight:
		grace = deliveryGrace
	}
	return result{requeueAfter: e.throttled(s, seen, kind, grace), statusPending: kind == urgentNews}
}

// throttled returns how long a write is to be put off.
func (e *engine) throttled(s snapshot, seen observed, kind news, grace time.Duration) time.Duration {
	window := progressWindow(e.queued.Load(), len(seen.observations))
	if kind == progress && len(seen.observations) > manyCopies {
		grace = max(grace, window) // the first of many copies to move is followed by the rest
	}
	return s.memo.throttle.wait(kind, grace, window, s.now)
}

// sameExceptIn reports whether two bindings say the same of all clusters but some.
func sameExceptIn(clusters []string, stored, next *work.ResourceBinding) bool {
	return !slices.ContainsFunc(next.Status.AggregatedStatus, func(entry work.ClusterStatus) bool {
		return !slices.Contains(clusters, entry.ClusterName) && !wire.Equal(binding.Entry(stored, entry.ClusterName), &entry)
	})
}

// alarmsOf describes the news that must not wait for progress: trouble, its cause, and a run's start and end.
func alarmsOf(report workload.Report, once bool) string {
	var alarms strings.Builder
	for _, c := range report.Copies {
		if isBad(c.Verdict.State) || c.Cause.Found() && !c.Cause.Pending || once && c.Reading != nil {
			fmt.Fprint(&alarms, c.Cluster, c.Verdict.State, c.Verdict.Reason)
		} else if c.Restarts() > 0 {
			fmt.Fprint(&alarms, c.Cluster, c.Restarts())
		}
	}
	if alarms.Len() == 0 {
		return ""
	}
	return workload.Hash([]byte(alarms.String()))
}

// statusDue reports whether the hub object's status is to be written now. Mere progress does not cause a write by itself.
func (e *engine) statusDue(s snapshot, seen observed, report workload.Report, next *work.ResourceBinding, alarms string,
	record, bindingDue bool,
) (due bool, delay result) {
	first := s.memo.throttle.wroteAt.IsZero()
	// Readers take a custom resource with no status for done, so its first one cannot wait.
	urgent := report.State != muster.Progressing || e.hub.Schema(s.object.Type.GroupVersionKind) != nil && first
	kind := progress
	switch {
	case len(seen.unsure) > 0 && !bindingDue && !first:
		return false, result{requeueAfter: connectGrace}
	case bindingDue && !record && alarms == s.memo.throttle.alarms && onlyAdvances(s.stored, next):
		return false, result{requeueAfter: progressWindow(0, 0)}
	case bindingDue:
		return urgent || !record || s.stored.ResourceVersion != "", delay
	case urgent:
		kind = urgentNews
	}
	delay.requeueAfter = e.throttled(s, seen, kind, 0)
	return delay.requeueAfter == 0, delay
}
