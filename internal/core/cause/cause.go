// Package cause judges a copy by its pods, ReplicaSets, Jobs and events: why it is not Healthy, and whether it only seems to be.
//
// A message stays the same for as long as its fault lasts, because every change is a write to the hub.
package cause

import (
	"cmp"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

const (
	// settling is how long a new pod may wait for objects that were applied along with it, before that is news.
	settling = 2 * time.Second
	// soon is the time between looks at a copy that is in trouble.
	soon = time.Second
)

// The kinds that get a look of their own.
const (
	deployment  = "Deployment.apps"
	statefulSet = "StatefulSet.apps"
	daemonSet   = "DaemonSet.apps"
	replicaSet  = "ReplicaSet.apps"
	controller  = "ReplicationController"
	job         = "Job.batch"
	cronJob     = "CronJob.batch"
	barePod     = "Pod"
	claim       = "PersistentVolumeClaim"
	service     = "Service"
	ingress     = "Ingress.networking.k8s.io"
)

// Subject is a copy to look at.
type Subject struct {
	Object *unstructured.Unstructured
	// Pods selects the copy's pods. It is nil for a kind that has no selector.
	Pods labels.Selector
	// Well is true when the copy's own status shows no trouble. Only what such a status can hide is then looked for.
	Well bool
	// EditedAt is what the function of that name gave.
	EditedAt time.Time
	// LastFailure is that of the last look at this revision.
	LastFailure work.Failure
	// Ended are pods that were seen to end, and may have been deleted since.
	Ended []*corev1.Pod
}

// Finding is the outcome of a look.
type Finding struct {
	// Cause has no state when nothing is wrong.
	workload.Cause
	// Events could explain more: a caller that has not yet put them in the evidence should do so and look again.
	Events []EventQuery
	// Eventful is true when a pod of any revision has restarted or ended, so that a change to the copy calls for a new look.
	Eventful bool
	// Unobserved is true when the copy's controller is behind, so that the pods have not been judged.
	Unobserved bool
	// Recheck is how soon the finding may be out of date with no change to the copy and no pod's restart or end. Zero is never.
	Recheck time.Duration
}

// RunsPods reports whether a copy has pods to be judged by.
func RunsPods(object *unstructured.Unstructured, selector labels.Selector) bool {
	return selector != nil || kindOf(object) == cronJob || kindOf(object) == barePod
}

// Inconclusive reports whether every change to a copy calls for a look, since news of its pods would not lead to one in time.
func Inconclusive(object *unstructured.Unstructured) bool {
	return kindOf(object) == cronJob || kindOf(object) == barePod || wantsNoNodes(object)
}

// EditedAt returns when the pod template's writer last changed an object, or zero if that is unknown.
// It tells the runs and pods of older revisions from the present one's once only events or times are left of them.
func EditedAt(managers []metav1.ManagedFieldsEntry) time.Time {
	var latest time.Time
	for _, entry := range managers {
		if entry.Time != nil && entry.Time.After(latest) && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:template"`) {
			latest = entry.Time.Time
		}
	}
	return latest
}

// NeedsEditTime reports whether a look at an object makes use of EditedAt.
func NeedsEditTime(object *unstructured.Unstructured) bool {
	kind := kindOf(object)
	return kind == cronJob || kind == statefulSet || kind == daemonSet
}

func usesReplicaSets(object *unstructured.Unstructured) bool {
	switch kindOf(object) {
	case statefulSet, daemonSet, replicaSet, controller, job:
		return false
	}
	return true
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// Diagnose looks at one copy. now is by the member's clock.
func Diagnose(subject Subject, evidence *Evidence, now time.Time) Finding {
	c := newInquiry(subject, evidence, now)
	if c.Object.GetDeletionTimestamp() != nil {
		return Finding{}
	}
	c.found.Eventful = evidence.eventful(subject)
	observed, reported := c.number("status", "observedGeneration")
	switch {
	case reported && observed < c.Object.GetGeneration():
		// Which pods are current cannot be told yet, so what was known stands.
		c.found.Cause = Recall(subject.LastFailure, 0)
		c.found.Unobserved = true
	case c.kind == claim:
		if c.text("status", "phase") == string(corev1.ClaimPending) {
			c.found.Verdict = c.unboundClaim(c.Object.GetName())
		}
	case c.kind == service || c.kind == ingress:
		c.found.Verdict = c.noLoadBalancer()
	case c.kind == cronJob:
		c.amongRuns()
	case c.kind == barePod:
		var pod corev1.Pod
		if runtime.DefaultUnstructuredConverter.FromUnstructured(c.Object.Object, &pod) == nil {
			c.current, c.found.Eventful = []*corev1.Pod{&pod}, Eventful(&pod)
			c.amongPods()
		}
	case c.Pods != nil:
		c.sortPods()
		c.amongPods()
	}
	c.found.Message = text.Excerpt(c.found.Message)
	c.found.LastFailure.Message = text.Excerpt(c.found.LastFailure.Message)
	if c.kind != cronJob && (c.found.Found() || !c.Well) {
		c.recheck(soon)
	}
	return c.found
}

// Recall returns the cause that stands until a copy's pods have been read again.
func Recall(failure work.Failure, restarts int32) workload.Cause {
	return workload.Cause{Verdict: failure.Verdict, Overrules: failure.State != "", Restarts: restarts, LastFailure: failure}
}

// Unreadable is the verdict on a copy that reads Healthy, and whose pods cannot be read.
func Unreadable(err error) muster.Verdict {
	return muster.Unknown.Because("PodsUnreadable", "its status reads Healthy, but its pods cannot be checked: %v", err)
}

// inquiry is the look at one copy.
type inquiry struct {
	Subject
	kind     string
	evidence *Evidence
	now      time.Time

	// current are the pods that the copy's spec asks for, oldest first; outdated are those that it is replacing.
	current, outdated []*corev1.Pod
	// ended are the current revision's pods that the kubelet has evicted or rejected.
	ended []*corev1.Pod
	// terminating is true while a pod of any revision is on its way out. stranded are those that a lost node holds up.
	terminating bool
	stranded    []*corev1.Pod
	// replicaSet makes the current pods, for a kind that has one.
	replicaSet *appsv1.ReplicaSet
	// nodeOrdered caches whether an autoscaler is adding a node for any current pod.
	nodeOrdered *bool

	found Finding
}

func newInquiry(subject Subject, evidence *Evidence, now time.Time) *inquiry {
	return &inquiry{Subject: subject, kind: kindOf(subject.Object), evidence: evidence, now: now}
}

func (c *inquiry) recheck(after time.Duration) {
	after = max(after, soon)
	c.found.Recheck = min(cmp.Or(c.found.Recheck, after), after)
}

// amongPods finds the worst fault of the oldest pod that has it, so that the same pod is named each time.
// Events cost more to read than pods, and are only asked for where they could add something.
func (c *inquiry) amongPods() {
	found := &c.found
	if c.kind != job {
		found.Restarts = restartsOf(c.current)
		found.LastFailure = cmp.Or(c.crashLoop(), c.evictions(), c.pastFailure())
	}
	found.Verdict = cmp.Or(found.LastFailure.Verdict, c.noNodesLeft())
	found.Overrules = found.Found()
	if c.Well {
		return
	}
	found.Verdict = graver(found.Verdict, c.lostNode())
	for _, pod := range c.current {
		if found.State != muster.Degraded {
			found.Verdict = graver(found.Verdict, c.podFault(pod))
		}
		if unschedulable(pod) != nil && !c.awaitsNode(pod) {
			found.Unschedulable++
		}
	}
	if found.State == muster.Degraded {
		return
	}
	hidden := c.refusal()
	for _, pod := range c.current {
		hidden = graver(hidden, c.volumeFault(pod))
	}
	found.Verdict = cmp.Or(graver(hidden, found.Verdict), c.blockedUpdate())
}

// graver returns the worse verdict, and the first of two equals. A zero verdict is no fault.
func graver(first, second muster.Verdict) muster.Verdict {
	if first.State == "" || second.State != "" && second.State.WorseThan(first.State) {
		return second
	}
	return first
}

func (c *inquiry) text(path ...string) string {
	text, _, _ := unstructured.NestedString(c.Object.Object, path...)
	return text
}

func (c *inquiry) number(path ...string) (int64, bool) {
	number, found, _ := unstructured.NestedInt64(c.Object.Object, path...)
	return number, found
}

func (c *inquiry) count(path ...string) int64 {
	number, _ := c.number(path...)
	return number
}
