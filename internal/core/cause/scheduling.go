package cause

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
)

// autoscalerGrace is how long a node autoscaler has to say that it will help. They look for pending pods every 10 s.
const autoscalerGrace = 15 * time.Second

func unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	scheduled := conditionOf(pod, corev1.PodScheduled)
	if pod.Spec.NodeName == "" && scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable {
		return scheduled
	}
	return nil
}

func (c *inquiry) schedulingFault(pod *corev1.Pod, words string) muster.Verdict {
	if !c.settled(pod) {
		return muster.Verdict{}
	}
	for _, aside := range []string{" no new claims to deallocate", " preemption:"} {
		words, _, _ = strings.Cut(words, aside)
	}
	if strings.Contains(words, unboundClaims) {
		return muster.Progressing.Because("UnboundClaim", "pod %s waits for claim %s: %s", pod.Name, strings.Join(claimsOf(pod), ", "), words)
	}
	if c.awaitsNode(pod) {
		return muster.Progressing.Because("WaitingForNode", "pod %s waits for a node that an autoscaler is adding: %s", pod.Name, words)
	}
	severity := muster.Degraded
	unanswered := c.autoscalerAnswer(pod) == noAnswer && c.now.Sub(pod.CreationTimestamp.Time) < autoscalerGrace
	if unanswered || pod.Status.NominatedNodeName != "" || c.makingRoom() {
		severity = muster.Progressing
	}
	return severity.Because("Unschedulable", "pod %s cannot be scheduled: %s", pod.Name, words)
}

// answer is what a node autoscaler has said about a pod.
type answer int

const (
	noAnswer answer = iota
	nodeComing
	noNodeComing
)

// autoscalerAnswer reads the latest event of Cluster Autoscaler or Karpenter.
func (c *inquiry) autoscalerAnswer(pod *corev1.Pod) answer {
	for _, event := range slices.Backward(c.events(barePod, pod.Name, pod.UID)) {
		karpenter := event.Source.Component == "karpenter" || event.ReportingController == "karpenter"
		switch {
		case event.Reason == "TriggeredScaleUp", event.Reason == "Nominated":
			return nodeComing
		case event.Reason == "NotTriggerScaleUp", event.Reason == "FailedScaleUp", event.Reason == "FailedScheduling" && karpenter:
			return noNodeComing
		}
	}
	return noAnswer
}

// awaitsNode also holds for a pod with no answer of its own, since none is given for one that fits on a node ordered for its sibling.
func (c *inquiry) awaitsNode(pod *corev1.Pod) bool {
	if own := c.autoscalerAnswer(pod); own != noAnswer {
		return own == nodeComing
	}
	if c.nodeOrdered == nil {
		c.nodeOrdered = new(slices.ContainsFunc(c.current, func(sibling *corev1.Pod) bool {
			return unschedulable(sibling) != nil && c.autoscalerAnswer(sibling) == nodeComing
		}))
	}
	return *c.nodeOrdered
}

// makingRoom reports whether a rollout is under way that frees nodes or quota for a surge pod as it goes.
func (c *inquiry) makingRoom() bool {
	const step = 15 * time.Second
	patience := step + time.Duration(c.count("spec", "minReadySeconds"))*time.Second
	return c.terminating || len(c.outdated) > 0 && slices.ContainsFunc(c.current, func(pod *corev1.Pod) bool {
		ready := conditionOf(pod, corev1.PodReady)
		starting := !isTrue(pod, corev1.PodReady) || c.now.Sub(ready.LastTransitionTime.Time) < patience
		return pod.Spec.NodeName != "" && starting
	})
}
