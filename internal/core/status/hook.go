package status

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// The ages at which a hook that has not started fails. Both are well below Helm's default timeout.
const (
	// refusedHookAge allows for a new namespace, which refuses pods for a moment.
	refusedHookAge = 15 * time.Second
	silentHookAge  = 2 * time.Minute
)

var refusals = []workload.Delivery{
	workload.ApplyFailed, workload.AlreadyExists, workload.OptedOut, workload.OverrideFailed, workload.TypeNotPresent,
}

// undeliverableHook says why a hook cannot start. Helm would wait for it until its timeout, and never hear the reason.
func (h *hub) undeliverableHook() *muster.Verdict {
	age := h.Now.Sub(h.Object.GetCreationTimestamp().Time)
	if !h.Hook || age < refusedHookAge {
		return nil
	}
	if t := h.first(func(t *target) bool {
		unreachable := t.Silence != nil && t.Silence.Reason != workload.ReasonConnecting && age >= silentHookAge
		return t.Reading == nil && (unreachable || slices.Contains(refusals, t.Delivery))
	}); t != nil {
		return new(named(t.Cluster, t.Verdict))
	}
	if len(h.targets) == 0 && h.Report.State.WorseThan(muster.Unknown) {
		return &h.Report.Verdict
	}
	return nil
}

// RunOutcome returns what the status of a hub Job or Pod says of its run: Healthy, Degraded, or Progressing until it has ended.
func RunOutcome(object json.RawMessage) muster.Verdict {
	status := lenient[struct {
		Status struct {
			commonStatus
			Phase           corev1.PodPhase
			Reason, Message string
		}
	}](object).Status
	switch failed := status.condition(jobFailed); {
	case failed.isTrue():
		return muster.Degraded.Because(cmp.Or(failed.Reason, jobFailed), "%s", failed.Message)
	case status.Phase == corev1.PodFailed:
		return muster.Degraded.Because(cmp.Or(status.Reason, "PodFailed"), "%s", cmp.Or(status.Message, "the pod has failed"))
	case status.condition(jobComplete).isTrue(), status.Phase == corev1.PodSucceeded:
		return muster.Verdict{State: muster.Healthy}
	}
	return muster.Verdict{State: muster.Progressing}
}
