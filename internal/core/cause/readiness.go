package cause

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

// longestQuote bounds what a container or a probe wrote, so that muster's own words survive beside it.
const longestQuote = 200

func quote(words string) string {
	if words = text.Cut(text.Excerpt(words), longestQuote); words == "" {
		return ""
	}
	return ": " + words
}

// slow is the state of a wait that began at a time. Slow cannot be told from broken, so it is Degraded only after a progress deadline.
func (c *inquiry) slow(since time.Time) muster.State {
	const defaultDeadline = 600
	deadline := cmp.Or(c.count("spec", "progressDeadlineSeconds"), defaultDeadline)
	if !since.IsZero() && c.now.Sub(since).Seconds() > float64(deadline) {
		return muster.Degraded
	}
	return muster.Progressing
}

func (c *inquiry) readinessFault(k container) muster.Verdict {
	running := k.status.State.Running
	if running == nil || k.status.Ready || !k.service() {
		return muster.Verdict{}
	}
	name, probe := "Readiness", k.spec.ReadinessProbe
	if k.spec.StartupProbe != nil && (k.status.Started == nil || !*k.status.Started) {
		name, probe = "Startup", k.spec.StartupProbe
	}
	since := running.StartedAt.Time
	if probe != nil {
		since = since.Add(time.Duration(probe.InitialDelaySeconds) * time.Second)
	}
	if c.now.Sub(c.memberTime(k.pod, since)) < settling {
		return muster.Verdict{}
	}
	if ready := conditionOf(k.pod, corev1.PodReady); ready != nil && ready.LastTransitionTime.After(since) {
		since = ready.LastTransitionTime.Time
	}
	severity := muster.Progressing
	if name == "Readiness" {
		severity = c.slow(c.memberTime(k.pod, since))
	}
	answered := ""
	if answer := c.probeAnswer(k, name); answer != "" {
		answered = " (answer" + answer + ")"
	}
	return severity.Because("ContainersNotReady", "%s is running%s and does not pass its %s", k, answered, describeProbe(name, probe))
}

// probeRequest is how Go's HTTP client starts an error. The URL's query may hold a credential.
var probeRequest = regexp.MustCompile(`^Get "[^"]*": `)

// describeProbe names a Liveness, Readiness or Startup probe, with what it asks.
func describeProbe(name string, probe *corev1.Probe) string {
	description := strings.ToLower(name) + " probe"
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		path, _, _ := strings.Cut(probe.HTTPGet.Path, "?")
		description += fmt.Sprintf(" (GET %s on port %s)", path, probe.HTTPGet.Port.String())
	case probe.TCPSocket != nil:
		description += fmt.Sprintf(" (TCP port %s)", probe.TCPSocket.Port.String())
	case probe.GRPC != nil:
		description += fmt.Sprintf(" (gRPC port %d)", probe.GRPC.Port)
	}
	return description
}

// probeAnswer quotes what a failing probe was answered, if an event still says so.
func (c *inquiry) probeAnswer(k container, name string) string {
	prefix := name + " probe failed:"
	event := c.containerEvent(k, "Unhealthy", prefix)
	if event == nil {
		return ""
	}
	answer := strings.TrimSpace(strings.TrimPrefix(wordsOf(event), prefix))
	return quote(probeRequest.ReplaceAllString(answer, ""))
}

// initFault is for an init container that runs on, so that the others cannot start.
func (c *inquiry) initFault(k container) muster.Verdict {
	running := k.status.State.Running
	if running == nil || !k.init || k.sidecar() {
		return muster.Verdict{}
	}
	since := c.memberTime(k.pod, running.StartedAt.Time)
	if c.now.Sub(since) < settling {
		return muster.Verdict{}
	}
	severity := muster.Progressing
	if k.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		severity = c.slow(since)
	}
	started := running.StartedAt.UTC().Format(time.RFC3339)
	return severity.Because("InitContainerRunning", "init %s has been running since %s, and has not ended", k, started)
}

// gateFault is for a pod whose containers are ready, and that waits for a condition which something else must set.
func (c *inquiry) gateFault(pod *corev1.Pod) muster.Verdict {
	if !isTrue(pod, corev1.ContainersReady) || isTrue(pod, corev1.PodReady) {
		return muster.Verdict{}
	}
	since := c.memberTime(pod, conditionOf(pod, corev1.ContainersReady).LastTransitionTime.Time)
	for _, gate := range pod.Spec.ReadinessGates {
		if isTrue(pod, gate.ConditionType) {
			continue
		}
		why := ", which nothing has set"
		if condition := conditionOf(pod, gate.ConditionType); condition != nil {
			why = quote(cmp.Or(condition.Message, condition.Reason))
			if condition.LastTransitionTime.After(since) {
				since = condition.LastTransitionTime.Time
			}
		}
		if c.now.Sub(since) >= settling {
			return c.slow(since).Because("ReadinessGatesNotReady", "pod %s waits for its readiness gate %s%s", pod.Name, gate.ConditionType, why)
		}
	}
	return muster.Verdict{}
}
