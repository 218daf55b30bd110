package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/metrics"
)

const (
	// An edit's writes to members go before the write that says they are on their way.
	deliveryGrace = 30 * time.Millisecond
	// News waits this long for a member that is just being heard from, rather than call it Unknown.
	connectGrace = 2 * time.Second
)

// publish derives the binding and the hub object's status from the observations, and writes them if they have changed
// and it is time. With commit the binding is written at once.
func (d *dispatch) publish(ctx context.Context, commit bool) error {
	report := d.report(commit)
	next := d.bindingFor(report)
	d.digest(report)

	bindingDue := commit || d.stored.ResourceVersion == "" || !binding.Same(d.stored, next)
	alarms := alarmsOf(report, d.plan.Once)
	if bindingDue && !commit && d.putOff(next, alarms) {
		return nil
	}
	var withStatus *unstructured.Unstructured
	var err error
	if d.object != nil && !d.statusCanWait(commit, bindingDue, report) {
		withStatus, err = d.hubObjectFor(report, next)
	}
	if !bindingDue && withStatus == nil {
		d.memo.throttle.dirtyAt = time.Time{}
		return err
	}
	if !bindingDue {
		next = nil
	}
	if writeErr := d.write(ctx, withStatus, next, report.State == muster.Healthy); writeErr != nil {
		return errors.Join(err, writeErr)
	}
	if dirtyAt := d.memo.throttle.dirtyAt; !dirtyAt.IsZero() {
		metrics.StatusSeconds.Observe(time.Since(dirtyAt).Seconds())
	}
	d.memo.throttle.wrote(alarms, time.Now())
	return err
}

func (d *dispatch) bindingFor(report workload.Report) *work.ResourceBinding {
	unscheduled := d.plan.Refusal
	if freeze := d.workload.Freeze; freeze != nil && len(d.spec.RequiredIn) == 0 {
		unscheduled = &freeze.Verdict
	}
	next := &work.ResourceBinding{ObjectMeta: d.stored.ObjectMeta, Spec: d.spec}
	next.Status = binding.Status(report, unscheduled, d.plan.PassedOver, d.stored, d.now)
	next.Status.SchedulerObservingAffinityName = d.spec.AffinityName
	return next
}

// digest lets the report bear on what comes next: placement, and the dependencies that the workload no longer needs.
func (d *dispatch) digest(report workload.Report) {
	w := &d.workload
	followsStatus := d.plan.Divided || w.Failover != nil || !d.plan.RecheckAt.IsZero() || len(d.spec.GracefulEvictionTasks) > 0
	if d.memo.learn(report, d.now) && followsStatus {
		d.lookAgain(0)
	}
	if report.State == muster.Healthy && w.Freeze == nil {
		d.dependencies.settle(d.bindingID(), d.wakeAll)
	}
	if len(d.unsure) == 0 {
		d.memo.resumed, d.memo.unsureSince = false, time.Time{}
	} else if d.memo.unsureSince.IsZero() {
		d.memo.unsureSince = d.now
	}
}

// putOff reports whether a changed binding is to wait, and if so has the workload looked at again in time.
func (d *dispatch) putOff(next *work.ResourceBinding, alarms string) bool {
	kind, grace := progress, time.Duration(0)
	decided := !wire.Equal(d.stored.Spec, next.Spec)
	if decided || next.Status.State != d.stored.Status.State || alarms != d.memo.throttle.alarms {
		kind = urgentNews
	}
	switch {
	case len(d.unsure) > 0 && !decided && d.sameButForUnsure(next) && d.now.Sub(d.memo.unsureSince) < d.SilenceAfter:
		d.lookAgain(d.SilenceAfter) // each member's news wakes the workload before that
		d.statusPending = true
		return true
	case len(d.unsure) > 0 && !decided:
		grace = connectGrace
	case d.inFlight:
		grace = max(d.grace, deliveryGrace)
	}
	wait := d.memo.throttle.wait(kind, grace, d.queued.Load(), d.now)
	if wait > 0 {
		d.statusPending = kind == urgentNews
		d.lookAgain(wait)
	}
	return wait > 0
}

// sameButForUnsure reports whether all the clusters that have been heard from are as the binding has them.
func (d *dispatch) sameButForUnsure(next *work.ResourceBinding) bool {
	return !slices.ContainsFunc(next.Status.AggregatedStatus, func(entry work.ClusterStatus) bool {
		return !slices.Contains(d.unsure, entry.ClusterName) && !wire.Equal(binding.Entry(d.stored, entry.ClusterName), &entry)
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

// statusCanWait reports whether a hub object's status that is all there is to write, or that a commit would bring along, is mere progress.
func (d *dispatch) statusCanWait(commit, bindingDue bool, report workload.Report) bool {
	// Readers take a custom resource with no status for done, so its first one cannot wait.
	urgent := report.State != muster.Progressing || d.hub.Schema(d.object.Type.GroupVersionKind) != nil && d.memo.throttle.wroteAt.IsZero()
	switch {
	case len(d.unsure) > 0 && !bindingDue && !d.memo.throttle.wroteAt.IsZero():
		d.lookAgain(connectGrace)
		return true
	case urgent && bindingDue:
		return false
	case commit:
		return d.stored.ResourceVersion == ""
	case bindingDue:
		return false
	}
	kind := progress
	if urgent {
		kind = urgentNews
	}
	wait := d.memo.throttle.wait(kind, 0, d.queued.Load(), d.now)
	if wait > 0 {
		d.lookAgain(wait)
	}
	return wait > 0
}

// hubObjectFor returns the hub object with the status that it should have, or nil if it has that already.
func (d *dispatch) hubObjectFor(report workload.Report, next *work.ResourceBinding) (*unstructured.Unstructured, error) {
	if !d.object.Type.HasStatus {
		return nil, nil
	}
	encoded, err := d.dialect.Status(dialect.Findings{
		Object: d.object, Workload: d.workload, Report: report, Binding: next, Divided: d.plan.Divided, Now: d.now,
		Failed: rollout.Failure(next.Spec.Rollout),
	})
	var status any
	if err == nil && encoded != nil {
		err = utiljson.Unmarshal(encoded, &status)
	}
	if err != nil {
		return nil, fmt.Errorf("derive its status: %w", err)
	}
	object := d.object.Decode()
	if encoded == nil || reflect.DeepEqual(object.Object["status"], status) {
		return nil, nil
	}
	object.Object["status"] = status
	return object, nil
}

// write stores the hub object's status and the binding; either may be nil. Bad news reaches the hub object first,
// and good news both at once.
func (d *dispatch) write(ctx context.Context, withStatus *unstructured.Unstructured, next *work.ResourceBinding, good bool) error {
	statusWritten := make(chan error, 1)
	go func() { statusWritten <- d.writeStatus(ctx, withStatus) }()
	var statusErr error
	if !good {
		if statusErr = <-statusWritten; apierrors.IsConflict(statusErr) {
			return statusErr
		}
	}
	err := d.writeBinding(ctx, next)
	if good {
		statusErr = <-statusWritten
	}
	return errors.Join(err, statusErr)
}

// writeStatus names the object's resource version, so that a status never lands on a generation that it does not describe.
func (d *dispatch) writeStatus(ctx context.Context, object *unstructured.Unstructured) error {
	if object == nil {
		return nil
	}
	resource := d.hub.JSON.Resource(d.object.Type.Resource(), d.key.Namespace)
	if _, err := d.object.Wrote(resource.Update(ctx, d.key.Name, object.Object, "status")); err != nil {
		return fmt.Errorf("write its status: %w", err)
	}
	return nil
}

func (d *dispatch) writeBinding(ctx context.Context, next *work.ResourceBinding) error {
	if next == nil {
		return nil
	}
	binding.Seal(next)
	written, err := d.bindings.store(ctx, *next)
	if err != nil {
		return fmt.Errorf("write its binding: %w", err)
	}
	if named := written.Spec.Named(); !slices.Equal(named, d.stored.Spec.Named()) {
		d.dependencies.moved(d.bindingID(), named, d.wakeAll)
	}
	d.stored, d.memo.carried = written, nil
	for _, cluster := range d.departed {
		d.members.Member(cluster).Link.Forget(d.slot())
	}
	d.announce(written)
	return nil
}
