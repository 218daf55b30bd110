package nodes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	errImagePull     = "ErrImagePull"
	imagePullBackOff = "ImagePullBackOff"
	crashLoopBackOff = "CrashLoopBackOff"
)

// backOffReset is how long a container must have run for the kubelet to forget its earlier failures.
const backOffReset = 10 * time.Minute

// container is one container of a pod.
type container struct {
	spec   *corev1.Container
	status *corev1.ContainerStatus
	init   bool
}

func (c container) isSidecar() bool { return c.init && podutil.IsRestartableInitContainer(c.spec) }

func (c container) succeeded() bool {
	return c.status.State.Terminated != nil && c.status.State.Terminated.ExitCode == 0
}

// blocksInit says whether the containers after this one have to wait for it.
func (c container) blocksInit() bool {
	if c.isSidecar() {
		return c.status.ContainerID == ""
	}
	return c.init && !c.succeeded()
}

// restarts says whether a terminated container will run again.
func (c container) restarts(pod *corev1.Pod) bool {
	if c.init && !c.isSidecar() && c.succeeded() {
		return false
	}
	return podutil.ContainerShouldRestart(*c.spec, pod.Spec, c.status.State.Terminated.ExitCode)
}

func (c container) fieldPath() string {
	if c.init {
		return "spec.initContainers{" + c.spec.Name + "}"
	}
	return "spec.containers{" + c.spec.Name + "}"
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (s *step) plan(c container) run {
	server := c.isSidecar() || !c.init && s.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	r := interpret(slices.Concat(c.spec.Command, c.spec.Args), server)
	if c.init {
		return r
	}
	if s.steering.recovered(c.status.RestartCount) {
		return interpret(nil, server)
	}
	return s.steering.steer(r)
}

// advance takes a container to its next state, if that is due.
func (s *step) advance(c container) {
	plan := s.plan(c)
	if c.status.State.Running != nil && c.status.Image != c.spec.Image {
		s.terminate(c, run{})
		return
	}
	if c.status.State.Terminated != nil {
		if !c.restarts(s.pod) {
			return
		}
		c.status.LastTerminationState, c.status.State = c.status.State, waiting(crashLoopBackOff, "")
	}
	if c.status.State.Waiting != nil && !s.backsOff(c, plan) {
		s.start(c)
	}
	if c.status.State.Running != nil {
		s.supervise(c, s.plan(c)) // a new run may have another plan
	}
}

// supervise ends a running container whose time has come, and probes any other.
func (s *step) supervise(c container, plan run) {
	if s.failsPostStart(c) {
		s.notify(c.fieldPath(), corev1.EventTypeWarning, "FailedPostStartHook", "PostStartHook failed")
		s.kill(c, "FailedPostStartHook")
		return
	}
	if s.elapsed(c.status.State.Running.StartedAt.Time, plan.lasts) {
		s.terminate(c, plan)
		return
	}
	fatal, fails := s.fatalProbe(c)
	if fails && s.exhausts(c, fatal) {
		s.kill(c, fmt.Sprintf("Container %s failed %s probe, will be restarted", c.spec.Name, strings.ToLower(fatal.kind)))
		return
	}
	started := fatal.kind != startupProbe
	c.status.Started = &started
	c.status.Ready = started && s.isReady(c)
}

func (s *step) failsPostStart(c container) bool {
	hooks := c.spec.Lifecycle
	if hooks == nil || hooks.PostStart == nil || hooks.PostStart.Exec == nil {
		return false
	}
	return interpret(hooks.PostStart.Exec.Command, false).exitCode != 0
}

// mended says whether the container's next run will go otherwise than the one that ended with last.
func (s *step) mended(c container, plan run, last *corev1.ContainerStateTerminated) bool {
	if c.status.Image != c.spec.Image {
		return true
	}
	if _, fails := s.fatalProbe(c); fails || s.failsPostStart(c) {
		return false
	}
	return plan.lasts == forever || plan.exitCode != last.ExitCode
}

// backsOff holds a restart back as the kubelet does: not the first, then 10 s, doubling up to 5 min.
// Unlike the kubelet it lets a container that has been mended start at once.
func (s *step) backsOff(c container, plan run) bool {
	last := c.status.LastTerminationState.Terminated
	if last == nil || c.status.RestartCount == 0 || last.FinishedAt.Sub(last.StartedAt.Time) > backOffReset || s.mended(c, plan, last) {
		return false
	}
	delay := min(10*time.Second<<min(c.status.RestartCount-1, 5), 5*time.Minute)
	if s.elapsed(last.FinishedAt.Time, delay) {
		return false
	}
	name, pod := c.spec.Name, fmt.Sprintf("%s_%s(%s)", s.pod.Name, s.pod.Namespace, s.pod.UID)
	c.status.State = waiting(crashLoopBackOff, fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", delay, name, pod))
	s.report(c.fieldPath(), corev1.EventTypeWarning, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", name, pod))
	return true
}

func (s *step) start(c container) {
	c.status.Image = c.spec.Image
	if !s.pull(c) {
		return
	}
	if err := s.configs.environment(c.spec); err != nil {
		s.cannotStart(c, "CreateContainerConfigError", err.Error(), err.Error())
		return
	}
	if c.status.ContainerID != "" {
		c.status.RestartCount++
	}
	c.status.ContainerID = fmt.Sprintf("simulated://%s-%s-%d", s.pod.UID, c.spec.Name, c.status.RestartCount)
	c.status.Started = new(true)
	c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.now}}
}

func (s *step) pull(c container) bool {
	name, err := reference.ParseDockerRef(c.spec.Image)
	if err != nil {
		message := fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: %[2]v", c.spec.Image, err)
		s.report(c.fieldPath(), corev1.EventTypeWarning, "InspectFailed", message)
		s.cannotStart(c, "InvalidImageName", message, "InvalidImageName")
		return false
	}
	if s.steering.canPull(name) {
		return true
	}
	// The runtime's part is worded as containerd words it.
	failure := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", name)
	tried := slices.Contains([]string{errImagePull, imagePullBackOff}, c.status.State.Waiting.Reason)
	if waited := s.elapsed(s.pod.Status.StartTime.Time, time.Second); !tried || !waited {
		s.report(c.fieldPath(), corev1.EventTypeWarning, "Failed", fmt.Sprintf("Failed to pull image %q: %s", c.spec.Image, failure))
		s.cannotStart(c, errImagePull, failure, errImagePull)
		return false
	}
	backOff := fmt.Sprintf("Back-off pulling image %q", c.spec.Image)
	s.report(c.fieldPath(), corev1.EventTypeNormal, "BackOff", backOff)
	s.cannotStart(c, imagePullBackOff, fmt.Sprintf("%s: %s: %s", backOff, errImagePull, failure), imagePullBackOff)
	return false
}

func (s *step) cannotStart(c container, reason, message, eventText string) {
	c.status.State = waiting(reason, message)
	s.report(c.fieldPath(), corev1.EventTypeWarning, "Failed", "Error: "+eventText)
}

func (s *step) kill(c container, why string) {
	s.notify(c.fieldPath(), corev1.EventTypeNormal, "Killing", why)
	s.terminate(c, killed)
}

func (s *step) terminate(c container, r run) {
	reason := "Completed"
	if r.oomKilled {
		reason = "OOMKilled"
	} else if r.exitCode != 0 {
		reason = "Error"
	}
	c.status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: r.exitCode, Reason: reason, Message: s.steering[messageAnnotation], ContainerID: c.status.ContainerID,
		StartedAt: c.status.State.Running.StartedAt, FinishedAt: s.now,
	}}
	// A finished init container counts as ready.
	c.status.Started, c.status.Ready = new(false), c.init && !c.isSidecar() && c.succeeded()
}
