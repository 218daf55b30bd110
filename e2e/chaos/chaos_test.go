// Package chaos tests the contracts while everything fails. docs/reliability.md describes the method.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"muster.dev/muster/e2e/harness"
)

var (
	faultCount = flag.Int("faults", 16, "number of faults to inject")
	seed       = flag.Uint64("seed", 1, "seed of the random choices")
	inProcess  = flag.Bool("in-process", false, "run the engine in the test's process, against a plain API server")
)

const (
	// silenceAfter is short, so that faults of a few seconds turn members Unknown.
	silenceAfter = 3 * time.Second
	// After this many faults all is healed, and must converge.
	faultsPerRound = 16
	editsPerFault  = 6
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestChaos(t *testing.T) {
	w := newWorld(t)
	u := newUser(w, rand.New(rand.NewPCG(*seed, 1)))
	u.begin()
	u.awaitConvergence()
	goroutines := w.engine.goroutines()

	random, started := rand.New(rand.NewPCG(*seed, 2)), time.Now()
	faults, tally := w.faults(), map[string]int{}
	var order []int
	var slowest time.Duration
	for n := 1; n <= *faultCount && !t.Failed(); n++ {
		// Each kind of fault comes once before any comes again.
		if len(order) == 0 {
			order = random.Perm(len(faults))
		}
		f, victim := faults[order[0]], w.members[random.IntN(len(w.members))]
		order = order[1:]
		t.Logf("%5.1fs %d: %s (%s)", time.Since(started).Seconds(), n, f.name, victim.name)
		tally[f.name]++

		u.act()
		undo := f.inject(victim)
		lasts := time.Duration(random.Int64N(int64(silenceAfter * 3 / 2)))
		for range editsPerFault {
			if !f.stopsHub {
				u.act()
			}
			time.Sleep(lasts / editsPerFault)
		}
		undo()

		if n%faultsPerRound == 0 || n == *faultCount {
			slowest = max(slowest, u.awaitConvergence())
		}
	}

	const slack = 60 // connections and requests come and go
	w.eventually(func() error {
		if now := w.engine.goroutines(); now > goroutines+slack {
			return fmt.Errorf("%d goroutines have become %d", goroutines, now)
		}
		return nil
	})
	t.Logf("seed %d: %v in %s; %d changes by the user; %d deletions and %d Healthy readings checked; slowest convergence %s; goroutines %d, then %d",
		*seed, tally, time.Since(started).Round(time.Second), u.changes, w.ledger.deletions, w.ledger.readings,
		slowest.Round(100*time.Millisecond), goroutines, w.engine.goroutines())
	if w.ledger.deletions == 0 || w.ledger.readings == 0 {
		t.Error("nothing was deleted, or nothing read Healthy, so the checks proved nothing")
	}
}

type fault struct {
	name     string
	stopsHub bool
	inject   func(victim *member) (undo func())
}

func (w *world) faults() []fault {
	answering := func(mode mode) func(*member) func() {
		return func(m *member) func() {
			m.proxy.set(mode)
			return func() { m.proxy.set(passing) }
		}
	}
	return []fault{
		{name: "hub killed", stopsHub: true, inject: func(*member) func() {
			w.engine.kill()
			return w.engine.start
		}},
		{name: "member frozen", inject: func(m *member) func() {
			w.must(w.fleet.Freeze(m.name))
			return func() { w.must(w.fleet.Thaw(m.name)) }
		}},
		{name: "member cut off", inject: answering(dropping)},
		{name: "429", inject: answering(throttling)},
		{name: "500", inject: answering(failing)},
		{name: "answers lost", inject: answering(losingAnswers)},
		{name: "garbage", inject: answering(babbling)},
		{name: "watches expire", inject: answering(expiring)},
		{name: "watches hang", inject: answering(hanging)},
		{name: "CRD removed", inject: func(m *member) func() {
			w.removeType(m)
			return func() { w.installType(m.Clients) }
		}},
		{name: "credential rotated", inject: func(m *member) func() {
			m.proxy.rotate()
			return func() { w.storeCredential(m) }
		}},
	}
}
