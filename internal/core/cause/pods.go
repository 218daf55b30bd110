package cause

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	if gates := pod.Spec.SchedulingGates; len(gates) > 0 && c.settled(pod) {
		return muster.Progressing.Because("SchedulingGated", "pod %s waits for its scheduling gate %s to be removed", pod.Name, gates[0].Name)
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return c.endOf(pod).verdict(muster.Progressing) // the Job's backoff limit decides
	}
	var verdict muster.Verdict
	for _, k := range containersOf(pod) {
		// A Job's sidecars are killed when its work ends, which is no fault of theirs.
		if !k.sidecar() || pod.Status.Phase != corev1.PodFailed {
			verdict = graver(verdict, cmp.Or(c.startFault(k), c.crashFault(k).Verdict, c.readinessFault(k), c.initFault(k)))
		}
	}
	return cmp.Or(verdict, c.gateFault(pod))
}

// container is a container's spec and status together.
type container struct {
	pod    *corev1.Pod
	spec   *corev1.Container
	status *corev1.ContainerStatus
	init   bool
}

func (k container) sidecar() bool {
	return k.init && k.spec.RestartPolicy != nil && *k.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// service reports whether a container is meant to keep running.
func (k container) service() bool {
	if k.spec.RestartPolicy != nil {
		return *k.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
	}
	return !k.init && k.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
}

func containersOf(pod *corev1.Pod) []container {
	var containers []container
	add := func(specs []corev1.Container, statuses []corev1.ContainerStatus, init bool) {
		for i := range specs {
			spec := &specs[i]
			if j := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); j >= 0 {
				containers = append(containers, container{pod, spec, &statuses[j], init})
			}
		}
	}
	add(pod.Spec.InitContainers, pod.Status.InitContainerStatuses, true)
	add(pod.Spec.Containers, pod.Status.ContainerStatuses, false)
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
			return muster.Degraded.Because("ImagePullBackOff", "pod %s cannot pull image %q%s", k.pod.Name, k.spec.Image, c.pullError(k))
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

// pullErrors are the registries' and runtimes' words for the usual failures other than a missing image, and what a cause says for them.
// The whole message cannot be quoted, since it differs from one try to the next.
var pullErrors = []struct {
	words   *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(`connection refused`), "the registry refuses the connection"},
	{regexp.MustCompile(`no such host`), "the registry's name does not resolve"},
	{regexp.MustCompile(`x509: `), "the registry's certificate is not trusted"},
	{regexp.MustCompile(`(?i)too ?many ?requests`), "the registry limits the rate of pulls"},
	{regexp.MustCompile(`(?i)access denied|unauthorized|403 Forbidden`), "the registry denies access"},
	{regexp.MustCompile(`i/o timeout`), "the registry does not answer"},
}

// pullError turns to the events where a back-off's message leaves the error out, as older kubelets' do.
func (c *inquiry) pullError(k container) string {
	waiting := k.status.State.Waiting
	words := waiting.Message
	if waiting.Reason == "ImagePullBackOff" && !strings.Contains(words, "ErrImagePull") {
		if event := c.containerEvent(k, "Failed", "Failed to pull image"); event != nil {
			words = event.Message
		}
	}
	for _, known := range pullErrors {
		if known.words.MatchString(words) {
			return ": " + known.meaning
		}
	}
	return ""
}

// blockedUpdate is for the StatefulSet that waits for a broken pod before it will replace that very pod.
func (c *inquiry) blockedUpdate() muster.Verdict {
	if c.kind != statefulSet || c.terminating || c.text("spec", "podManagementPolicy") == string(appsv1.ParallelPodManagement) {
		return muster.Verdict{}
	}
	for _, pod := range c.outdated {
		if c.podFault(pod).State == muster.Degraded {
			return muster.Progressing.Because("UpdateBlocked",
				"pod %s of an older revision is failing, and the update waits for it: delete that pod", pod.Name)
		}
	}
	return muster.Verdict{}
}

func (c *inquiry) settled(pod *corev1.Pod) bool {
	return c.now.Sub(pod.CreationTimestamp.Time) >= settling
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	condition := conditionOf(pod, kind)
	return condition != nil && condition.Status == corev1.ConditionTrue
}

func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}
