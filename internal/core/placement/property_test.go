package placement

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// TestMain seeds the property tests. Try others with -rapid.seed and -rapid.checks.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "500") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func TestApportionAgreesWithHandingOutOneAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var fast, slow []*slot
		for i := range rapid.IntRange(1, 8).Draw(t, "slots") {
			s := slot{
				member: &member{tieBreak: mix(1, fmt.Sprint(i))},
				weight: rapid.OneOf(rapid.Int64Range(0, 5), rapid.Int64Range(0, unbounded)).Draw(t, "weight"),
				share:  rapid.Int64Range(0, 100).Draw(t, "share"),
				bound:  rapid.OneOf(rapid.Int64Range(0, 200), rapid.Just[int64](unbounded)).Draw(t, "bound"),
			}
			fast, slow = append(fast, new(s)), append(slow, new(s))
		}
		n := rapid.Int64Range(0, 500).Draw(t, "n")
		left := apportion(fast, n)
		for range n {
			left -= 1 - giveOne(slow)
		}
		if left != 0 || !slices.EqualFunc(fast, slow, func(a, b *slot) bool { return a.share == b.share }) {
			t.Fatalf("they differ")
		}
	})
}

// giveOne is Webster's method as it is defined. It returns how many replicas it could give.
func giveOne(slots []*slot) int64 {
	var best *slot
	for _, s := range slots {
		if s.weight == 0 || s.share >= s.bound {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(s.weight*(2*best.share+1), best.weight*(2*s.share+1)), cmp.Compare(best.tieBreak, s.tieBreak)) > 0 {
			best = s
		}
	}
	if best == nil {
		return 0
	}
	best.share++
	return 1
}

func TestTheLargestTotal(t *testing.T) {
	newWorld(t, unbounded, "a", "b").policy("placement: {%s}", weights("a:1 b:2")).want("a:715827882 b:1431655765")
	newWorld(t, unbounded, "a").policy("placement: {%s}", even).want("a:2147483647")
	newWorld(t, unbounded, "a", "b").policy("placement: {%s}", weights("a:1 b:2147483647")).want("a:1 b:2147483646")
}

func TestNoClusterIsFavoured(t *testing.T) {
	for _, placement := range []string{even, dynamic, aggregated, "spreadConstraints: [{maxGroups: 1}]"} {
		w := newWorld(t, 1, "member1", "member2", "member3").policy("placement: {%s}", placement)
		w.freeReplicas(9, 9, 9)
		wins := map[string]int{}
		for i := range 3000 {
			w.Seed = fmt.Sprint("Deployment default/web-", i)
			wins[Place(w.Input).Holders[0].Cluster]++
		}
		if min(wins["member1"], wins["member2"], wins["member3"]) < 900 {
			t.Errorf("%s: %v", placement, wins)
		}
	}
}

var names = []string{"a", "b", "c", "d", "e"}

func drawPolicy(t *rapid.T, w *world, failovers ...string) {
	draw := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	scheduling := draw("scheduling", "replicaScheduling: null", even, weights("a:1 b:2 c:3 e:7"), dynamic, aggregated)
	affinities := []string{
		"clusterAffinity: {}", "clusterAffinity: {clusterNames: [a, b]}", "clusterAffinity: {exclude: [a]}", "clusterAffinity: {clusterNames: [z]}",
		"clusterAffinities: [{affinityName: p, clusterNames: [a, b]}, {affinityName: q, clusterNames: [b, c, d]}]",
	}
	if scheduling != "replicaScheduling: null" {
		affinities = append(affinities, "clusterAffinities: [{affinityName: p, clusterNames: [a], overflowAffinities: [{affinityName: q}]}]")
	}
	spread := draw("spread", "", "", "{maxGroups: 1}", "{minGroups: 2, maxGroups: 3}", "{spreadByField: region, minGroups: 2}, {maxGroups: 2}",
		"{spreadByField: region, maxGroups: 1}, {minGroups: 2}")
	w.policy("placement: {%s, %s, spreadConstraints: [%s]}, failover: {%s}", scheduling, draw("affinity", affinities...), spread, draw("failover", failovers...))
}

func drawWorld(t *rapid.T, failovers ...string) *world {
	w := newWorld(t, rapid.Int32Range(0, 20).Draw(t, "replicas"), names...)
	w.Seed = fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "seed"))
	w.freeReplicas(rapid.SliceOfN(rapid.Int64Range(0, 15), 5, 5).Draw(t, "room")...)
	for i, c := range w.Fleet {
		c.Region = fmt.Sprint(i % 3)
	}
	drawPolicy(t, w, failovers...)
	return w
}

func shares(d Decision) (byCluster map[string]int64, sum int64) {
	byCluster = map[string]int64{}
	for _, target := range d.Placed.Clusters {
		byCluster[target.Name] = count(target.Replicas)
		sum += count(target.Replicas)
	}
	return byCluster, sum
}

func TestScalingUpTakesNothingAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, "")
		was := w.place()
		*w.Replicas += rapid.Int32Range(1, 10).Draw(t, "more")
		now := w.place()
		before, _ := shares(was)
		after, _ := shares(now)
		for name, previousShare := range before {
			// A workload that outgrows its group moves to the next.
			if after[name] < previousShare && now.Placed.AffinityName == was.Placed.AffinityName {
				t.Fatalf("from %s to %s", show(was), show(now))
			}
		}
	})
}

func TestMissingKnowledgeMovesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, "")
		before := show(w.place())
		if before == "" {
			return
		}
		for _, name := range names {
			switch rapid.IntRange(0, 3).Draw(t, "fault") {
			case 1:
				w.silence(name)
			case 2:
				w.presence[name] = muster.PresenceUnknown
			case 3:
				w.cluster(name).Free = nil
			}
		}
		w.pass(24 * time.Hour)
		if after := show(w.place()); after != before {
			t.Fatalf("from %s to %s", before, after)
		}
	})
}

func TestAMoveNeverLowersAvailability(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, "")
		if w.place().Refusal != nil {
			return
		}
		w.converge()
		for range 12 {
			if rapid.IntRange(0, 3).Draw(t, "edit") == 0 {
				drawPolicy(t, w, "")
			}
			was, available := w.Copies, int32(0)
			d := w.place()
			w.Copies = map[string]Copy{}
			for _, h := range d.Holders {
				n := min(was[h.Cluster].Available, *h.Replicas)
				available += n
				if w.runs(h.Cluster, rapid.Int32Range(n, *h.Replicas).Draw(t, "started")); w.Copies[h.Cluster].Available < *h.Replicas {
					w.full(h.Cluster, w.Copies[h.Cluster].Available, 0)
				}
			}
			if available < *w.Replicas {
				t.Fatalf("%s leaves %d available of %v", show(d), available, was)
			}
		}
	})
}

// Whatever happens, each decision is a fixed point (see place), adds up, and leaves the workload somewhere.
func TestAnyHistory(t *testing.T) {
	failovers := []string{"", "cluster: {}", "application: {decisionConditions: {}}", "cluster: {}, application: {purgeMode: Never, decisionConditions: {}}"}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, failovers...)
		switch rapid.IntRange(0, 5).Draw(t, "kind") {
		case 1:
			w.Completions = new(rapid.Int32Range(0, 9).Draw(t, "completions"))
		case 2:
			w.Preference = &workload.Preference{Rebalance: rapid.Bool().Draw(t, "rebalance"), Clusters: map[string]workload.ClusterPreference{
				"*": {Weight: 1}, "a": {Weight: 3, Max: new(int64(4))}, "b": {Min: 2},
			}}
		}
		for range 40 - rapid.IntRange(0, 39).Draw(t, "fewer steps") {
			disturb(t, w, failovers)
			if w.Preference != nil {
				w.policy("").Preference.Total = *w.Replicas
			}
			was := w.last
			d := w.place()
			t.Logf("%s", show(d))
			checkDecision(t, w, was, d)
		}
	})
}

func checkDecision(t *rapid.T, w *world, was, d Decision) {
	_, sum := shares(d)
	if d.Divided && w.Completions == nil && sum != int64(*w.Replicas) && d.Refusal == nil {
		t.Fatalf("%s does not add up to %d", show(d), *w.Replicas)
	}
	completions := int64(d.Placed.RetiredCompletions)
	for _, h := range d.Holders {
		completions += count(h.Completions)
		if w.cluster(h.Cluster).Evacuating {
			t.Fatalf("%s is evacuating", h.Cluster)
		}
	}
	if d.Divided && completions != count(w.Completions) && d.Refusal == nil {
		t.Fatalf("%s does not add up to %d completions", show(d), count(w.Completions))
	}
	if len(d.Holders) == 0 && (d.Refusal == nil || slices.ContainsFunc(was.Holders, func(h Holder) bool { return !w.cluster(h.Cluster).Evacuating })) {
		t.Fatalf("nothing is left of %s; refusal %v", show(was), d.Refusal)
	}
	if !d.RecheckAt.IsZero() && !d.RecheckAt.After(w.Now) {
		t.Fatalf("a recheck in the past")
	}
}

func disturb(t *rapid.T, w *world, failovers []string) {
	c := w.cluster(rapid.SampledFrom(names).Draw(t, "cluster"))
	events := map[string]func(){
		"scale": func() { *w.Replicas = rapid.Int32Range(0, 20).Draw(t, "replicas") },
		"edit":  func() { drawPolicy(t, w, failovers...) },
		"wait": func() {
			w.pass(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, 6 * time.Minute, time.Hour}).Draw(t, "for"))
		},
		"converge": w.converge,
		"silence":  func() { w.silence(c.Name) },
		"recover": func() {
			c.NotReadySince, c.Taints, c.Evacuating, w.presence[c.Name] = time.Time{}, nil, false, muster.Present
		},
		"forget":    func() { w.presence[c.Name] = muster.PresenceUnknown },
		"uninstall": func() { w.presence[c.Name] = muster.NotPresent },
		"unmeasure": func() { c.Free = nil },
		"measure":   func() { w.freeReplicas(rapid.SliceOfN(rapid.Int64Range(0, 15), 5, 5).Draw(t, "room")...) },
		"cordon":    func() { c.Taints = []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoSchedule}} },
		"evict":     func() { c.Taints = []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoExecute}} },
		"evacuate":  func() { c.Evacuating = true },
		"fill": func() {
			w.full(c.Name, rapid.Int32Range(0, 3).Draw(t, "running"), rapid.Int32Range(1, 5).Draw(t, "pending"))
		},
		"break":      func() { w.Copies[c.Name] = Copy{State: muster.Degraded, Since: w.Now} },
		"reschedule": func() { w.RescheduleAt = w.Now },
	}
	events[rapid.SampledFrom(slices.Sorted(maps.Keys(events))).Draw(t, "event")]()
}
