package nodes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// step moves one pod's status on by one stage. All of a pod's state is in its status, so it survives a restart.
type step struct {
	pod      *corev1.Pod
	steering steering
	configs  configs
	nodeLost bool
	// now is in whole seconds, as the times in a status are.
	now metav1.Time

	// recurring are the events that repeat while their cause lasts.
	recurring, events []event
	// next is when the passing of time alone will call for another step.
	next time.Time
	// stopped says that the pod's deletion can finish.
	stopped bool
}

type event struct {
	about                      corev1.ObjectReference
	eventType, reason, message string
}

func (s *step) take() {
	if s.nodeLost {
		s.markNotReady()
		return
	}
	if deleted := s.pod.DeletionTimestamp; deleted != nil {
		grace := time.Duration(ptr.Deref(s.pod.DeletionGracePeriodSeconds, 0)) * time.Second
		delay, _ := s.steering.duration(stopDelayAnnotation)
		if s.elapsed(deleted.Add(-grace), min(delay, grace)) {
			s.stop()
			s.stopped = grace > 0
		}
		return
	}
	if podutil.IsPodTerminal(s.pod) || !s.admit() || s.evict() {
		return
	}
	status := &s.pod.Status
	if status.StartTime == nil {
		status.StartTime = &s.now
		status.InitContainerStatuses = s.unstarted(s.pod.Spec.InitContainers)
		status.ContainerStatuses = s.unstarted(s.pod.Spec.Containers)
	}
	prepared := s.wasPrepared() || s.prepare()
	if prepared {
		s.runContainers()
	}
	status.ObservedGeneration = s.pod.Generation
	status.Phase = phase(s.pod)
	ended := podutil.IsPodTerminal(s.pod)
	if ended {
		s.killAll() // the sidecars
	}
	s.setCondition(corev1.PodReadyToStartContainers, prepared && !ended, "", "")
	s.setConditions()
}

// elapsed says whether at least d has passed since start, and if not, asks for a step when it has.
func (s *step) elapsed(start time.Time, d time.Duration) bool {
	// start was rounded down to a second.
	end := start.Add(d + time.Second - 1).Truncate(time.Second).Add(time.Second)
	if d <= 0 || !s.now.Time.Before(end) {
		return true
	}
	if s.next.IsZero() || end.Before(s.next) {
		s.next = end
	}
	return false
}

// report notes an event about the pod, or about the container at fieldPath, which recurs while its cause lasts.
func (s *step) report(fieldPath, eventType, reason, message string) {
	s.recurring = append(s.recurring, event{s.reference(fieldPath), eventType, reason, message})
	s.elapsed(s.now.Time, repeatPeriod)
}

// notify notes an event that happens once.
func (s *step) notify(fieldPath, eventType, reason, message string) {
	s.events = append(s.events, event{s.reference(fieldPath), eventType, reason, message})
}

func (s *step) reference(fieldPath string) corev1.ObjectReference {
	pod := s.pod
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: fieldPath}
}

func (s *step) unstarted(containers []corev1.Container) (statuses []corev1.ContainerStatus) {
	reason := "ContainerCreating"
	if len(s.pod.Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	for _, c := range containers {
		statuses = append(statuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, Started: new(false), State: waiting(reason, "")})
	}
	return statuses
}

func (s *step) wasPrepared() bool {
	_, condition := podutil.GetPodCondition(&s.pod.Status, corev1.PodReadyToStartContainers)
	return condition != nil && condition.Status == corev1.ConditionTrue
}

// prepare says whether the pod's volumes are mounted and its start is no longer delayed.
func (s *step) prepare() bool {
	delay, _ := s.steering.duration(startDelayAnnotation)
	prepared := s.elapsed(s.pod.Status.StartTime.Time, delay)
	for _, volume := range s.pod.Spec.Volumes {
		if err := s.configs.mount(&volume); err != nil {
			s.report("", corev1.EventTypeWarning, "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", volume.Name, err))
			prepared = false
		}
	}
	return prepared
}

// containers pairs specs with statuses, init containers first.
func containers(pod *corev1.Pod) (all []container) {
	for i := range min(len(pod.Spec.InitContainers), len(pod.Status.InitContainerStatuses)) {
		all = append(all, container{spec: &pod.Spec.InitContainers[i], status: &pod.Status.InitContainerStatuses[i], init: true})
	}
	for i := range min(len(pod.Spec.Containers), len(pod.Status.ContainerStatuses)) {
		all = append(all, container{spec: &pod.Spec.Containers[i], status: &pod.Status.ContainerStatuses[i]})
	}
	return all
}

func (s *step) runContainers() {
	for _, c := range containers(s.pod) {
		s.advance(c)
		if c.blocksInit() {
			return
		}
	}
}

func (s *step) killAll() {
	for _, c := range containers(s.pod) {
		if c.status.State.Running != nil {
			s.kill(c, "Stopping container "+c.spec.Name)
		}
	}
}

// stop ends the containers of a pod that is being deleted.
func (s *step) stop() {
	if podutil.IsPodTerminal(s.pod) || len(s.pod.Finalizers) == 0 {
		return // nobody waits to read the outcome
	}
	for _, c := range containers(s.pod) {
		if c.status.State.Running != nil {
			s.terminate(c, run{exitCode: 143})
		}
	}
	s.pod.Status.Phase = corev1.PodFailed
	s.setConditions()
}

func phase(pod *corev1.Pod) corev1.PodPhase {
	all := containers(pod)
	if i := slices.IndexFunc(all, container.blocksInit); i >= 0 {
		if all[i].status.State.Terminated != nil && !all[i].restarts(pod) {
			return corev1.PodFailed
		}
		return corev1.PodPending
	}
	all = slices.DeleteFunc(all, func(c container) bool { return c.init })
	switch {
	case slices.ContainsFunc(all, func(c container) bool { return c.status.ContainerID == "" }):
		return corev1.PodPending
	case slices.ContainsFunc(all, func(c container) bool { return c.status.State.Terminated == nil || c.restarts(pod) }):
		return corev1.PodRunning
	case slices.ContainsFunc(all, func(c container) bool { return !c.succeeded() }):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func (s *step) setConditions() {
	var incomplete, unready []string
	for _, c := range containers(s.pod) {
		if c.blocksInit() {
			incomplete = append(incomplete, c.spec.Name)
		}
		if !c.status.Ready && (!c.init || c.isSidecar()) {
			unready = append(unready, c.spec.Name)
		}
	}
	s.setCondition(corev1.PodScheduled, true, "", "")
	s.setCondition(corev1.PodInitialized, len(incomplete) == 0, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete))

	reason, message := "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready)
	if ended, ok := map[corev1.PodPhase]string{corev1.PodSucceeded: "PodCompleted", corev1.PodFailed: "PodFailed"}[s.pod.Status.Phase]; ok {
		reason, message = ended, ""
	}
	ready := len(unready) == 0 && s.pod.Status.Phase == corev1.PodRunning
	s.setCondition(corev1.ContainersReady, ready, reason, message)
	if unmet := unmetGates(s.pod); ready && len(unmet) > 0 {
		ready, reason, message = false, "ReadinessGatesNotReady", strings.Join(unmet, ", ")
	}
	s.setCondition(corev1.PodReady, ready, reason, message)
}

func unmetGates(pod *corev1.Pod) (messages []string) {
	for _, gate := range pod.Spec.ReadinessGates {
		name := gate.ConditionType
		switch _, condition := podutil.GetPodCondition(&pod.Status, name); {
		case condition == nil:
			messages = append(messages, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", name))
		case condition.Status != corev1.ConditionTrue:
			messages = append(messages, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, name, condition.Status))
		}
	}
	return messages
}

// setCondition keeps reason and message only on a condition that does not hold.
func (s *step) setCondition(conditionType corev1.PodConditionType, holds bool, reason, message string) {
	condition := &corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue, ObservedGeneration: s.pod.Generation}
	if !holds {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, reason, message
	}
	podutil.UpdatePodCondition(&s.pod.Status, condition)
}
