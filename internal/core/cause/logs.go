package cause

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// defaultContainerAnnotation names the container that kubectl shows when it is given none.
const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Trouble ranks containers by how well their log explains a fault.
type Trouble int

// The ranks, from the least telling.
const (
	NoTrouble Trouble = iota
	// NotReady runs, and has not passed its probes or, as an init container, finished.
	NotReady
	// CannotStart has no log, for a reason that waiting will not mend.
	CannotStart
	// Crashed has ended when it should not have, and has not recovered.
	Crashed
)

// Log is the output of one run of a container.
type Log struct {
	Container string
	// Previous is the option of that name with which the API serves this run.
	Previous bool
	// Run counts the container's runs from 1. It is 0 for one that has not started, and so has no log.
	Run     int32
	Trouble Trouble
	// Note says how the run ended, or what the container waits for. It is empty while the container runs.
	Note string
}

// Ended reports whether the run is over, so that its log will not grow.
func (l Log) Ended() bool { return l.Run > 0 && l.Note != "" }

// ChooseLog returns the log that best explains a pod's state: that of the failing container, and of its previous run if it
// has crashed. Where nothing fails, it is that of kubectl's default container. now is by the member's clock.
func ChooseLog(pod *corev1.Pod, now time.Time) Log {
	chosen, found := LogOf(pod, pod.Annotations[defaultContainerAnnotation], now)
	if !found && len(pod.Spec.Containers) > 0 {
		chosen, _ = LogOf(pod, pod.Spec.Containers[0].Name, now)
	}
	for _, k := range containersOf(pod) {
		// A Job's sidecars are killed when its work ends, which is no fault of theirs.
		if log := k.log(now); log.Trouble > chosen.Trouble && (!k.sidecar() || !isOver(pod)) {
			chosen = log
		}
	}
	return chosen
}

// LogOf is ChooseLog for one container. It reports false if the pod has none of that name.
func LogOf(pod *corev1.Pod, name string, now time.Time) (Log, bool) {
	for _, k := range containersOf(pod) {
		if k.spec.Name == name {
			return k.log(now), true
		}
	}
	return Log{Container: name, Note: cmp.Or(pod.Status.Reason, "the pod is "+string(pod.Status.Phase))}, slices.Contains(ContainerNames(pod), name)
}

// LatestLog returns a container's latest run or, with previous, the one before. Its Run is 0 if there is no such run.
func LatestLog(pod *corev1.Pod, name string, previous bool, now time.Time) Log {
	for _, k := range containersOf(pod) {
		switch {
		case k.spec.Name != name:
		case previous:
			return k.previousLog()
		case k.status.State.Running != nil:
			return Log{Container: name, Run: k.status.RestartCount + 1}
		}
	}
	log, _ := LogOf(pod, name, now)
	return log
}

// ContainerNames lists a pod's containers in the order in which they start.
func ContainerNames(pod *corev1.Pod) []string {
	var names []string
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		names = append(names, spec.Name)
	}
	return names
}

func (k container) log(now time.Time) Log {
	log := Log{Container: k.spec.Name, Run: k.status.RestartCount + 1}
	state, hasRunBefore := k.status.State, k.status.LastTerminationState.Terminated != nil
	switch {
	case state.Terminated != nil:
		// Until the kubelet has decided to restart it, the run that ended is still the current one.
		log.Note = howItEnded(state.Terminated)
		if k.pod.DeletionTimestamp == nil && (state.Terminated.ExitCode != 0 || k.service()) {
			log.Trouble = Crashed
		}
	case hasRunBefore && (state.Running == nil || k.justRestarted(now)):
		log = k.previousLog()
		log.Trouble = Crashed
	case state.Running != nil:
		if !k.status.Ready && k.pod.DeletionTimestamp == nil {
			log.Trouble = NotReady
		}
	default:
		log.Run, log.Note = 0, cmp.Or(state.Waiting, &corev1.ContainerStateWaiting{}).Reason
		if !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, log.Note) {
			log.Trouble = CannotStart
		}
	}
	return log
}

func (k container) previousLog() Log {
	exit := k.status.LastTerminationState.Terminated
	if exit == nil {
		return Log{Container: k.spec.Name, Previous: true, Note: "no previous run"}
	}
	log := Log{Container: k.spec.Name, Previous: true, Run: max(k.status.RestartCount, 1), Note: howItEnded(exit)}
	if k.status.State.Running == nil && k.status.State.Terminated == nil {
		log.Run = k.status.RestartCount + 1 // a restart counts once it has started
	}
	return log
}

// justRestarted reports whether a running container has yet to recover from its last end, by the rule for crash loops.
func (k container) justRestarted(now time.Time) bool {
	_, ran := lastRun(k)
	return now.Sub(k.status.State.Running.StartedAt.Time) < recovery(ran) && (ran <= LongestLoop || !k.status.Ready)
}

func howItEnded(exit *corev1.ContainerStateTerminated) string {
	if slices.Contains([]string{"", "Error", "Completed"}, exit.Reason) {
		return fmt.Sprintf("exit code %d", exit.ExitCode)
	}
	return fmt.Sprintf("%s, exit code %d", exit.Reason, exit.ExitCode)
}
