package cause

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Evidence is what has been read from one member, indexed so that many copies can share it.
type Evidence struct {
	seen            map[types.UID]bool
	podsByOwner     map[types.UID][]*corev1.Pod
	podsByNamespace map[string][]*corev1.Pod
	setsByOwner     map[types.UID][]*appsv1.ReplicaSet
	jobsByOwner     map[types.UID][]*batchv1.Job
	events          map[involved][]*corev1.Event
	// eventfulPods have restarted or ended, and endings are the events that say so of pods. Both are few, and kept by namespace.
	eventfulPods map[string][]*corev1.Pod
	endings      map[string][]*corev1.Event
	notReady     []*corev1.Node
}

// involved is the object that an event is about.
type involved struct{ namespace, kind, name string }

// EventQuery names the events about one kind of object in one namespace.
type EventQuery struct {
	Namespace, Kind string
	// WarningsOnly is false where Kubernetes reports failures as Normal.
	WarningsOnly bool
}

// NewEvidence returns evidence that holds nothing yet.
func NewEvidence() *Evidence {
	return &Evidence{
		seen:            map[types.UID]bool{},
		podsByOwner:     map[types.UID][]*corev1.Pod{},
		podsByNamespace: map[string][]*corev1.Pod{},
		setsByOwner:     map[types.UID][]*appsv1.ReplicaSet{},
		jobsByOwner:     map[types.UID][]*batchv1.Job{},
		events:          map[involved][]*corev1.Event{},
		eventfulPods:    map[string][]*corev1.Pod{},
		endings:         map[string][]*corev1.Event{},
	}
}

// AddPods adds pods. One that is there already counts once.
func (e *Evidence) AddPods(pods []corev1.Pod) {
	for i := range pods {
		e.AddPod(&pods[i])
	}
}

// AddPod adds a pod, unless it is there already.
func (e *Evidence) AddPod(pod *corev1.Pod) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || !e.isNew(pod) {
		return
	}
	e.podsByOwner[owner.UID] = append(e.podsByOwner[owner.UID], pod)
	e.podsByNamespace[pod.Namespace] = append(e.podsByNamespace[pod.Namespace], pod)
	if Eventful(pod) {
		e.eventfulPods[pod.Namespace] = append(e.eventfulPods[pod.Namespace], pod)
	}
}

// Eventful reports whether a pod has restarted or failed, or is about to restart. Its owner's counters may not show that.
func Eventful(pod *corev1.Pod) bool {
	if pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil || EndedByKubelet(pod) {
		return true
	}
	return slices.ContainsFunc(containersOf(pod), func(k container) bool {
		exit := k.status.State.Terminated
		return k.status.RestartCount > 0 || exit != nil && k.service() && pod.DeletionTimestamp == nil && !isOver(pod)
	})
}

func (e *Evidence) eventful(s Subject) bool {
	return s.Pods != nil && slices.ContainsFunc(e.eventfulPods[s.Object.GetNamespace()], func(pod *corev1.Pod) bool {
		return s.Pods.Matches(labels.Set(pod.Labels))
	})
}

// WantsReplicaSets reports whether a look needs the copy's ReplicaSets, now that its pods are in the evidence.
func (e *Evidence) WantsReplicaSets(s Subject) bool {
	return s.Pods != nil && usesReplicaSets(s.Object) && (!s.Well || s.LastFailure.State != "" || e.eventful(s))
}

// AddJobs adds Jobs.
func (e *Evidence) AddJobs(jobs []batchv1.Job) {
	for i := range jobs {
		run := &jobs[i]
		if owner := metav1.GetControllerOfNoCopy(run); owner != nil && e.isNew(run) {
			e.jobsByOwner[owner.UID] = append(e.jobsByOwner[owner.UID], run)
		}
	}
}

// AddNodes adds those of the nodes that are not ready.
func (e *Evidence) AddNodes(nodes []corev1.Node) {
	for i := range nodes {
		if node := &nodes[i]; readiness(node) != corev1.ConditionTrue && e.isNew(node) {
			e.notReady = append(e.notReady, node)
		}
	}
}

// AddReplicaSets adds ReplicaSets.
func (e *Evidence) AddReplicaSets(sets []appsv1.ReplicaSet) {
	for i := range sets {
		set := &sets[i]
		if owner := metav1.GetControllerOfNoCopy(set); owner != nil && e.isNew(set) {
			e.setsByOwner[owner.UID] = append(e.setsByOwner[owner.UID], set)
		}
	}
}

// AddEvents adds events.
func (e *Evidence) AddEvents(events []corev1.Event) {
	for i := range events {
		if event := &events[i]; e.isNew(event) {
			about := involved{event.InvolvedObject.Namespace, event.InvolvedObject.Kind, event.InvolvedObject.Name}
			e.events[about] = append(e.events[about], event)
			if about.kind == barePod && endsPod(event.Reason) {
				e.endings[about.namespace] = append(e.endings[about.namespace], event)
			}
		}
	}
}

func (e *Evidence) isNew(object metav1.Object) bool {
	seen := e.seen[object.GetUID()]
	e.seen[object.GetUID()] = true
	return !seen
}
