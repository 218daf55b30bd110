package view

import (
	"testing"
	"time"

	"muster.dev/muster/api/muster"
)

func TestGate(t *testing.T) {
	in := func(state muster.State, reason string, generation int64) *Snapshot {
		w := Workload{Kind: "Deployment", Name: "web", Generation: generation, Verdict: muster.Verdict{State: state, Reason: reason}}
		return &Snapshot{Confirmed: true, Workloads: []Workload{w}}
	}
	with := func(s *Snapshot, change func(*Snapshot)) *Snapshot {
		changed := *s
		change(&changed)
		return &changed
	}
	var (
		healthy     = in(muster.Healthy, "", 1)
		degraded    = in(muster.Degraded, "CrashLoopBackOff", 1)
		progressing = in(muster.Progressing, "", 1)
		noPolicy    = in(muster.Missing, ReasonNoPolicy, 1)
		nothing     = &Snapshot{Confirmed: true}
	)
	retained := func(named bool, others ...Workload) *Snapshot {
		w := Workload{Kind: "PersistentVolumeClaim", Name: "data", Verdict: muster.Verdict{State: muster.Suspended, Reason: ReasonRetained}, named: named}
		return &Snapshot{Confirmed: true, Workloads: append(others, w)}
	}
	type step struct {
		second   time.Duration
		snapshot *Snapshot
	}
	// Every step but the last must leave the wait going.
	for name, c := range map[string]struct {
		list  bool
		steps []step
		want  Outcome
	}{
		"healthy":                    {steps: []step{{0, healthy}}, want: Passed},
		"a list may yet grow":        {list: true, steps: []step{{0, healthy}, {1, healthy}}, want: Passed},
		"engine not yet heard":       {steps: []step{{60, with(healthy, func(s *Snapshot) { s.Confirmed = false })}, {61, healthy}}, want: Passed},
		"stale bad news":             {steps: []step{{0, degraded}, {60, with(degraded, func(s *Snapshot) { s.Stale = "stopped" })}}, want: Waiting},
		"a blind spot":               {steps: []step{{60, with(healthy, func(s *Snapshot) { s.overlook("forbidden") })}}, want: Waiting},
		"degraded":                   {steps: []step{{0, degraded}, {2, degraded}, {3, degraded}}, want: Failed},
		"degraded with a break":      {steps: []step{{0, degraded}, {2, progressing}, {3, degraded}}, want: Waiting},
		"degraded, then a new try":   {steps: []step{{0, degraded}, {3, in(muster.Degraded, "", 2)}}, want: Waiting},
		"a type may yet be served":   {steps: []step{{0, in(muster.Missing, "TypeNotPresent", 1)}, {60, in(muster.Missing, "TypeNotPresent", 1)}}, want: Waiting},
		"no policy":                  {steps: []step{{0, noPolicy}, {4, noPolicy}, {5, noPolicy}}, want: Failed},
		"the binding appears":        {steps: []step{{0, nothing}, {4, noPolicy}, {6, progressing}, {7, healthy}}, want: Passed},
		"nothing is not healthy":     {list: true, steps: []step{{0, nothing}, {2, nothing}, {5, nothing}}, want: Failed},
		"retained, in a list":        {list: true, steps: []step{{1, retained(false, healthy.Workloads...)}}, want: Passed},
		"retained, and nothing else": {list: true, steps: []step{{1, retained(false)}, {6, retained(false)}}, want: Failed},
		"retained, by name":          {steps: []step{{60, retained(true, healthy.Workloads...)}}, want: Waiting},
		"one of two names is absent": {steps: []step{{0, with(healthy, func(s *Snapshot) { s.NotFound = []string{"deployment/api"} })}}, want: Waiting},
	} {
		var gate Gate
		if !c.list {
			gate.Query.Targets = []Target{{"deploy", "web"}}
		}
		for i, step := range c.steps {
			want := Waiting
			if i == len(c.steps)-1 {
				want = c.want
			}
			if got, why := gate.Judge(step.snapshot, step.second*time.Second); got != want {
				t.Errorf("%s, at %d s: got outcome %d (%s), want %d", name, step.second, got, why, want)
			}
		}
	}
}
