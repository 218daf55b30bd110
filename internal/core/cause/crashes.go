package cause

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

const (
	// LongestLoop is the longest run whose end counts toward a loop.
	LongestLoop = 10 * time.Minute
	// shortestRecovery is the least that a copy which kept dying must stay up.
	shortestRecovery = 10 * time.Second

	exitKilled     = 137
	exitTerminated = 143
)

// recovery is how long a copy must stay up after a run of that length.
func recovery(ran time.Duration) time.Duration { return min(max(2*ran, shortestRecovery), LongestLoop) }

// failure rounds its times as the API does, so that it equals what a binding gives back.
func failure(verdict muster.Verdict, of types.UID, at time.Time, ran time.Duration) work.Failure {
	return work.Failure{Verdict: verdict, Of: of, Time: metav1.Unix(at.Unix(), 0), Ran: metav1.Duration{Duration: ran.Truncate(time.Second)}}
}

// memberTime turns a time that a pod's node wrote into the API server's. A node whose clock is behind would make
// every run look long. It gives itself away by starting the pod before it was created.
func (c *inquiry) memberTime(pod *corev1.Pod, t time.Time) time.Time {
	if pod.Status.StartTime.IsZero() || t.IsZero() {
		return t
	}
	assigned := pod.CreationTimestamp.Time
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled != nil && scheduled.LastTransitionTime.After(assigned) {
		assigned = scheduled.LastTransitionTime.Time
	}
	corrected := t.Add(max(assigned.Sub(pod.Status.StartTime.Time), 0))
	if corrected.Sub(c.now) > shortestRecovery {
		return t // the node's clock has been put right since
	}
	return corrected
}

func restartsOf(pods []*corev1.Pod) (restarts int32) {
	for _, pod := range pods {
		for _, k := range containersOf(pod) {
			restarts += max(k.status.RestartCount, 0)
		}
	}
	return restarts
}

// crashLoop returns the latest death of the first container that is meant to keep running, and does not.
func (c *inquiry) crashLoop() work.Failure {
	for _, pod := range c.current {
		for _, k := range containersOf(pod) {
			if !k.service() || isOver(pod) || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
				continue
			}
			if found := c.crashFault(k); found.State != "" {
				return found
			}
		}
	}
	return work.Failure{}
}

// lastRun returns a container's latest exit, which is nil if the kubelet has lost it, and how long that run lasted.
func lastRun(k container) (exit *corev1.ContainerStateTerminated, ran time.Duration) {
	if exit = k.status.State.Terminated; exit == nil {
		exit = k.status.LastTerminationState.Terminated
	}
	running, first := k.status.State.Running, k.pod.Status.StartTime
	switch {
	case exit != nil && exit.StartedAt.Unix() > 0: // one that never started is dated 1970
		ran = exit.FinishedAt.Sub(exit.StartedAt.Time)
	case (exit == nil || exit.StartedAt.IsZero()) && running != nil && first != nil && k.status.RestartCount > 0:
		ran = running.StartedAt.Sub(first.Time) / time.Duration(k.status.RestartCount)
	}
	return exit, max(ran, 0)
}

// crashFault reads the same whether a looping container has just exited, is backing off or is running once more.
func (c *inquiry) crashFault(k container) work.Failure {
	state := k.status.State
	exit, ran := lastRun(k)
	ends, backingOff := k.status.RestartCount, false
	switch {
	case state.Terminated != nil && exit.ExitCode == 0 && !k.service():
		return work.Failure{}
	case state.Terminated != nil:
		ends++
	case state.Waiting != nil:
		backingOff = slices.Contains([]string{"CrashLoopBackOff", "RunContainerError", "PostStartHookError"}, state.Waiting.Reason)
	case state.Running != nil && !state.Running.StartedAt.IsZero():
		if c.now.Sub(c.memberTime(k.pod, state.Running.StartedAt.Time)) >= recovery(ran) {
			return work.Failure{}
		}
	}
	// The first restart comes at once and may well succeed, unless a liveness probe has found the container broken.
	looping := ran <= LongestLoop && (ends > 1 || ends == 1 && c.killedByLiveness(k, exit))
	if !looping && !backingOff && (k.pod.Status.Phase != corev1.PodFailed || state.Terminated == nil) {
		return work.Failure{}
	}
	severity := muster.Degraded
	if c.kind == job {
		severity = muster.Progressing // the Job's backoff limit decides when that is a failure
	}
	at := k.pod.CreationTimestamp.Time
	if exit != nil && !exit.FinishedAt.IsZero() {
		at = c.memberTime(k.pod, exit.FinishedAt.Time)
	}
	return failure(c.describeExit(k, exit, severity), k.pod.UID, at, ran)
}

// killedByLiveness goes by the exit code where no event says so, since events are dropped, expire, and may be forbidden.
func (c *inquiry) killedByLiveness(k container, exit *corev1.ContainerStateTerminated) bool {
	if k.spec.LivenessProbe == nil || exit != nil && exit.Reason == "OOMKilled" {
		return false
	}
	c.recheck(shortestRecovery) // the event may come later than the pod's status
	return c.killedBy(k, "liveness") || !c.killedBy(k, "startup") && stopped(exit)
}

// stopped reports whether a container ended as those do that the kubelet stops.
func stopped(exit *corev1.ContainerStateTerminated) bool {
	return exit != nil && slices.Contains([]int32{0, exitKilled, exitTerminated}, exit.ExitCode)
}

func (c *inquiry) killedBy(k container, probe string) bool {
	return c.containerEvent(k, "Killing", "Container "+k.spec.Name+" failed "+probe+" probe") != nil
}

func (c *inquiry) postStartFailed(k container) bool {
	if k.spec.Lifecycle == nil || k.spec.Lifecycle.PostStart == nil {
		return false
	}
	waiting := k.status.State.Waiting
	return waiting != nil && waiting.Reason == "PostStartHookError" || c.containerEvent(k, "FailedPostStartHook", "") != nil
}

func (c *inquiry) describeExit(k container, exit *corev1.ContainerStateTerminated, severity muster.State) muster.Verdict {
	switch {
	case exit != nil && exit.Reason == "OOMKilled":
		limit := ""
		if memory := k.spec.Resources.Limits.Memory(); !memory.IsZero() {
			limit = ", limit " + memory.String()
		}
		return severity.Because("OOMKilled", "%s runs out of memory (exit code %d%s)", k, exit.ExitCode, limit)
	case exit != nil && exit.Reason == "StartError":
		return severity.Because("CrashLoopBackOff", "%s cannot start (exit code %d): %s", k, exit.ExitCode, exit.Message)
	case c.postStartFailed(k):
		// A hook's output is like a log, and may hold anything.
		return severity.Because("PostStartHookFailed", "%s is killed because its postStart hook fails", k)
	case k.spec.LivenessProbe != nil && c.killedBy(k, "liveness"):
		return c.probeKill(k, "Liveness", k.spec.LivenessProbe, severity)
	case k.spec.StartupProbe != nil && c.killedBy(k, "startup"):
		return c.probeKill(k, "Startup", k.spec.StartupProbe, severity)
	case exit == nil:
		return severity.Because("CrashLoopBackOff", "%s keeps exiting", k)
	case k.pod.Status.Phase == corev1.PodFailed:
		return severity.Because("PodFailed", "%s failed with exit code %d%s", k, exit.ExitCode, lastWords(k, exit))
	case k.spec.LivenessProbe != nil && stopped(exit):
		probe := describeProbe("Liveness", k.spec.LivenessProbe) + c.probeAnswer(k, "Liveness")
		return severity.Because("CrashLoopBackOff", "%s ends with exit code %d, perhaps killed by its %s", k, exit.ExitCode, probe)
	}
	return severity.Because("CrashLoopBackOff", "%s keeps crashing with exit code %d%s", k, exit.ExitCode, lastWords(k, exit))
}

func (c *inquiry) probeKill(k container, name string, probe *corev1.Probe, severity muster.State) muster.Verdict {
	return severity.Because(name+"ProbeFailed", "%s is killed by its %s%s", k, describeProbe(name, probe), c.probeAnswer(k, name))
}

// lastWords quotes the termination message, unless that may be the end of the log.
func lastWords(k container, exit *corev1.ContainerStateTerminated) string {
	if k.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		return ""
	}
	return quote(exit.Message)
}

// pastFailure keeps the failure of a pod that is gone, until its replacement has recovered.
func (c *inquiry) pastFailure() work.Failure {
	past := c.LastFailure
	present := slices.ContainsFunc(c.current, func(pod *corev1.Pod) bool { return pod.UID == past.Of && len(containersOf(pod)) > 0 })
	if past.State == "" || present || c.recovered(past) {
		return work.Failure{}
	}
	return past
}

// recovered reports whether the pod that took the place of a failed one has stayed up for long enough.
func (c *inquiry) recovered(f work.Failure) bool {
	// A DaemonSet waits up to 15 minutes before it replaces a failed pod. Any later pod replaces something else.
	const longestBackOff, slack = 20 * time.Minute, 2 * time.Second
	needed, since := recovery(f.Ran.Duration), c.now.Sub(f.Time.Time)
	if since > longestBackOff+needed || c.wanted() == 0 {
		return true
	}
	at := slices.IndexFunc(c.current, func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Sub(f.Time.Time) >= -slack })
	if at < 0 {
		return since >= needed && int64(len(c.current)+len(c.outdated)) >= c.wanted()
	}
	successor := c.current[at]
	services := slices.DeleteFunc(containersOf(successor), func(k container) bool { return !k.service() })
	return since >= needed && len(services) > 0 && !slices.ContainsFunc(services, func(k container) bool {
		running := k.status.State.Running
		return running == nil || c.now.Sub(c.memberTime(successor, running.StartedAt.Time)) < needed
	})
}

// wanted is the number of pods that the copy asks for.
func (c *inquiry) wanted() int64 {
	if c.kind == daemonSet {
		return c.count("status", "desiredNumberScheduled")
	}
	if replicas, set := c.number("spec", "replicas"); set {
		return replicas
	}
	return 1
}
