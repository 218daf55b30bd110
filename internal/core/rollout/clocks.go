package rollout

import (
	"cmp"
	"fmt"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// watchForFailure runs the updated clusters' clocks, and reports whether one has run out.
func (t *step) watchForFailure() bool {
	ticked := map[*member]bool{}
	for i, members := range t.members {
		for _, m := range members {
			at, updated := findUpdated(t.Rollout, m.name)
			if !updated || ticked[m] {
				continue
			}
			ticked[m] = true
			if cause := t.tick(&t.Updated[at], m); cause != nil {
				t.fail(&t.Stages[i], m.name, cause)
				return true
			}
		}
	}
	return false
}

func unready(state muster.State) bool {
	return state == muster.Degraded || state == muster.Missing || state == muster.Progressing
}

func (t *step) tick(clocks *work.UpdatedCluster, m *member) (cause *muster.Verdict) {
	if m.healthy() {
		clocks.Unready.Duration = 0
	}
	if m.State != muster.Degraded && m.State != muster.Unknown {
		clocks.Degraded.Duration = 0
	}
	if !unready(m.State) {
		return nil
	}
	was := t.before.states[m.name]
	if unready(was) {
		clocks.Unready.Duration += t.elapsed
	}
	if m.State == muster.Degraded {
		if was == muster.Degraded {
			clocks.Degraded.Duration += t.elapsed
		}
		if clocks.Degraded.Duration >= t.policy.tolerance {
			return &m.Verdict
		}
		t.lookBefore(t.policy.tolerance, clocks.Degraded.Duration)
	}
	if clocks.Unready.Duration >= t.policy.deadline {
		return &muster.Verdict{Reason: "ProgressDeadlineExceeded", Message: fmt.Sprintf("not Healthy after %s: %s", t.policy.deadline, cmp.Or(m.Message, m.Reason))}
	}
	t.lookBefore(t.policy.deadline, clocks.Unready.Duration)
	return nil
}

func (t *step) fail(stage *work.StageProgress, cluster string, cause *muster.Verdict) {
	stage.State, t.Phase = work.StageFailed, work.RolloutHalted
	t.Failure = &work.RolloutFailure{Stage: stage.Name, Cluster: cluster, Reason: cmp.Or(cause.Reason, string(cause.State)), Message: cause.Message}
	// Without a good revision, going back would mean deleting.
	if t.policy.rollsBack && t.hasLastGood {
		t.Phase = work.RolloutRolledBack
	}
}

func (t *step) lookBefore(limit, counted time.Duration) {
	wait := min(limit-counted, grain(limit), longestTick)
	t.again = min(cmp.Or(t.again, wait), wait)
}
