package status

import (
	appsv1 "k8s.io/api/apps/v1"
)

// daemonSetStatus shows sums, since a DaemonSet's spec has no count for them to be measured against.
func daemonSetStatus(h *hub) any {
	h.requireGeneration()
	var status appsv1.DaemonSetStatus
	for _, t := range h.targets {
		desired := t.replicas.Desired
		status.DesiredNumberScheduled = add(status.DesiredNumberScheduled, desired)
		status.CurrentNumberScheduled = add(status.CurrentNumberScheduled, min(created(t), desired))
		status.UpdatedNumberScheduled = add(status.UpdatedNumberScheduled, min(upToDate(t), desired))
		status.NumberReady = add(status.NumberReady, min(ready(t), desired))
		status.NumberAvailable = add(status.NumberAvailable, min(available(t), desired))
		if t.current {
			status.NumberMisscheduled = add(status.NumberMisscheduled, lenient[appsv1.DaemonSetStatus](t.status).NumberMisscheduled)
		}
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if h.Failed != nil {
		status.UpdatedNumberScheduled = max(0, min(status.UpdatedNumberScheduled, status.DesiredNumberScheduled-1))
	}

	// Under OnDelete, Argo CD looks at nothing but the generation.
	onDelete := object[appsv1.DaemonSet](h).Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	looksDone := onDelete || min(status.UpdatedNumberScheduled, status.NumberAvailable) >= status.DesiredNumberScheduled
	status.ObservedGeneration = h.observe(looksDone && !h.settled())
	status.Conditions = conditionsAs[appsv1.DaemonSetCondition](h, h.holdBack(nil))
	return status
}
