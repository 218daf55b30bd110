// Package cause works out why a copy is not Healthy, from its pods, ReplicaSets and events.
//
// A message stays the same for as long as its fault lasts, because every change is a write to the hub.
package cause

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

// settling is how long a new pod may wait for objects that were applied along with it, before that is news.
const settling = 2 * time.Second

// The kinds that get a look of their own.
const (
	deployment  = "Deployment.apps"
	statefulSet = "StatefulSet.apps"
	daemonSet   = "DaemonSet.apps"
	replicaSet  = "ReplicaSet.apps"
	controller  = "ReplicationController"
	job         = "Job.batch"
	barePod     = "Pod"
	claim       = "PersistentVolumeClaim"
	service     = "Service"
	ingress     = "Ingress.networking.k8s.io"
)

// UsesReplicaSets reports whether an object's pods may belong to it by way of ReplicaSets.
func UsesReplicaSets(object *unstructured.Unstructured) bool {
	switch kindOf(object) {
	case statefulSet, daemonSet, replicaSet, controller, job:
		return false
	}
	return true
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// Diagnose returns the cause, whose State is empty when nothing is wrong. It also names the events that could explain
// more: a caller that has not yet put those in the evidence should do so and ask again. The selector may be nil.
func Diagnose(object *unstructured.Unstructured, selector labels.Selector, evidence *Evidence, now time.Time) (workload.Cause, []EventQuery) {
	c := &inquiry{object: object, kind: kindOf(object), evidence: evidence, now: now}
	if observed, ok := c.number("status", "observedGeneration"); object.GetDeletionTimestamp() != nil || ok && observed < object.GetGeneration() {
		return workload.Cause{}, nil
	}
	var cause workload.Cause
	switch {
	case c.kind == claim:
		if c.text("status", "phase") == string(corev1.ClaimPending) {
			cause.Verdict = c.unboundClaim(object.GetName())
		}
	case c.kind == service || c.kind == ingress:
		cause.Verdict = c.noLoadBalancer()
	case c.kind == barePod:
		var pod corev1.Pod
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) == nil {
			c.current = []*corev1.Pod{&pod}
			cause = c.amongPods()
		}
	case selector != nil:
		c.sortPods(selector)
		cause = c.amongPods()
	}
	cause.Message = text.Excerpt(cause.Message)
	return cause, c.asked
}

// inquiry is the look at one copy.
type inquiry struct {
	object   *unstructured.Unstructured
	kind     string
	evidence *Evidence
	now      time.Time

	// current are the pods that the copy's spec asks for, oldest first; outdated are those that it is replacing.
	current, outdated []*corev1.Pod
	// terminating is true while a pod of any revision is on its way out.
	terminating bool
	// replicaSet makes the current pods, for a kind that has one.
	replicaSet *appsv1.ReplicaSet
	asked      []EventQuery
}

// amongPods returns the worst fault of the oldest pod that has it, so that the same pod is named each time.
// Events cost more to read than pods, and are only asked for when the pods do not show a failure.
func (c *inquiry) amongPods() workload.Cause {
	var cause workload.Cause
	for _, pod := range c.current {
		cause.Verdict = graver(cause.Verdict, c.podFault(pod))
		if unschedulable(pod) != nil {
			cause.Unschedulable++
		}
	}
	if cause.State == muster.Degraded {
		return cause
	}
	hidden := c.refusal()
	for _, pod := range c.current {
		hidden = graver(hidden, c.volumeFault(pod))
	}
	cause.Verdict = cmp.Or(graver(hidden, cause.Verdict), c.blockedUpdate())
	return cause
}

// graver returns the worse verdict, and the first of two equals. A zero verdict is no fault.
func graver(first, second muster.Verdict) muster.Verdict {
	if first.State == "" || second.State != "" && second.State.WorseThan(first.State) {
		return second
	}
	return first
}

func (c *inquiry) text(path ...string) string {
	text, _, _ := unstructured.NestedString(c.object.Object, path...)
	return text
}

func (c *inquiry) number(path ...string) (int64, bool) {
	number, found, _ := unstructured.NestedInt64(c.object.Object, path...)
	return number, found
}

func (c *inquiry) count(path ...string) int64 {
	number, _ := c.number(path...)
	return number
}
