package describe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/core/cause"
)

// Pod is a pod as `kubectl get pods` shows it.
type Pod struct {
	Name string `json:"name"`
	// Ready counts its containers, as in "1/2".
	Ready    string    `json:"ready"`
	Status   string    `json:"status"`
	Restarts int32     `json:"restarts"`
	Node     string    `json:"node,omitempty"`
	Created  time.Time `json:"created"`
	// Failing is true if a container has crashed or cannot start. Trouble then names it, and says how.
	Failing bool   `json:"failing,omitempty"`
	Trouble string `json:"trouble,omitempty"`
}

func podOf(p pods.Pod) Pod {
	ready, all, restarts := 0, len(p.Spec.Containers), int32(0)
	for _, spec := range p.Spec.InitContainers {
		if isSidecar(p.Pod, spec.Name) {
			all++
		}
	}
	for i, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		restarts += status.RestartCount
		if status.Ready && status.State.Running != nil && (i >= len(p.Status.InitContainerStatuses) || isSidecar(p.Pod, status.Name)) {
			ready++
		}
	}
	pod := Pod{
		Name: p.Name, Ready: fmt.Sprintf("%d/%d", ready, all), Status: statusOf(p.Pod), Restarts: restarts,
		Node: p.Spec.NodeName, Created: p.CreationTimestamp.Time,
		Failing: p.Log.Trouble >= cause.CannotStart || p.Status.Phase == corev1.PodFailed && p.DeletionTimestamp == nil,
	}
	if p.Log.Trouble >= cause.CannotStart {
		pod.Trouble = fmt.Sprintf("container %s: %s", p.Log.Container, p.Log.Note)
	}
	return pod
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
	})
}

// statusOf is kubectl's STATUS column. The code for that is in k8s.io/kubernetes, which a client may not import.
func statusOf(pod *corev1.Pod) string {
	isOver := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if pod.DeletionTimestamp != nil && !isOver {
		return "Terminating"
	}
	if pod.Status.Reason != "" {
		return pod.Status.Reason
	}
	for i, status := range pod.Status.InitContainerStatuses {
		finished := status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
		if !finished && (!isSidecar(pod, status.Name) || !isOver && (status.Started == nil || !*status.Started)) {
			return "Init:" + cmp.Or(stoppedBy(status), fmt.Sprintf("%d/%d", i, len(pod.Spec.InitContainers)))
		}
	}
	completed := false
	for _, status := range pod.Status.ContainerStatuses {
		switch reason := stoppedBy(status); reason {
		case "":
		case "Completed":
			completed = true
		default:
			return reason
		}
	}
	if completed && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil }) {
		return "Completed"
	}
	return string(pod.Status.Phase)
}

// stoppedBy is empty for a container that runs, or only waits its turn.
func stoppedBy(status corev1.ContainerStatus) string {
	if exit := status.State.Terminated; exit != nil {
		return cmp.Or(exit.Reason, fmt.Sprintf("ExitCode:%d", exit.ExitCode))
	}
	if wait := status.State.Waiting; wait != nil && wait.Reason != "PodInitializing" {
		return wait.Reason
	}
	return ""
}
