//go:build long

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"muster.dev/muster/e2e/harness"
)

var (
	faultCount = flag.Int("faults", 35, "number of faults to inject; 35 is each fault in each member once")
	seed       = flag.Uint64("seed", 1, "seed of the random choices")
	inProcess  = flag.Bool("in-process", false, "run the engine in the test's process, against a plain API server")
)

const (
	// silenceAfter is short, so that faults of a few seconds turn members Unknown.
	silenceAfter = 3 * time.Second
	// The user makes a change at each tick, and a fault starts at one tick in ticksPerFault.
	tick          = 150 * time.Millisecond
	ticksPerFault = 3
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestChaos(t *testing.T) {
	w := newWorld(t, "east", "north", "west")
	u := newUser(w, rand.New(rand.NewPCG(*seed, 1)))
	u.begin()
	u.awaitConvergence()
	goroutines := w.engine.goroutines()

	in, started := &injector{random: rand.New(rand.NewPCG(*seed, 2))}, time.Now()
	tally := map[string]int{}
	var slowest time.Duration
	for injected := 0; injected < *faultCount && !t.Failed(); {
		// A round has each fault once. After it all is healed, and must converge.
		round := w.faults()
		in.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		round = round[:min(len(round), *faultCount-injected)]
		for ticks := 0; len(round)+len(in.active) > 0; ticks++ {
			if !in.holds(hubProcessPart) {
				u.act()
			}
			if ticks%ticksPerFault == 0 {
				if i := in.startOne(round); i >= 0 {
					injected++
					tally[round[i].name]++
					t.Logf("%5.1fs %d: %s (%s)", time.Since(started).Seconds(), injected, round[i].name, round[i].breaks.cluster)
					round = slices.Delete(round, i, i+1)
				}
			}
			time.Sleep(tick)
			in.undoDue()
		}
		slowest = max(slowest, u.awaitConvergence())
	}

	const slack = 60 // connections and requests come and go
	w.eventually(func() error {
		if now := w.engine.goroutines(); now > goroutines+slack {
			return fmt.Errorf("%d goroutines have become %d", goroutines, now)
		}
		return nil
	})
	t.Logf("seed %d: %v in %s; %d began during another, at most %d at once", *seed, tally, time.Since(started).Round(time.Second),
		in.overlapping, in.mostAtOnce)
	t.Logf("%d changes by the user; slowest convergence %s; goroutines %d, then %d", u.changes, slowest.Round(100*time.Millisecond),
		goroutines, w.engine.goroutines())
	w.ledger.report()
}
