package status

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

// podStatus shows the phase and containers of the copy that is least far along. Addresses and nodes stay with the copies.
func podStatus(h *hub) any {
	before := object[corev1.Pod](h).Status
	pods := make(map[*target]corev1.PodStatus, len(h.targets))
	var lead *target
	for _, t := range h.targets {
		pods[t] = podOf(t)
		if lead == nil || podRank(pods[t]) < podRank(pods[lead]) {
			lead = t
		}
	}
	shown := pods[lead]
	if h.Failed != nil && podRank(shown) > podRank(corev1.PodStatus{Phase: corev1.PodPending}) {
		shown = corev1.PodStatus{}
	}
	if failure := h.undeliverableHook(); failure != nil {
		shown = corev1.PodStatus{Phase: corev1.PodFailed, Reason: failure.Reason, Message: failure.Message}
	}
	if isOver(before.Phase) { // the API server lets no container come back to life
		shown = before
	}
	status := corev1.PodStatus{
		Phase: cmp.Or(shown.Phase, corev1.PodPending), Reason: shown.Reason, Message: shown.Message, StartTime: shown.StartTime,
		InitContainerStatuses: containerStatuses(shown.InitContainerStatuses, isOver(shown.Phase)),
		ContainerStatuses:     containerStatuses(shown.ContainerStatuses, isOver(shown.Phase)),
		QOSClass:              before.QOSClass,
	}
	// The API server keeps the old value in place of zero, so this one never steps back.
	h.failed = h.failed || status.Phase == corev1.PodFailed || crashLooping(shown)
	status.ObservedGeneration = h.observe(false)
	h.behind = false

	verdict := h.holdBack(func(t *target) bool {
		return isOver(status.Phase) && !isOver(pods[t].Phase) && !t.says(string(corev1.PodReady)).isTrue()
	})
	if t := h.first(func(t *target) bool { return crashLooping(pods[t]) && t.current }); t != nil {
		verdict = []condition{because(stalled, metav1.ConditionTrue, h.waitingFor(t))}
	}
	status.Conditions = conditionsAs[corev1.PodCondition](h, h.everyCondition(), verdict)
	return status
}

// podOf returns a copy's status, as far as it speaks for the wanted manifest.
func podOf(t *target) corev1.PodStatus {
	status := lenient[corev1.PodStatus](t.status)
	switch {
	case t.silent:
		return corev1.PodStatus{Phase: corev1.PodUnknown}
	case ended(&t.Observation) && t.Verdict.State == muster.Healthy:
		status.Phase = corev1.PodSucceeded
	case ended(&t.Observation):
		status.Phase = corev1.PodFailed
	case !t.current && status.Phase == corev1.PodRunning:
		return corev1.PodStatus{Phase: corev1.PodRunning}
	case !t.current:
		return corev1.PodStatus{Phase: corev1.PodPending}
	}
	return status
}

func podRank(status corev1.PodStatus) int {
	isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	return slices.Index([]bool{
		status.Phase == corev1.PodFailed,
		crashLooping(status),
		status.Phase == corev1.PodUnknown,
		status.Phase == corev1.PodPending || status.Phase == "",
		status.Phase == corev1.PodRunning && !slices.ContainsFunc(status.Conditions, isReady),
		status.Phase == corev1.PodRunning,
		true,
	}, true)
}

func isOver(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

func crashLooping(status corev1.PodStatus) bool {
	return status.Phase == corev1.PodRunning && slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
	})
}

// containerStatuses keeps what kubectl prints. A container that has ended is left out until the pod has,
// since the hub may yet show another copy's, which the API server would take for a forbidden restart.
func containerStatuses(all []corev1.ContainerStatus, over bool) []corev1.ContainerStatus {
	var kept []corev1.ContainerStatus
	for _, c := range all {
		if over || c.State.Terminated == nil {
			kept = append(kept, corev1.ContainerStatus{
				Name: c.Name, Image: c.Image, ImageID: c.ImageID, State: c.State, Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount,
			})
		}
	}
	return kept
}
