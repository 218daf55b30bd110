package kinds

import (
	"cmp"
	"slices"
	"time"

	"muster.dev/muster/api/muster"
)

func jobFinished(s *subject) (bool, error) {
	return s.conditions.named("Complete").status == isTrue || s.conditions.named("Failed").status == isTrue, nil
}

// countJob counts the pods that the Job wants and has now, so one that has ended wants none.
func countJob(s *subject) (*muster.Replicas, error) {
	desired, succeeded := s.spec.countOr(1, "parallelism"), s.status.count("succeeded")
	active, ready := s.status.count("active"), s.status.count("ready")
	if completions, set := s.spec.number("completions"); set {
		desired = min(desired, clamp(completions-int64(succeeded)))
	} else if succeeded > 0 {
		desired = active // a work queue starts no pod after its first success
	}
	finished, err := jobFinished(s)
	if finished || s.spec.flag("suspend") {
		desired = 0
	}
	return &muster.Replicas{Desired: desired, Current: active, Ready: ready, UpToDate: active, Available: ready}, err
}

func judgeJob(s *subject) muster.Verdict {
	for _, name := range []string{"Failed", "FailureTarget"} {
		if c := s.conditions.named(name); c.status == isTrue {
			return c.means(muster.Degraded)
		}
	}
	switch {
	case s.conditions.named("Complete").status == isTrue:
		return healthy("Complete")
	case s.spec.flag("suspend"):
		return suspended
	case len(s.status) == 0:
		return noStatus
	}
	return muster.Progressing.Because("Running", "%d of %d completions; %d active, %d failed",
		s.status.count("succeeded"), s.spec.countOr(1, "completions"), s.status.count("active"), s.status.count("failed"))
}

func judgeCronJob(s *subject) muster.Verdict {
	// An absent time parses as zero.
	scheduled, _ := time.Parse(time.RFC3339, s.status.text("lastScheduleTime"))
	succeeded, _ := time.Parse(time.RFC3339, s.status.text("lastSuccessfulTime"))
	switch {
	case s.spec.flag("suspend"):
		return suspended
	case len(s.status.list("active")) > 0 || !succeeded.Before(scheduled):
		return healthy("Scheduled")
	case succeeded.IsZero():
		// Its controller also records no success when Jobs are deleted the moment that they end.
		return muster.Unknown.Because("NoSuccessRecorded", "it has run, but no run is recorded as a success")
	}
	return muster.Degraded.Because("LastRunFailed", "the run of %s did not succeed", scheduled.Format(time.RFC3339))
}

func podFinished(s *subject) (bool, error) {
	phase := s.status.text("phase")
	return phase == "Succeeded" || phase == "Failed", nil
}

func countPod(s *subject) (*muster.Replicas, error) {
	finished, err := podFinished(s)
	switch {
	case finished:
		return &muster.Replicas{}, err
	case s.conditions.named("Ready").status == isTrue:
		return &muster.Replicas{Desired: 1, Current: 1, Ready: 1, UpToDate: 1, Available: 1}, err
	}
	return &muster.Replicas{Desired: 1, Current: 1, UpToDate: 1}, err
}

func judgePod(s *subject) muster.Verdict {
	phase := s.status.text("phase")
	switch {
	case phase == "Succeeded":
		return healthy("Succeeded")
	case phase == "Failed":
		return judgeFailedPod(s)
	case phase == "Unknown":
		return muster.Unknown.Because("NodeSilent", "its node does not report")
	case phase == "" || s.stale():
		return notObserved(s)
	}
	if verdict, stuck := stuckContainer(s); stuck {
		return verdict
	}
	if scheduled := s.conditions.named("PodScheduled"); scheduled.status == isFalse {
		return scheduled.means(muster.Progressing)
	}
	switch ready := s.conditions.named("Ready"); {
	case ready.status != isTrue || phase != "Running":
		return muster.Progressing.Because(cmp.Or(ready.reason, phase), "%s", cmp.Or(ready.message, "it is not ready"))
	case cmp.Or(s.spec.text("restartPolicy"), "Always") != "Always":
		return muster.Progressing.Because("Running", "it has not yet run to completion")
	}
	return healthy("Ready")
}

func containerStatuses(s *subject) []fields {
	return slices.Concat(s.status.list("initContainerStatuses"), s.status.list("containerStatuses"))
}

func judgeFailedPod(s *subject) muster.Verdict {
	if reason := s.status.text("reason"); reason != "" {
		return muster.Degraded.Because(reason, "%s", s.status.text("message"))
	}
	for _, container := range containerStatuses(s) {
		if verdict, failed := failedExit(container); failed {
			return verdict
		}
	}
	return muster.Degraded.Because("Failed", "%s", cmp.Or(s.status.text("message"), "it failed"))
}

func failedExit(container fields) (muster.Verdict, bool) {
	exit := container.at("state", "terminated")
	code, _ := exit.number("exitCode")
	return muster.Degraded.Because(cmp.Or(exit.text("reason"), "Error"), "container %s exited with code %d", container.text("name"), code), code != 0
}

// hopelessWaits are the kubelet's reasons for a container that will not start by itself.
var hopelessWaits = []string{
	"CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
}

func stuckContainer(s *subject) (muster.Verdict, bool) {
	for _, container := range containerStatuses(s) {
		waiting := container.at("state", "waiting")
		if reason := waiting.text("reason"); slices.Contains(hopelessWaits, reason) {
			return muster.Degraded.Because(reason, "container %s: %s", container.text("name"), cmp.Or(waiting.text("message"), reason)), true
		}
		// A crash loop shows an exit between its back-offs.
		if verdict, failed := failedExit(container); failed && container.count("restartCount") > 0 {
			return verdict, true
		}
	}
	return muster.Verdict{}, false
}
