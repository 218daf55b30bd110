package cause

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Evidence is what has been read from one member, indexed so that many copies can share it.
type Evidence struct {
	seen            map[types.UID]bool
	podsByOwner     map[types.UID][]*corev1.Pod
	podsByNamespace map[string][]*corev1.Pod
	setsByOwner     map[types.UID][]*appsv1.ReplicaSet
	events          map[involved][]*corev1.Event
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
		events:          map[involved][]*corev1.Event{},
	}
}

// AddPods adds pods. One that is there already counts once.
func (e *Evidence) AddPods(pods []corev1.Pod) {
	for i := range pods {
		pod := &pods[i]
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && e.isNew(pod) {
			e.podsByOwner[owner.UID] = append(e.podsByOwner[owner.UID], pod)
			e.podsByNamespace[pod.Namespace] = append(e.podsByNamespace[pod.Namespace], pod)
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
		}
	}
}

func (e *Evidence) isNew(object metav1.Object) bool {
	seen := e.seen[object.GetUID()]
	e.seen[object.GetUID()] = true
	return !seen
}
