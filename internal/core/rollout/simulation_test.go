package rollout

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
)

// A cluster's stage goes by its initial. The last matches no stage.
const (
	simulatedStages = `stages: [
		{name: canary, clusters: {clusterNames: [a1, a2]}, soak: 6s},
		{name: wide, clusters: {clusterNames: [b1, b2, b3, b4]}, soak: 3s, maxConcurrent: 2, approval: Manual}],
		failureTolerance: 4s, progressDeadline: 40s, onFailure: `
	simulatedAtOnce = 2
)

var (
	simulatedSoaks    = [3]time.Duration{6 * time.Second, 3 * time.Second, 0}
	simulatedClusters = []string{"a1", "a2", "b1", "b2", "b3", "b4", "c1"}
)

func stageByName(cluster string) int { return int(cluster[0] - 'a') }

// referee keeps its own account of the evidence, from the members' side, and fails the test at a gate or a write that it does not justify.
type referee struct {
	*world
	// wanted is the version that the user asks for, and judged the one that the rest is about.
	wanted, judged      string
	good, let, received sets.Set[string]
	approved            bool
	soaked              [3]time.Duration
	passed, well        [3]bool
	lookedAt            time.Time
	seen                map[string]int
}

func (r *referee) targets(stage int) (sites []*site) {
	for _, target := range r.binding.Spec.Clusters {
		if stageByName(target.Name) == stage {
			sites = append(sites, r.sites[target.Name])
		}
	}
	return sites
}

func (r *referee) isWell(s *site) bool {
	return !s.silent && s.state == muster.Healthy && version(s.holds) == r.judged
}

func (r *referee) look() {
	for stage := range r.soaked {
		well := !slices.ContainsFunc(r.targets(stage), func(s *site) bool { return !r.isWell(s) })
		if well && r.well[stage] {
			r.soaked[stage] += r.now.Sub(r.lookedAt)
		}
		r.well[stage], r.passed[stage] = well, r.passed[stage] || well && r.soaked[stage] >= simulatedSoaks[stage]
	}
	r.lookedAt = r.now
}

func (r *referee) demandPassed(stages int, what string) {
	for stage := range stages {
		for _, s := range r.targets(stage) {
			if !r.isWell(s) || !r.passed[stage] {
				r.t.Fatalf("%s %s, while %s holds %s (%s, silent %t) and its stage has soaked for %s", what, r.judged, s.Name, version(s.holds), s.state, s.silent, r.soaked[stage])
			}
		}
	}
}

func (r *referee) judgeRecord(next *work.Rollout) {
	before := r.rollout()
	if before == nil || next.Number != before.Number || before.Phase == work.RolloutRolledBack && next.Phase == work.RolloutProgressing {
		r.judged, r.let, r.approved, r.soaked, r.passed, r.well = r.wanted, sets.New[string](), false, [3]time.Duration{}, [3]bool{}, [3]bool{}
	}
	r.approved = r.approved || r.binding.Annotations[muster.ApproveAnnotation] == fmt.Sprintf("%d/wide", next.Number)
	for stage := range r.soaked {
		if slices.ContainsFunc(r.targets(stage), func(s *site) bool { return !s.silent && !r.isWell(s) }) && next.Phase == work.RolloutProgressing {
			r.soaked[stage] = 0
		}
	}
	let := sets.New[string]()
	for _, u := range next.Updated {
		if let.Insert(u.Name); !r.let.Has(u.Name) {
			r.judgeGate(u.Name, next)
		}
	}
	r.let = let
	if before == nil || next.Phase != before.Phase {
		r.seen[string(next.Phase)]++
		if next.Phase == work.RolloutComplete {
			r.demandPassed(len(r.soaked), "called good:")
			r.good.Insert(r.judged)
		}
	}
}

func (r *referee) judgeGate(cluster string, next *work.Rollout) {
	stage := stageByName(cluster)
	r.seen[fmt.Sprint("gate in stage ", stage)]++
	r.demandPassed(stage, "opened "+cluster+" to")
	if next.Paused || next.Phase != work.RolloutProgressing || stage == 1 && !r.approved {
		r.t.Fatalf("opened %s, with approval %t, in %+v", cluster, r.approved, next)
	}
	onTheirWay := 0
	for _, s := range r.targets(stage) {
		// One that comes back with the version is sent nothing new.
		returns := !r.let.Has(s.Name) && len(r.good) == 0 && r.received.Has(s.Name+" "+r.judged)
		if _, updated := findUpdated(next, s.Name); updated && !returns && !r.isWell(s) {
			onTheirWay++
		}
	}
	if stage == 1 && onTheirWay > simulatedAtOnce {
		r.t.Fatalf("%d clusters are on their way at once in %+v", onTheirWay, next)
	}
}

func (r *referee) judgeWrite(s *site, manifest *delivery.Manifest) {
	v := version(manifest)
	// With no good revision to go back to, a cluster that has been through the gate is kept on what it got.
	kept := len(r.good) == 0 && r.received.Has(s.Name+" "+v)
	if r.received.Insert(s.Name + " " + v); !kept && !r.good.Has(v) && (v != r.judged || !r.let.Has(s.Name)) {
		r.t.Fatalf("%s receives %s, which is not good, through a shut gate: %+v", s.Name, v, r.rollout())
	}
	if slices.Contains(r.targets(stageByName(s.Name)), s) && int(*manifest.Replicas) != r.replicas {
		r.t.Fatalf("%s receives %d replicas, not %d", s.Name, *manifest.Replicas, r.replicas)
	}
}

// edit asks for a version that there has never been, by the template or by an override.
func (r *referee) edit(quality string, byOverride bool) {
	r.seen["edit"]++
	mark := fmt.Sprint(quality, r.seen["edit"])
	if r.image, r.overrides, r.wanted = mark, nil, mark; byOverride {
		r.image, r.overrides, r.wanted = "v", []workload.Override{flavour(mark, nil)}, "v"+mark
	}
}

// try makes a request if the rollout allows it.
func (r *referee) try(request func(*work.Rollout) (Request, error)) {
	if r.rollout() != nil {
		if made, err := request(r.rollout()); err == nil {
			r.ask(made, nil)
		}
	}
}

func approveNext(r *work.Rollout) (Request, error) { return Approve(r, "") }

func (r *referee) happen(random *rand.Rand) {
	s := r.sites[r.names()[random.IntN(len(r.sites))]]
	switch n := random.IntN(1000); {
	case n < 8:
		r.edit([]string{"v", "v", "v", "bad", "slow"}[random.IntN(5)], n%2 == 0)
	case n < 14:
		r.replicas = 1 + random.IntN(9)
	case n < 22:
		names := slices.DeleteFunc(slices.Clone(simulatedClusters), func(string) bool { return random.IntN(4) == 0 })
		r.placement.ClusterAffinity = &policy.ClusterAffinity{ClusterNames: append(names, s.Name)}
	case n < 26:
		r.join(simulatedClusters[random.IntN(len(simulatedClusters))]) // anew, or having lost its copy
	case n < 36:
		s.silent = true
	case n < 46:
		s.state = []muster.State{muster.Progressing, muster.Degraded}[n%2]
	case n < 66:
		r.restart(time.Duration(random.IntN(60)) * time.Second)
		r.well = [3]bool{}
	case n < 69:
		r.ask(Pause(), nil)
	case n < 71:
		r.try(func(rollout *work.Rollout) (Request, error) { return Undo(rollout, 0) })
	case n < 100:
		r.try(Resume)
	case n < 150:
		r.try(approveNext)
	case n < 700:
		s.silent = s.silent && n%3 > 0
		s.report()
	default:
		r.now = r.now.Add(time.Duration(random.IntN(2000)) * time.Millisecond)
	}
}

var seeds = flag.Uint("seeds", 16, "how many runs of the simulation to make")

// runs is -seeds, or one under -short.
func runs() uint64 {
	if testing.Short() {
		return 1
	}
	return uint64(*seeds)
}

func TestNoClusterReceivesARevisionBeforeItsGateOpens(t *testing.T) {
	seen := map[string]int{}
	for seed := range runs() {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := newWorld(t, simulatedStages+[]string{"Halt", "Rollback"}[seed%2], "a1", "b1", "b2", "b3", "c1")
			r := &referee{world: w, wanted: w.image, good: sets.New[string](), received: sets.New[string](), seen: seen}
			w.onRecord, w.onWrite, w.onLook, w.refuses = r.judgeRecord, r.judgeWrite, r.look, func() bool { return random.IntN(10) == 0 }
			for range 800 {
				if r.happen(random); random.IntN(4) > 0 {
					w.pass()
				}
			}
			r.demandRecovery()
		})
	}
	for _, event := range []string{"Complete", "Halted", "RolledBack", "gate in stage 0", "gate in stage 1", "gate in stage 2"} {
		if seen[event] < 10 && !testing.Short() {
			t.Errorf("the runs met %q only %d times", event, seen[event])
		}
	}
	t.Log(seen)
}

// demandRecovery checks that whatever went before, a good version reaches every target, and all then comes to rest.
func (r *referee) demandRecovery() {
	r.refuses = nil
	for _, s := range r.sites {
		s.silent = false
	}
	r.edit("v", false)
	r.run(1)
	r.try(Resume)
	for range 40 {
		r.run(1)
		r.try(approveNext)
	}
	records := r.records
	r.restart(time.Hour)
	r.run(5)
	if final := r.rollout(); final.Phase != work.RolloutComplete || r.binding.Status.State != muster.Healthy || r.records != records || len(final.History) > historyLimit {
		r.t.Fatalf("%s, after %d writes at rest: %+v", r.binding.Status.State, r.records-records, final)
	}
}
