package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds/script"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/engine/metrics"
)

// work takes workloads off the queue until it is shut down.
func (e *engine) work(ctx context.Context) {
	for {
		key, priority, closed := e.queue.GetWithPriority()
		if closed {
			return
		}
		e.backlog.begin(key)
		res, err := e.reconcile(ctx, key, member.Priority(priority))
		upToDate := !res.statusPending && !res.recordedOnly && (err == nil || res.bindingCurrent)
		e.backlog.end(key, upToDate)
		if err == nil {
			e.queue.Forget(key)
		} else if ctx.Err() == nil {
			e.complain(key, err, upToDate)
			e.queue.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: &priority}, key)
		}
		if after, due := overrunRetry(e.bindings.of(key), time.Now()); due {
			res.requeue(after)
		}
		if res.requeueAfter > 0 {
			e.queue.AddWithOpts(priorityqueue.AddOpts{After: res.requeueAfter, Priority: new(int(member.Routine))}, key)
		}
		e.queue.Done(key)
	}
}

// errBehind says that the engine's view of the hub lags, which the next try will find mended.
var errBehind = errors.New("the hub's objects are still being read")

func (e *engine) complain(key workload.Key, err error, upToDate bool) {
	const worthMentioning = 8
	tries := e.queue.NumRequeues(key)
	lostRace := errors.Is(err, errBehind) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
	if !lostRace {
		metrics.Errors.WithLabelValues("hub").Inc()
	}
	if !lostRace && tries == 0 || tries == worthMentioning && !errors.Is(err, errBehind) {
		slog.Warn("cannot update a workload; trying again", "workload", key.String(), "error", err)
	}
	if !lostRace && !upToDate {
		e.noteFailure(key, err)
	}
}

// noteFailure tells readers of a binding that cannot say so itself. The lease is public, so only an event has the whole error.
func (e *engine) noteFailure(key workload.Key, err error) {
	reason := apierrors.ReasonForError(err)
	if reason == metav1.StatusReasonUnknown {
		reason = "Error"
	}
	b := e.bindings.of(key)
	if !e.backlog.fail(key, text.Cut(string(reason), 32), b != nil && b.Status.State == muster.Healthy, time.Now()) {
		return
	}
	if object := e.hub.Any(key); object != nil {
		b = &work.ResourceBinding{Spec: work.Spec{Resource: object.Reference()}}
	}
	if b != nil {
		e.event(b, corev1.EventTypeWarning, "UpdateFailed", text.Excerpt("its binding is out of date: "+err.Error()))
	}
}

// overrunRetry says when to look again at a workload whose rule has run past a limit, which may have been the machine's fault.
// Nothing else would wake it. The longer that has lasted, the longer it waits.
func overrunRetry(b *work.ResourceBinding, now time.Time) (after time.Duration, due bool) {
	const soonest, latest = 2 * time.Second, time.Minute
	overran := func(v muster.Verdict) bool {
		return v.State != muster.Healthy && strings.Contains(v.Message, script.ErrLimit.Error())
	}
	if b == nil || b.Status.State == muster.Healthy {
		return 0, false
	}
	if !overran(b.Status.Verdict) && !slices.ContainsFunc(b.Status.AggregatedStatus, func(e work.ClusterStatus) bool { return overran(e.Verdict) }) {
		return 0, false
	}
	if healthy := meta.FindStatusCondition(b.Status.Conditions, work.Healthy); healthy != nil {
		after = now.Sub(healthy.LastTransitionTime.Time) / 2
	}
	return min(max(after, soonest), latest), true
}
