package decide_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/rollout"
)

var (
	steps = flag.Int("steps", 20_000, "the number of random steps to simulate")
	seed  = flag.Uint64("seed", 1, "the seed of the first simulated world; each further one takes the next")
)

// A world is short, so that the story of a fault is.
const stepsPerWorld, stepsPerRest = 250, 80

// TestSimulation has a user, a lagging engine and unreliable members take turns at random, and the oracle judge what happens.
func TestSimulation(t *testing.T) {
	if len(westLast.Invalid) > 0 {
		t.Fatal(westLast.Invalid)
	}
	counts, faults := map[string]int{}, map[fault]bool{}
	for n := range uint64(max(*steps/stepsPerWorld, 1)) {
		w := newWorld(*seed+n, counts)
		found := w.run()
		if found == "" || faults[found] {
			continue
		}
		t.Errorf("%s\nto see how: -steps %d -seed %d", found, stepsPerWorld, *seed+n)
		if faults[found] = true; *steps <= stepsPerWorld {
			for _, line := range w.trace {
				t.Log(line())
			}
		}
	}
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&table, "\n%9d %s", counts[name], name)
	}
	t.Log(table.String())
}

func newWorld(seed uint64, counts map[string]int) *world {
	w := &world{rand: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0), counts: counts}
	for _, r := range pick(w, casts...) {
		w.apps = append(w.apps, &app{role: r, engine: engineState{revisions: map[string]*rollout.Content{}}})
	}
	return w
}

func (w *world) run() (found fault) {
	defer func() {
		problem := recover()
		if breach, judged := problem.(fault); judged {
			found = breach
		} else if problem != nil {
			panic(problem)
		}
	}()
	for _, a := range w.apps {
		w.create(a)
		if !a.isDependency() || w.oneIn(4) {
			w.editRules(a)
		}
	}
	w.rest()
	for range stepsPerWorld {
		w.step()
		if w.oneIn(stepsPerRest) {
			w.rest()
		}
	}
	w.rest()
	return ""
}

// moves are the random steps, each with its weight.
var moves = []struct {
	weight int
	take   func(w *world, a *app, c int)
}{
	// The user.
	{8, func(w *world, a *app, _ int) { w.create(a) }},
	{5, func(w *world, a *app, _ int) { w.editObject(a) }},
	{3, func(w *world, a *app, _ int) { w.deleteObject(a) }},
	{10, func(w *world, a *app, _ int) {
		if !a.isDependency() || a.rules.exist() || w.oneIn(6) {
			w.editRules(a)
		}
	}},
	{2, func(w *world, a *app, _ int) { w.deleteRules(a) }},
	{2, func(w *world, a *app, _ int) { w.deleteBinding(a) }},
	{5, (*world).prune},
	{8, func(w *world, _ *app, c int) { w.editSite(c) }},
	{3, func(w *world, _ *app, _ int) {
		w.suspended = !w.suspended && w.oneIn(4)
		w.log("suspended: %t", w.suspended)
	}},
	{1, func(w *world, _ *app, _ int) {
		if w.oneIn(8) {
			w.log("delete the namespace")
			w.terminating = true
		}
	}},

	// The members and the hub.
	{2, func(w *world, _ *app, c int) {
		w.guests[c] = w.oneIn(3)
		w.log("a pod of its own in %s: %t", clusterNames[c], w.guests[c])
	}},
	{2, func(w *world, a *app, c int) {
		w.log("someone deletes %s in %s", a.name, clusterNames[c])
		w.deleteInMember(a, c)
	}},
	{10, (*world).start},
	{3, func(w *world, a *app, _ int) { w.collect(a) }},
	{3, func(w *world, _ *app, _ int) {
		w.log("six minutes pass")
		w.now = w.now.Add(6 * time.Minute)
	}},

	// The engine. Each of its caches catches up in its own time.
	{50, func(w *world, a *app, _ int) { w.pass(a, w.oneIn(5)) }},
	{20, (*world).work},
	{20, func(w *world, a *app, _ int) {
		for c := range fleetSize {
			w.work(a, c)
		}
	}},
	{8, func(w *world, a *app, _ int) {
		if a.engine.object != a.object {
			w.log("  the engine sees the object %s", a.name)
		}
		if a.engine.object = a.object; a.federated {
			a.engine.rules = a.rules
		}
	}},
	{8, func(w *world, a *app, _ int) {
		if !a.federated && !reflect.DeepEqual(a.engine.rules, a.rules) {
			w.log("  the engine sees the policy of %s", a.name)
			a.engine.rules = a.rules
		}
	}},
	{8, func(_ *world, a *app, _ int) { a.engine.binding = a.binding }},
	{5, func(w *world, _ *app, _ int) {
		w.log("  the engine sees the clusters")
		w.cachedSites, w.cachedSuspended = w.sites, w.suspended
	}},
	{12, func(w *world, _ *app, _ int) {
		w.log("  the engine sees all")
		w.catchUp()
	}},
	{2, func(w *world, _ *app, _ int) {
		w.log("restart")
		w.restart()
	}},
}

func (w *world) step() {
	w.counts["steps"]++
	w.now = w.now.Add(time.Second)
	total := 0
	for _, move := range moves {
		total += move.weight
	}
	lot := w.rand.IntN(total)
	for _, move := range moves {
		if lot -= move.weight; lot < 0 {
			move.take(w, pick(w, w.apps...), w.rand.IntN(fleetSize))
			return
		}
	}
}

// rest lets the faults end and the engine finish, and has the oracle judge the outcome.
func (w *world) rest() {
	w.log("rest")
	w.counts["rests"]++
	w.suspended = false
	for c := range w.sites {
		w.sites[c].silentSince = time.Time{}
	}
	for _, a := range w.apps {
		if w.terminating {
			w.deleteRules(a)
			w.deleteBinding(a)
			w.deleteObject(a)
		}
	}
	const patience = 60
	for round, quiet := 0, 0; quiet < 3; round++ {
		if round == patience {
			panic(fault("the engine never comes to rest"))
		}
		if quiet++; w.round() {
			quiet = 0
		} else {
			w.now = w.now.Add(11 * time.Minute) // past any grace period
		}
	}
	w.judgeRest()
	w.terminating = false
}

// round gives everything a turn, and reports whether anything was written.
func (w *world) round() bool {
	before := w.writes
	w.catchUp()
	for _, a := range w.apps {
		w.pass(a, false)
		for c := range fleetSize {
			w.work(a, c)
			w.start(a, c)
		}
		w.collect(a)
	}
	return w.writes > before
}

// summary is a decision in one line, such as "east Apply/Target, west Delete/Prune".
func summary(d *decide.Decision) string {
	var actions []string
	for _, action := range d.Actions {
		actions = append(actions, action.Cluster+" "+string(action.Verb)+"/"+action.Reason)
	}
	return strings.Join(actions, ", ")
}

// brief is a binding's spec that is encoded only if it is printed.
type brief work.Spec

func (b brief) String() string {
	uid := b.Resource.UID
	b.Resource, b.Policy, b.Copies, b.Rollout = work.ObjectReference{Deleted: b.Resource.Deleted}, nil, nil, nil
	return string(uid) + strings.NewReplacer(`"apiVersion":"","kind":"","name":""`, "", `"`, "").Replace(string(must(json.Marshal(b))))
}
