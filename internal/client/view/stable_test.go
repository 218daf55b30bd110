package view

import (
	"testing"
	"time"

	"muster.dev/muster/api/muster"
)

func TestStableFor(t *testing.T) {
	for name, c := range map[string]struct {
		// change is made to the snapshot of each second.
		change   func(s *Snapshot, second int)
		passesAt int
	}{
		"no break": {func(*Snapshot, int) {}, 10},
		"a break": {func(s *Snapshot, second int) {
			if second == 4 {
				s.Workloads[0].State = muster.Progressing
			}
		}, 15},
		"stale news": {func(s *Snapshot, second int) {
			if second == 4 {
				s.Stale = "the engine has stopped"
			}
		}, 15},
		"a break between two snapshots": {func(s *Snapshot, second int) { s.Workloads[0].healthySince = int64(min(second/4, 1)) }, 14},
		"a restart":                     {func(s *Snapshot, second int) { s.Workloads[0].Copies[0].Restarts += int32(min(second/9, 1)) }, 19},
		"pods that were read earlier":   {func(s *Snapshot, _ int) { s.podsAge = 3 * time.Second }, 13},
	} {
		gate, second := Gate{Query: Query{Targets: []Target{{"deploy", "web"}}}, StableFor: 10 * time.Second}, 0
		for ; second < 30; second++ {
			web := Workload{Verdict: muster.Verdict{State: muster.Healthy}, Copies: []Copy{{Cluster: "east", Restarts: 3}}}
			s := &Snapshot{Confirmed: true, Workloads: []Workload{web}}
			c.change(s, second)
			if outcome, _ := gate.Judge(s, time.Duration(second)*time.Second); outcome == Passed {
				break
			}
		}
		if second != c.passesAt {
			t.Errorf("%s: passed after %d s, want %d", name, second, c.passesAt)
		}
	}
}
