package placement

import (
	"testing"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
)

func TestSpreadPrefersTheRoomiestCluster(t *testing.T) {
	for want, rooms := range map[string][]int64{"a:2": {9, 0, 3}, "b:2": {0, 9, 3}, "c:2": {0, 3, 9}} {
		w := newWorld(t, 2, "a", "b", "c").policy("placement: {spreadConstraints: [{maxGroups: 1}]}")
		w.freeReplicas(rooms...)
		w.want(want)
		w.converge()
		w.freeReplicas(rooms[1], rooms[2], rooms[0])
		w.want(want)
	}
}

func TestKubeFedsRoundingIsKeptOnTakeover(t *testing.T) {
	w := newWorld(t, 10, "a", "b", "c")
	w.Preference = &workload.Preference{Total: 10, Rebalance: true, Inherited: map[string]int32{"a": 4, "b": 4, "c": 2}}
	w.Previous.Divided = true
	for _, name := range []string{"a", "b", "c"} {
		w.Previous.Clusters = append(w.Previous.Clusters, work.TargetCluster{Name: name, Replicas: new(w.Preference.Inherited[name])})
	}
	w.want("a:4 b:4 c:2")
}

func TestWhatTheFirstReleaseSpreadUnderWeightsStays(t *testing.T) {
	w := newWorld(t, 4, "a", "b").policy("placement: {spreadConstraints: [{maxGroups: 1}], %s}", weights("a:1 b:1"))
	released := newRun(&w.Input).digest(w.Placement.SpreadConstraints, false)
	w.Previous = work.Placed{Divided: true, PlacementDigest: released, Clusters: []work.TargetCluster{{Name: "b", Replicas: new(int32(4))}}}
	w.want("b:4")
	w.policy("placement: {spreadConstraints: [{maxGroups: 1}], %s}", weights("a:2 b:2"))
	w.place()
	w.converge()
	w.want("a:2 b:2")
}
