package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
)

// podFault is what a pod's own status shows.
func (c *inquiry) podFault(pod *corev1.Pod) muster.Verdict {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed && c.kind != job {
		return muster.Verdict{} // other controllers simply replace a pod that was evicted
	}
	if refused := unschedulable(pod); refused != nil {
		return c.schedulingFault(pod, refused.Message)
	}
	var verdict muster.Verdict
	for _, container := range containersOf(pod) {
		verdict = graver(verdict, cmp.Or(c.startFault(container), c.crashFault(container), c.readinessFault(container)))
	}
	return verdict
}

// container is a container's spec and status together.
type container struct {
	pod    *corev1.Pod
	spec   *corev1.Container
	status *corev1.ContainerStatus
	// service is true for a container that is meant to keep running.
	service bool
}

func containersOf(pod *corev1.Pod) []container {
	var containers []container
	add := func(specs []corev1.Container, statuses []corev1.ContainerStatus, policy corev1.RestartPolicy) {
		for i := range specs {
			spec := &specs[i]
			if j := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); j >= 0 {
				sidecar := spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
				containers = append(containers, container{pod, spec, &statuses[j], sidecar || policy == corev1.RestartPolicyAlways})
			}
		}
	}
	add(pod.Spec.InitContainers, pod.Status.InitContainerStatuses, corev1.RestartPolicyOnFailure)
	add(pod.Spec.Containers, pod.Status.ContainerStatuses, pod.Spec.RestartPolicy)
	return containers
}

func (k container) String() string {
	return fmt.Sprintf("container %s of pod %s", k.spec.Name, k.pod.Name)
}

// startFault is for a container that the kubelet cannot start.
func (c *inquiry) startFault(k container) muster.Verdict {
	waiting := k.status.State.Waiting
	if waiting == nil {
		return muster.Verdict{}
	}
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed":
		if !strings.Contains(waiting.Message, "pull QPS exceeded") { // the kubelet's own brake on a large rollout
			return muster.Degraded.Because("ImagePullBackOff", "pod %s cannot pull image %q", k.pod.Name, k.spec.Image)
		}
	case "InvalidImageName", "ErrImageNeverPull", "ImageInspectError":
		return muster.Degraded.Because(waiting.Reason, "pod %s cannot use image %q: %s", k.pod.Name, k.spec.Image, waiting.Message)
	case "CreateContainerConfigError", "CreateContainerError":
		if c.settled(k.pod) && !strings.Contains(waiting.Message, "failed to sync") { // the kubelet's cache is still filling
			return muster.Degraded.Because(waiting.Reason, "%s cannot start: %s", k, waiting.Message)
		}
	}
	return muster.Verdict{}
}

// crashFault reads the same whether a looping container has just exited, is backing off or is running once more.
func (c *inquiry) crashFault(k container) muster.Verdict {
	const outlived = 10 * time.Second
	state, exit := k.status.State, k.status.LastTerminationState.Terminated
	var looping bool
	switch {
	case state.Terminated != nil:
		exit = state.Terminated
		looping = (exit.ExitCode != 0 || k.service) && (k.status.RestartCount > 0 || k.pod.Status.Phase == corev1.PodFailed)
	case state.Waiting != nil:
		looping = state.Waiting.Reason == "CrashLoopBackOff" || state.Waiting.Reason == "RunContainerError"
	case state.Running != nil && exit != nil:
		// The first restart comes at once and may well succeed. Later, a run must outlive the last to be taken for a recovery.
		lastRun := exit.FinishedAt.Sub(exit.StartedAt.Time)
		looping = k.status.RestartCount > 1 && lastRun < 10*time.Minute && c.now.Sub(state.Running.StartedAt.Time) < lastRun+outlived
	}
	severity := muster.Degraded
	if c.kind == job {
		severity = muster.Progressing // the Job's backoff limit decides when that is a failure
	}
	switch {
	case !looping:
		return muster.Verdict{}
	case exit == nil:
		return severity.Because("CrashLoopBackOff", "%s keeps exiting", k)
	case exit.Reason == "OOMKilled":
		limit := ""
		if memory := k.spec.Resources.Limits.Memory(); !memory.IsZero() {
			limit = ", limit " + memory.String()
		}
		return severity.Because("OOMKilled", "%s runs out of memory (exit code %d%s)", k, exit.ExitCode, limit)
	case exit.Reason == "StartError":
		return severity.Because("CrashLoopBackOff", "%s cannot start (exit code %d): %s", k, exit.ExitCode, exit.Message)
	case k.pod.Status.Phase == corev1.PodFailed:
		return severity.Because("PodFailed", "%s failed with exit code %d", k, exit.ExitCode)
	}
	return severity.Because("CrashLoopBackOff", "%s keeps crashing with exit code %d", k, exit.ExitCode)
}

// readinessFault cannot tell a slow start from a broken one, so it is Degraded only after a progress deadline.
func (c *inquiry) readinessFault(k container) muster.Verdict {
	const defaultDeadline = 600
	running := k.status.State.Running
	if running == nil || k.status.Ready || !k.service {
		return muster.Verdict{}
	}
	name, probe := "readiness", k.spec.ReadinessProbe
	if k.spec.StartupProbe != nil && (k.status.Started == nil || !*k.status.Started) {
		name, probe = "startup", k.spec.StartupProbe
	}
	since := running.StartedAt.Time
	if probe != nil {
		since = since.Add(time.Duration(probe.InitialDelaySeconds) * time.Second)
	}
	if c.now.Sub(since) < settling {
		return muster.Verdict{}
	}
	if ready := conditionOf(k.pod, corev1.PodReady); ready != nil && ready.LastTransitionTime.After(since) {
		since = ready.LastTransitionTime.Time
	}
	severity := muster.Progressing
	deadline := cmp.Or(c.count("spec", "progressDeadlineSeconds"), defaultDeadline)
	if name == "readiness" && c.now.Sub(since).Seconds() > float64(deadline) {
		severity = muster.Degraded
	}
	return severity.Because("ContainersNotReady", "%s is running and does not pass its %s probe%s", k, name, describe(probe))
}

func describe(probe *corev1.Probe) string {
	switch {
	case probe != nil && probe.HTTPGet != nil:
		path, _, _ := strings.Cut(probe.HTTPGet.Path, "?")
		return fmt.Sprintf(" (GET %s on port %s)", path, probe.HTTPGet.Port.String())
	case probe != nil && probe.TCPSocket != nil:
		return fmt.Sprintf(" (TCP port %s)", probe.TCPSocket.Port.String())
	}
	return ""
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
	severity := muster.Degraded
	if pod.Status.NominatedNodeName != "" || c.makingRoom() {
		severity = muster.Progressing
	}
	return severity.Because("Unschedulable", "pod %s cannot be scheduled: %s", pod.Name, words)
}

// makingRoom reports whether a rollout is under way that frees nodes or quota for a surge pod as it goes.
func (c *inquiry) makingRoom() bool {
	const step = 15 * time.Second
	patience := step + time.Duration(c.count("spec", "minReadySeconds"))*time.Second
	return c.terminating || len(c.outdated) > 0 && slices.ContainsFunc(c.current, func(pod *corev1.Pod) bool {
		ready := conditionOf(pod, corev1.PodReady)
		return pod.Spec.NodeName != "" && (ready == nil || ready.Status != corev1.ConditionTrue || c.now.Sub(ready.LastTransitionTime.Time) < patience)
	})
}

// blockedUpdate is for the StatefulSet that waits for a broken pod before it will replace that very pod.
func (c *inquiry) blockedUpdate() muster.Verdict {
	if c.kind != statefulSet || c.terminating || c.text("spec", "podManagementPolicy") == string(appsv1.ParallelPodManagement) {
		return muster.Verdict{}
	}
	for _, pod := range c.outdated {
		if c.podFault(pod).State == muster.Degraded {
			return muster.Progressing.Because("UpdateBlocked", "pod %s of an older revision is failing, and the update waits for it: delete that pod", pod.Name)
		}
	}
	return muster.Verdict{}
}

func (c *inquiry) settled(pod *corev1.Pod) bool {
	return c.now.Sub(pod.CreationTimestamp.Time) >= settling
}

func unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	scheduled := conditionOf(pod, corev1.PodScheduled)
	if pod.Spec.NodeName == "" && scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable {
		return scheduled
	}
	return nil
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}
