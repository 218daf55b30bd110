package nodes

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The kinds of probe, as the kubelet's events name them.
const (
	startupProbe   = "Startup"
	livenessProbe  = "Liveness"
	readinessProbe = "Readiness"
)

// failingProbe is a probe that gets the same bad answer every time.
type failingProbe struct {
	*corev1.Probe
	kind, output string
}

// probeFailure says whether a probe fails, and with what output. verdict is "true" or "false" if an annotation decides.
func probeFailure(probe *corev1.Probe, verdict string) (output string, fails bool) {
	switch {
	case verdict == "true":
		return "", false
	case probe != nil && probe.Exec != nil:
		return "", verdict == "false" || interpret(probe.Exec.Command, false).exitCode != 0
	case probe != nil && probe.HTTPGet != nil && absentPattern.MatchString(probe.HTTPGet.Path):
		return "HTTP probe failed with statuscode: 404", true
	default:
		return "HTTP probe failed with statuscode: 503", verdict == "false"
	}
}

// fatalProbe returns the failing probe for which the kubelet will kill the container, if there is one.
func (s *step) fatalProbe(c container) (failingProbe, bool) {
	if s.steering.recovered(c.status.RestartCount) {
		return failingProbe{}, false
	}
	if output, fails := probeFailure(c.spec.StartupProbe, ""); fails {
		return failingProbe{c.spec.StartupProbe, startupProbe, output}, true
	}
	if output, fails := probeFailure(c.spec.LivenessProbe, s.steering[liveAnnotation]); fails && c.spec.LivenessProbe != nil {
		return failingProbe{c.spec.LivenessProbe, livenessProbe, output}, true
	}
	return failingProbe{}, false
}

// exhausts reports the probe's failures, and says whether they have reached its threshold.
func (s *step) exhausts(c container, probe failingProbe) bool {
	after := func(failures int32) bool {
		seconds := time.Duration(probe.InitialDelaySeconds) + time.Duration(failures)*time.Duration(probe.PeriodSeconds)
		return s.elapsed(c.status.State.Running.StartedAt.Time, seconds*time.Second)
	}
	if after(1) {
		s.reportUnhealthy(c, probe.kind, probe.output)
	}
	return after(probe.FailureThreshold)
}

// isReady says whether a container that has started is ready.
func (s *step) isReady(c container) bool {
	if c.init {
		return c.isSidecar()
	}
	probe := c.spec.ReadinessProbe
	if probe != nil && !s.elapsed(c.status.State.Running.StartedAt.Time, time.Duration(probe.InitialDelaySeconds)*time.Second) {
		return false
	}
	output, fails := probeFailure(probe, s.steering[readyAnnotation])
	if fails {
		s.reportUnhealthy(c, readinessProbe, output)
	}
	return !fails
}

func (s *step) reportUnhealthy(c container, kind, output string) {
	s.report(c.fieldPath(), corev1.EventTypeWarning, "Unhealthy", kind+" probe failed: "+output)
}
