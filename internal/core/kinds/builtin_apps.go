package kinds

import (
	"strconv"
	"strings"

	"muster.dev/muster/api/muster"
)

// judgeReplicas is the rule for every replicated kind. held replicas are kept on an old template on purpose.
func judgeReplicas(r *muster.Replicas, held int32) muster.Verdict {
	switch toUpdate := r.Desired - min(held, r.Desired); {
	case r.Current < r.Desired:
		return muster.Progressing.Because("ScalingUp", "%d of %d replicas are created", r.Current, r.Desired)
	case r.UpToDate < toUpdate:
		return muster.Progressing.Because("RollingOut", "%d of %d replicas are up to date", r.UpToDate, toUpdate)
	case r.Current > r.Desired && r.Current > r.UpToDate && held == 0:
		return muster.Progressing.Because("RollingOut", "old replicas are still there: %d", r.Current-r.UpToDate)
	case r.Current > r.Desired:
		return muster.Progressing.Because("ScalingDown", "%d replicas exist, and %d are wanted", r.Current, r.Desired)
	case r.Ready < r.Desired:
		return muster.Progressing.Because("ReplicasNotReady", "%d of %d replicas are ready", r.Ready, r.Desired)
	case r.Available < r.Desired:
		return muster.Progressing.Because("ReplicasNotAvailable", "%d of %d replicas are available", r.Available, r.Desired)
	case r.Desired == 0:
		return healthy("ScaledToZero")
	case r.UpToDate < r.Desired:
		return muster.Healthy.Because("Available", "the update strategy keeps %d of %d replicas on an older template", r.Desired-r.UpToDate, r.Desired)
	}
	return healthy("Available")
}

func countDeployment(s *subject) (*muster.Replicas, error) {
	return &muster.Replicas{
		Desired:   s.spec.countOr(1, "replicas"),
		Current:   s.status.count("replicas"),
		Ready:     s.status.count("readyReplicas"),
		UpToDate:  s.status.count("updatedReplicas"),
		Available: s.status.count("availableReplicas"),
	}, nil
}

func judgeDeployment(s *subject) muster.Verdict {
	progress := s.conditions.named("Progressing")
	switch {
	case s.unobserved():
		return notObserved(s)
	case progress.reason == "ProgressDeadlineExceeded":
		return progress.means(muster.Degraded)
	case s.spec.flag("paused"):
		return paused
	}
	verdict := judgeReplicaSet(s)
	for _, c := range []condition{s.conditions.named("Available"), progress} {
		if verdict.State == muster.Healthy && c.status == isFalse {
			return c.means(muster.Progressing)
		}
	}
	return verdict
}

// countReplicaSet counts every replica as up to date, since a ReplicaSet never replaces pods.
func countReplicaSet(s *subject) (*muster.Replicas, error) {
	replicas, err := countDeployment(s)
	replicas.UpToDate = replicas.Current
	return replicas, err
}

func judgeReplicaSet(s *subject) muster.Verdict {
	switch failure := s.conditions.named("ReplicaFailure"); {
	case s.unobserved():
		return notObserved(s)
	case failure.status == isTrue && s.replicas.Current < s.replicas.Desired:
		return failure.means(muster.Degraded)
	case failure.status == isTrue:
		// Only a surge is refused, and the rollout may get by without it.
		return failure.means(muster.Progressing)
	}
	return judgeReplicas(s.replicas, 0)
}

func countStatefulSet(s *subject) (*muster.Replicas, error) {
	replicas, err := countDeployment(s)
	// A server that has this field always writes it.
	replicas.Available = s.status.countOr(replicas.Ready, "availableReplicas")
	return replicas, err
}

func judgeStatefulSet(s *subject) muster.Verdict {
	if s.unobserved() {
		return notObserved(s)
	}
	held := heldByStrategy(s)
	verdict := judgeReplicas(s.replicas, held)
	if verdict.State == muster.Healthy && held == 0 && s.replicas.Desired > 0 &&
		s.status.text("currentRevision") != s.status.text("updateRevision") {
		return muster.Progressing.Because("RollingOut", "its controller has not yet completed the update")
	}
	return verdict
}

// heldByStrategy is how many replicas may stay on an old template. Custom kinds borrow these fields, and allow a percentage.
func heldByStrategy(s *subject) int32 {
	strategy := s.spec.at("updateStrategy")
	if strategy.text("type") == "OnDelete" {
		return s.replicas.Desired
	}
	if percent, ok := strings.CutSuffix(strategy.text("partition"), "%"); ok {
		share, _ := strconv.ParseInt(percent, 10, 8) // zero when malformed
		return clamp((share*int64(s.replicas.Desired) + 99) / 100)
	}
	return strategy.countOr(strategy.count("partition"), "rollingUpdate", "partition")
}

func countDaemonSet(s *subject) (*muster.Replicas, error) {
	return &muster.Replicas{
		Desired:   s.status.count("desiredNumberScheduled"),
		Current:   s.status.count("currentNumberScheduled"),
		Ready:     s.status.count("numberReady"),
		UpToDate:  s.status.count("updatedNumberScheduled"),
		Available: s.status.count("numberAvailable"),
	}, nil
}

func judgeDaemonSet(s *subject) muster.Verdict {
	if _, counted := s.status.number("desiredNumberScheduled"); !counted || s.unobserved() {
		return notObserved(s)
	}
	verdict := judgeReplicas(s.replicas, heldByStrategy(s))
	if verdict.State == muster.Healthy && s.replicas.Desired == 0 {
		return muster.Healthy.Because("NoNodes", "no node matches")
	}
	return verdict
}
