package view

import (
	"slices"
	"testing"

	"muster.dev/muster/api/muster"
)

func TestSettlerHoldsBackPassingMismatches(t *testing.T) {
	const absent, healthy = "", "Available"
	for name, test := range map[string]struct{ seen, want []string }{
		"an object before its binding": {[]string{absent, ReasonNoPolicy, healthy}, []string{absent, ReasonPending, healthy}},
		"a binding before its object":  {[]string{absent, ReasonRemoving, healthy}, []string{absent, ReasonPending, healthy}},
		"a binding that goes first":    {[]string{healthy, ReasonNoPolicy, absent}, []string{healthy, ReasonPending, absent}},
		"a deletion":                   {[]string{healthy, ReasonRemoving, absent}, []string{healthy, ReasonRemoving, absent}},
		"no policy from the start":     {[]string{ReasonNoPolicy, ReasonNoPolicy}, []string{ReasonNoPolicy, ReasonNoPolicy}},
		"an object that no policy selects": {
			[]string{absent, ReasonNoPolicy, ReasonNoPolicy, ReasonNoPolicy, ReasonNoPolicy},
			[]string{absent, ReasonPending, ReasonPending, ReasonNoPolicy, ReasonNoPolicy},
		},
	} {
		var settler Settler
		got := make([]string, len(test.seen))
		for i, reason := range test.seen {
			// Each renewal vouches for what happened before the last.
			s := &Snapshot{progress: &progress{engine: "one", renewed: int64(i + 2), caughtUp: int64(i + 1)}}
			if reason != absent {
				s.Workloads = []Workload{{Kind: "Deployment", Name: "web", Verdict: muster.Verdict{Reason: reason}}}
			}
			for _, w := range settler.Settle(s).Workloads {
				got[i] = w.Reason
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
