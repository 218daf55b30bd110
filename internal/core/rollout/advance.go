package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/workload"
)

const (
	// longestTick is the longest between two looks while a clock runs.
	longestTick = 5 * time.Second
	// longestGap is the most that two looks vouch for between them, however long the hub stood still.
	longestGap = 2 * longestTick
)

// grain is how far a clock may run ahead of the binding, and so the most that a restart costs.
func grain(limit time.Duration) time.Duration { return min(max(limit/10, 2*time.Second), time.Minute) }

// Watch is what a process remembers of its last look at a rollout. It is lost in a restart, and rightly:
// the clocks then go on from what the binding holds, and count none of the time in which nobody looked.
type Watch struct {
	at      time.Time
	states  map[string]muster.State
	soaking string
	// clocks is the rollout as that look left it, recorded or not.
	clocks *work.Rollout
}

// restore sets a rollout's clocks to where the last look left them.
func (w *Watch) restore(r *work.Rollout) {
	if w.clocks == nil || w.clocks.Number != r.Number || r.Phase != work.RolloutProgressing {
		return
	}
	for i := range r.Stages {
		if stage := w.clocks.Stage(r.Stages[i].Name); stage != nil {
			r.Stages[i].Soaked = stage.Soaked
		}
	}
	for i := range r.Updated {
		if at, found := findUpdated(w.clocks, r.Updated[i].Name); found {
			r.Updated[i] = w.clocks.Updated[at]
		}
	}
}

// Advance takes in the report on the staged stops. Of the unsure clusters better evidence is moments away.
// It returns the rollout for the binding to record, and when to look again; that is zero while no clock runs.
func (s *Staging) Advance(report workload.Report, unsure []string) (next *work.Rollout, again time.Duration) {
	if s.idle {
		return s.Rollout, 0
	}
	copies := make(map[string]*workload.CopyReport, len(report.Copies))
	for _, c := range report.Copies {
		copies[c.Cluster] = &c
	}
	for _, cluster := range unsure {
		if c := copies[cluster]; c != nil {
			c.Verdict = muster.Verdict{State: muster.Unknown}
		}
	}

	watch, live := s.in.Watch, s.Rollout.Clone()
	watch.restore(live)
	t := s.step(live, copies)
	t.before, t.elapsed = *watch, min(max(s.in.Now.Sub(watch.at), 0), longestGap)
	t.run()

	*watch = Watch{}
	if s.Rollout.Phase == work.RolloutProgressing {
		*watch = Watch{at: s.in.Now, soaking: t.soaking, states: map[string]muster.State{}, clocks: live}
		for _, m := range slices.Concat(t.members...) {
			watch.states[m.name] = m.State
		}
	}
	next = withClocks(live, func(d time.Duration) time.Duration { return d.Truncate(time.Second) })
	if next.Phase == work.RolloutRolledBack {
		next.Updated = nil // the watch keeps their clocks, in case this is not recorded at the first try
	}
	if zero := func(time.Duration) time.Duration { return 0 }; binding.SameJSON(withClocks(next, zero), withClocks(s.Rollout, zero)) && !t.outran(s.Rollout) {
		next = s.Rollout
	}
	return next, t.again
}

func withClocks(r *work.Rollout, change func(time.Duration) time.Duration) *work.Rollout {
	r = r.Clone()
	for i := range r.Stages {
		r.Stages[i].Soaked.Duration = change(r.Stages[i].Soaked.Duration)
	}
	for i := range r.Updated {
		u := &r.Updated[i]
		u.Unready.Duration, u.Degraded.Duration = change(u.Unready.Duration), change(u.Degraded.Duration)
	}
	return r
}

// outran reports whether a clock has been set back, or has run a grain ahead of a rollout that is otherwise the same.
func (t *step) outran(recorded *work.Rollout) bool {
	if t.members == nil {
		return false
	}
	off := func(now, then, limit time.Duration) bool { return now < then || now-then >= grain(limit) }
	for i, stage := range t.Stages {
		if off(stage.Soaked.Duration, recorded.Stages[i].Soaked.Duration, stage.Soak.Duration) {
			return true
		}
	}
	for i, now := range t.Updated {
		then := recorded.Updated[i]
		if off(now.Unready.Duration, then.Unready.Duration, t.policy.deadline) || off(now.Degraded.Duration, then.Degraded.Duration, t.policy.tolerance) {
			return true
		}
	}
	return false
}

// Explain corrects the observations of the clusters that wait, which would else read as having what the hub object asks for.
// r is the rollout that the binding is about to record.
func (s *Staging) Explain(r *work.Rollout, observations []workload.Observation) {
	delivery, why := workload.Waiting, Holdup(r)
	if r.Paused && r.Phase == work.RolloutProgressing {
		delivery = workload.DispatchSuspended
	}
	for i := range observations {
		o := &observations[i]
		at, found := s.find(o.Cluster)
		switch {
		case !found:
		case s.gates[at] == untouched && o.Detail == gateShut:
			o.Delivery, o.Detail = delivery, why
		case s.gates[at] == lastGood:
			good := s.Rollout.Find(s.Rollout.LastGood)
			if o.Delivery == workload.Applied {
				o.Delivery, o.Detail, o.Behind = delivery, fmt.Sprintf("holds revision %d; %s", good.Number, why), true
			}
			// Scaling or repairing the copy stamps it with today's generation, whose content it does not have.
			if o.Behind || o.Revision == s.Stops[at].Manifest.Revision.Content {
				o.TemplateGeneration = good.Generation
			}
		}
	}
}

// Holdup says what keeps a revision from the clusters that wait.
func Holdup(r *work.Rollout) string {
	stage := r.Current()
	switch {
	case r.Phase == work.RolloutHalted:
		return fmt.Sprintf("revision %d is halted", r.Number)
	case r.Phase == work.RolloutRolledBack:
		return fmt.Sprintf("revision %d is rolled back", r.Number)
	case r.Paused:
		return fmt.Sprintf("revision %d is paused", r.Number)
	case stage == nil || stage.State == work.StagePending:
		return fmt.Sprintf("revision %d waits for the clusters that have it to be Healthy", r.Number)
	case stage.State == work.StageAwaitingApproval:
		return fmt.Sprintf("revision %d awaits approval for stage %s", r.Number, stage.Name)
	}
	return fmt.Sprintf("revision %d is in stage %s", r.Number, stage.Name)
}

// Failure is the verdict on a workload whose rollout has halted or rolled back, and nil for any other.
func Failure(r *work.Rollout) *muster.Verdict {
	if r == nil || !r.Phase.Failed() || r.Failure == nil {
		return nil
	}
	f, cause := r.Failure, r.Failure.Message
	if f.Cluster != "" {
		cause = fmt.Sprintf("stage %s failed in %s: %s", f.Stage, f.Cluster, cmp.Or(f.Message, f.Reason))
	}
	if r.Phase == work.RolloutHalted {
		return new(muster.Degraded.Because("RolloutHalted", "revision %d is halted: %s", r.Number, cause))
	}
	return new(muster.Degraded.Because("RolledBack", "revision %d is rolled back to %d: %s", r.Number, r.LastGood, cause))
}

// Verdict is the one that a rollout passes on the whole workload, if any.
func (s *Staging) Verdict(r *work.Rollout) *muster.Verdict {
	if p := s.in.Policy; p != nil && len(p.Invalid) > 0 && r.Phase == work.RolloutProgressing {
		return new(muster.Degraded.Because("InvalidRolloutPolicy", "RolloutPolicy %s opens no stage until it is mended: %s", p.ID(), p.Invalid.ToAggregate()))
	}
	return Failure(r)
}
