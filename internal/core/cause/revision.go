package cause

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// sortPods finds the copy's own pods, and tells those of the current revision from the rest.
func (c *inquiry) sortPods() {
	pods := c.ownPods()
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return byAge(a, b) })
	isCurrent := c.revisionTest(pods)
	for _, pod := range pods {
		switch {
		case EndedByKubelet(pod):
			if isCurrent(pod) {
				c.ended = append(c.ended, pod)
			}
		case pod.DeletionTimestamp != nil && c.onLostNode(pod):
			c.stranded = append(c.stranded, pod)
		case pod.DeletionTimestamp != nil:
			c.terminating = true
		case isCurrent(pod):
			c.current = append(c.current, pod)
		default:
			c.outdated = append(c.outdated, pod)
		}
	}
}

func byAge(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

func (c *inquiry) ownPods() []*corev1.Pod {
	pods := slices.Clone(c.evidence.podsByOwner[c.Object.GetUID()])
	sets := c.evidence.setsByOwner[c.Object.GetUID()]
	for _, set := range sets {
		pods = append(pods, c.evidence.podsByOwner[set.UID]...)
	}
	if len(pods)+len(sets) > 0 || c.kind == deployment || !usesReplicaSets(c.Object) {
		return pods
	}
	// An operator may own its pods through objects of any kind, so its selector has to be trusted.
	for _, pod := range c.evidence.podsByNamespace[c.Object.GetNamespace()] {
		if c.Pods.Matches(labels.Set(pod.Labels)) && metav1.GetControllerOfNoCopy(pod).Kind != c.Object.GetKind() {
			pods = append(pods, pod)
		}
	}
	return pods
}

// revisionTest returns the test for a current pod. One that the update strategy keeps on purpose is current.
func (c *inquiry) revisionTest(pods []*corev1.Pod) func(*corev1.Pod) bool {
	all := func(*corev1.Pod) bool { return true }
	switch {
	case c.kind == replicaSet || c.kind == controller || c.kind == job || c.text("spec", "updateStrategy", "type") == "OnDelete":
		return all
	case c.kind == statefulSet:
		firstUpdated := c.count("spec", "ordinals", "start") + c.count("spec", "updateStrategy", "rollingUpdate", "partition")
		return func(pod *corev1.Pod) bool {
			ordinal, err := strconv.ParseInt(pod.Labels[appsv1.PodIndexLabel], 10, 64)
			return pod.Labels[appsv1.StatefulSetRevisionLabel] == c.text("status", "updateRevision") || err == nil && ordinal < firstUpdated
		}
	case c.kind == daemonSet:
		// After a rollback, pods can be current under an older template generation.
		if c.count("status", "updatedNumberScheduled") >= max(1, c.count("status", "currentNumberScheduled")) {
			return all
		}
		generation := c.Object.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		return func(pod *corev1.Pod) bool { return pod.Labels["pod-template-generation"] == generation }
	case c.kind == deployment || len(c.evidence.setsByOwner[c.Object.GetUID()]) > 0:
		c.replicaSet = c.currentReplicaSet()
		if c.replicaSet == nil && c.found.Eventful {
			c.recheck(shortestRecovery) // the list of ReplicaSets may be behind
		}
		return func(pod *corev1.Pod) bool { return c.replicaSet != nil && metav1.IsControlledBy(pod, c.replicaSet) }
	}
	// An operator may run several sets, each with revisions of its own.
	newest := map[string]string{}
	for _, pod := range pods {
		newest[setOf(pod)] = revisionOf(pod)
	}
	return func(pod *corev1.Pod) bool { return revisionOf(pod) == newest[setOf(pod)] }
}

// setOf names a pod's controller, or the Deployment behind it.
func setOf(pod *corev1.Pod) string {
	return strings.TrimSuffix(metav1.GetControllerOfNoCopy(pod).Name, revisionOf(pod))
}

func revisionOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// currentReplicaSet is a Deployment's set with its template, and any other kind's newest set that wants pods.
func (c *inquiry) currentReplicaSet() *appsv1.ReplicaSet {
	var template corev1.PodTemplateSpec
	if c.kind == deployment {
		value, _, _ := unstructured.NestedFieldNoCopy(c.Object.Object, "spec", "template")
		fields, _ := value.(map[string]any)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template) != nil {
			return nil
		}
	}
	var newest *appsv1.ReplicaSet
	for _, set := range c.evidence.setsByOwner[c.Object.GetUID()] {
		wantsPods := set.Spec.Replicas == nil || *set.Spec.Replicas > 0
		if wantsPods && (newest == nil || byAge(set, newest) > 0) && (c.kind != deployment || sameTemplate(template, set.Spec.Template)) {
			newest = set
		}
	}
	return newest
}

func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	for _, template := range []*corev1.PodTemplateSpec{&a, &b} {
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	}
	return equality.Semantic.DeepEqual(a, b)
}
