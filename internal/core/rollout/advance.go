package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/wire"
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
	// restarts has each cluster's count of container restarts when it was last Healthy.
	restarts map[string]int32
	// clocks is the rollout as that look left it, recorded or not.
	clocks *work.Rollout
	// gatheringSince is the first look since the last part came.
	gatheringSince time.Time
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

// Advance takes in the report on the staged copies. Of the unsure clusters better evidence is moments away.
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

	if s.following {
		s.Evidence = s.evidenceOf(copies)
		return s.Rollout, 0
	}
	if s.isConfig() || s.in.Peers.Group != (Group{}) {
		s.Evidence = s.evidenceOf(copies) // a lead may yet list it
	}

	watch, live := s.in.Watch, s.Rollout.Clone()
	watch.restore(live)
	gatheringSince := cmp.Or(watch.gatheringSince, s.in.Now)
	if live.Gathering {
		again = s.gather(live, gatheringSince)
	}
	t := s.step(live, copies)
	t.before, t.elapsed = *watch, min(max(s.in.Now.Sub(watch.at), 0), longestGap)
	t.run()

	*watch = Watch{}
	if s.Rollout.Phase == work.RolloutProgressing {
		*watch = Watch{at: s.in.Now, soaking: t.soaking, states: map[string]muster.State{}, restarts: map[string]int32{}, clocks: live}
		watch.gatheringSince = gatheringSince
		maps.Copy(watch.restarts, t.before.restarts)
		for _, m := range slices.Concat(t.members...) {
			watch.states[m.name] = m.State
			if m.healthy() {
				watch.restarts[m.name] = m.restarts
			}
		}
	}
	next = withClocks(live, func(d time.Duration) time.Duration { return d.Truncate(time.Second) })
	if next.Phase == work.RolloutRolledBack {
		next.Updated, next.Carried = nil, nil // the watch keeps their clocks, in case this is not recorded at the first try
	}
	if wire.Equal(WithoutClocks(next), WithoutClocks(s.Rollout)) && !t.outran(s.Rollout) {
		next = s.Rollout
	}
	return next, cmp.Or(again, t.again)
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

// WithoutClocks returns all of a rollout that the objects which are staged with it go by.
func WithoutClocks(r *work.Rollout) *work.Rollout {
	return withClocks(r, func(time.Duration) time.Duration { return 0 })
}
