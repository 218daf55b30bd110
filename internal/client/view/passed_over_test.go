package view

import (
	"fmt"
	"testing"

	"muster.dev/muster/api/karmada/work"
)

func TestPassedOverAddsTheUnselected(t *testing.T) {
	s := &Snapshot{Clusters: []Cluster{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}}
	for _, test := range []struct {
		policy   string
		recorded []work.PassedOver
		want     string
	}{
		{"", nil, "[]"},
		{"p", nil, "[{are not selected by its placement 3 [b c d]}]"},
		{"p", []work.PassedOver{{Reason: "x", Count: 2, Clusters: []string{"b", "d"}}}, "[{x 2 [b d]} {is not selected by its placement 1 [c]}]"},
		{"p", []work.PassedOver{{Reason: "x", Count: 2, Clusters: []string{"b"}}}, "[{x 2 [b]} {is not selected by its placement 1 []}]"},
		{"p", []work.PassedOver{{Reason: "x", Count: 3, Clusters: []string{"b"}}}, "[{x 3 [b]}]"},
	} {
		w := &Workload{Policy: test.policy, Copies: []Copy{{Cluster: "a"}}, PassedOver: test.recorded}
		if got := fmt.Sprint(s.PassedOver(w)); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
