package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"muster.dev/muster/api/muster"
)

const (
	nodeLost = "NodeLost"
	// nodeRecheck is the time between looks at the nodes of a DaemonSet that has none.
	nodeRecheck = 30 * time.Second
	// nodeStartup is how long a new node may take to become ready.
	nodeStartup = 5 * time.Minute
)

// onLostNode knows the node controller's work: it marks a pod not Ready and leaves the rest as the kubelet last wrote it.
func (c *inquiry) onLostNode(pod *corev1.Pod) bool {
	const overdue = time.Minute
	ready := conditionOf(pod, corev1.PodReady)
	switch {
	case isOver(pod) || pod.Spec.NodeName == "":
		return false
	case pod.Status.Reason == nodeLost:
		return true
	case ready != nil && ready.Status == corev1.ConditionFalse && isTrue(pod, corev1.ContainersReady):
		unmet := func(gate corev1.PodReadinessGate) bool { return !isTrue(pod, gate.ConditionType) }
		return ready.Reason != "ReadinessGatesNotReady" && !slices.ContainsFunc(pod.Spec.ReadinessGates, unmet)
	}
	// A pod that was not ready before shows it only when it is evicted for the node's taint, and does not go.
	disrupted := conditionOf(pod, corev1.DisruptionTarget)
	return disrupted != nil && disrupted.Reason == "DeletionByTaintManager" &&
		pod.DeletionTimestamp != nil && c.now.Sub(pod.DeletionTimestamp.Time) > overdue
}

// lostNode is Progressing while other pods serve, since the lost one is replaced in time.
func (c *inquiry) lostNode() muster.Verdict {
	severity := muster.Degraded
	if slices.ContainsFunc(slices.Concat(c.current, c.outdated), func(pod *corev1.Pod) bool { return isTrue(pod, corev1.PodReady) }) {
		severity = muster.Progressing
	}
	if at := slices.IndexFunc(c.current, c.onLostNode); at >= 0 {
		return severity.Because(nodeLost, "node %s, which runs pod %s, is not ready", c.current[at].Spec.NodeName, c.current[at].Name)
	}
	if len(c.stranded) == 0 {
		return muster.Verdict{}
	}
	pod := c.stranded[0]
	noRoom := func(pod *corev1.Pod) bool { return unschedulable(pod) != nil && !c.awaitsNode(pod) }
	switch {
	case c.kind == statefulSet || c.text("spec", "strategy", "type") == string(appsv1.RecreateDeploymentStrategyType) && len(c.current) == 0:
		return muster.Degraded.Because(nodeLost,
			"node %s is not ready, so pod %s is stuck Terminating and is not replaced until the node returns or is deleted",
			pod.Spec.NodeName, pod.Name)
	case slices.ContainsFunc(c.current, noRoom):
		return muster.Degraded.Because(nodeLost,
			"node %s is not ready: pod %s is stuck Terminating, and its replacement cannot be scheduled", pod.Spec.NodeName, pod.Name)
	}
	return muster.Verdict{}
}

func wantsNoNodes(object *unstructured.Unstructured) bool {
	desired, counted, _ := unstructured.NestedInt64(object.Object, "status", "desiredNumberScheduled")
	observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	return counted && desired == 0 && observed > 0
}

// WantsNodes returns the labels of the nodes that a look at an object needs, or nil for none.
func WantsNodes(object *unstructured.Unstructured) labels.Selector {
	if !wantsNoNodes(object) {
		return nil
	}
	wanted, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "spec", "nodeSelector")
	return labels.SelectorFromSet(wanted)
}

// noNodesLeft is for a DaemonSet, which stops wanting a pod on a node that is not ready, and so reads complete when all are lost.
func (c *inquiry) noNodesLeft() muster.Verdict {
	if !wantsNoNodes(c.Object) {
		return muster.Verdict{}
	}
	c.recheck(nodeRecheck)
	var lost []string
	for _, pod := range slices.Concat(c.current, c.outdated, c.stranded) {
		if c.onLostNode(pod) {
			lost = append(lost, pod.Spec.NodeName)
		}
	}
	var pod corev1.Pod
	if spec, found, _ := unstructured.NestedMap(c.Object.Object, "spec", "template", "spec"); found &&
		runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &pod.Spec) == nil {
		for _, node := range c.evidence.notReady {
			if c.isLost(node) && wouldRun(&pod, node) {
				lost = append(lost, node.Name)
			}
		}
	}
	if len(lost) == 0 {
		return muster.Verdict{}
	}
	return muster.Degraded.Because(nodeLost, "it wants no pods because its nodes are lost: node %s is not ready", slices.Min(lost))
}

func readiness(node *corev1.Node) corev1.ConditionStatus {
	var status corev1.ConditionStatus
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			status = condition.Status
		}
	}
	return cmp.Or(status, corev1.ConditionFalse)
}

func (c *inquiry) isLost(node *corev1.Node) bool {
	hadPod := slices.ContainsFunc(slices.Concat(c.current, c.outdated), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
	return hadPod || readiness(node) == corev1.ConditionUnknown || c.now.Sub(node.CreationTimestamp.Time) > nodeStartup
}

// wouldRun reports whether a DaemonSet's pod belongs on a node, but for the taints that Kubernetes itself sets.
func wouldRun(pod *corev1.Pod, node *corev1.Node) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	bars := func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}
	_, untolerated := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, bars, false)
	return matches && !untolerated
}
