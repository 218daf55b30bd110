// Package binding writes a workload's report into its binding, and reads back what a binding remembers.
package binding

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// Status returns the status for a report. unscheduled is nil when placement did as asked, and else says why not.
func Status(report workload.Report, unscheduled *muster.Verdict, passedOver []work.PassedOver, previous *work.ResourceBinding, now time.Time) work.Status {
	status := work.Status{
		Verdict:                     report.Verdict,
		Ready:                       report.Replicas.ReadyFraction(),
		Replicas:                    report.Replicas,
		PassedOver:                  passedOver,
		Conditions:                  slices.Clone(previous.Status.Conditions),
		SchedulerObservedGeneration: previous.Status.SchedulerObservedGeneration,
	}
	healthy, targets, unapplied := 0, 0, []string(nil)
	for _, c := range report.Copies {
		status.AggregatedStatus = append(status.AggregatedStatus, entry(c, Entry(previous, c.Cluster)))
		if c.Verdict.State == muster.Healthy {
			healthy++
		}
		if c.Reading != nil && c.Reading.Rule != "" {
			status.Rule = c.Reading.Rule
		}
		if c.Target {
			targets++
			if c.Delivery != workload.Applied {
				unapplied = append(unapplied, c.Cluster)
			}
		}
	}
	status.HealthyClusters = fmt.Sprintf("%d/%d", healthy, len(report.Copies))

	set := func(kind string, ok bool, reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message,
			ObservedGeneration: status.SchedulerObservedGeneration, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		}
		if ok {
			condition.Status = metav1.ConditionTrue
		} else if kind == work.Healthy && report.State == muster.Unknown {
			condition.Status = metav1.ConditionUnknown
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	if unscheduled == nil {
		set(work.Scheduled, true, "Success", "")
	} else {
		set(work.Scheduled, false, unscheduled.Reason, unscheduled.Message)
	}
	switch {
	case targets == 0:
		set(work.FullyApplied, false, "NoTarget", "")
	case len(unapplied) > 0:
		set(work.FullyApplied, false, "FullyAppliedFailed", "not applied in "+some(unapplied))
	default:
		set(work.FullyApplied, true, "FullyAppliedSuccess", "")
	}
	set(work.Healthy, report.State == muster.Healthy, string(report.State), report.Message)
	truncate(&status)
	return status
}

func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func entry(c workload.CopyReport, previous *work.ClusterStatus) work.ClusterStatus {
	e := work.ClusterStatus{
		ClusterName: c.Cluster, Applied: c.Delivery == workload.Applied, AppliedMessage: c.Detail,
		Health: work.HealthOf(c.Verdict.State), Verdict: c.Verdict, Replicas: c.Replicas,
		TemplateGeneration: c.TemplateGeneration, Revision: c.Revision, Overrides: c.Overrides,
		Finished: c.Reading != nil && c.Reading.Finished,
	}
	switch {
	case c.Cause != nil:
		e.Restarts, e.LastFailure = c.Cause.Restarts, c.Cause.LastFailure
	case c.Silence != nil && previous != nil && previous.Revision == c.Revision:
		e.Restarts, e.LastFailure = previous.Restarts, previous.LastFailure
	}
	if bytes.HasPrefix(c.Status, []byte("{")) {
		e.Status = &runtime.RawExtension{Raw: c.Status}
	}
	if c.Silence != nil && !c.Silence.LastSeen.IsZero() {
		e.LastSeen = new(metav1.NewTime(c.Silence.LastSeen).Rfc3339Copy())
	}
	return e
}

// A binding stays far below the store's limit of 1.5 MiB, whatever its members say.
const (
	largestStatus = 32 << 10
	allStatuses   = 256 << 10
	allMessages   = 128 << 10
)

// truncate drops raw statuses, and then shortens messages, until the binding is small, and says so.
func truncate(status *work.Status) {
	entries := status.AggregatedStatus
	var statuses, messages int
	for i := range entries {
		e := &entries[i]
		if e.Status != nil && len(e.Status.Raw) > largestStatus {
			e.Status, status.Omitted = nil, fmt.Sprintf("raw statuses of more than %d KiB, such as that of %s", largestStatus>>10, e.ClusterName)
		}
		if messages += len(e.Message) + len(e.AppliedMessage) + len(e.LastFailure.Message); e.Status != nil {
			statuses += len(e.Status.Raw)
		}
	}
	if statuses > allStatuses {
		status.Omitted = fmt.Sprintf("the raw statuses, which come to more than %d KiB", allStatuses>>10)
		for i := range entries {
			entries[i].Status = nil
		}
	}
	if messages > allMessages {
		status.Omitted = strings.TrimPrefix(status.Omitted+"; the ends of long messages", "; ")
		longest := allMessages / len(entries) / 3
		for i := range entries {
			entries[i].Message, entries[i].AppliedMessage = text.Cut(entries[i].Message, longest), text.Cut(entries[i].AppliedMessage, longest)
			entries[i].LastFailure.Message = text.Cut(entries[i].LastFailure.Message, longest)
		}
	}
}

// Same reports whether storing next would change nothing.
func Same(stored, next *work.ResourceBinding) bool {
	return wire.Equal(stored.Status, next.Status) && wire.Equal(stored.Spec, next.Spec) &&
		stored.Generation == stored.Status.SchedulerObservedGeneration && slices.Contains(stored.Finalizers, muster.BindingFinalizer)
}

// Seal sets the generation that the next write will give a binding. Spec and status are written together, so every write is a new one.
func Seal(next *work.ResourceBinding) {
	next.Status.SchedulerObservedGeneration = next.Generation + 1
	for i := range next.Status.Conditions {
		next.Status.Conditions[i].ObservedGeneration = next.Generation + 1
	}
}
