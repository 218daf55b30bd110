//go:build long

package chaos

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// fault is one way to break one thing.
type fault struct {
	name string
	// breaks is what the fault holds while it lasts, so that no other takes it too. Neither end of it can come while needs is held.
	breaks, needs part
	inject, undo  func()
}

// part is the hub's process, or one part of a member.
type part struct{ cluster, what string }

var hubProcessPart = part{"hub", "process"}

// faults lists each fault in each member, and the hub's.
func (w *world) faults() []fault {
	all := []fault{{name: "hub killed", breaks: hubProcessPart, inject: w.engine.kill, undo: w.engine.start}, w.starvation()}
	for _, m := range w.members {
		process := part{m.name, "process"}
		answering := func(name string, mode mode) fault {
			return fault{name: name, breaks: part{m.name, "proxy"}, inject: func() { m.proxy.set(mode) }, undo: func() { m.proxy.set(passing) }}
		}
		all = append(all,
			answering("member cut off", dropping),
			answering("429", throttling),
			answering("500", failing),
			answering("answers lost", losingAnswers),
			answering("garbage", babbling),
			answering("watches expire", expiring),
			answering("watches hang", hanging),
			answering("discovery hangs", hangingDiscovery),
			fault{
				name: "member frozen", breaks: process,
				inject: func() { w.must(w.fleet.Freeze(m.name)) }, undo: func() { w.must(w.fleet.Thaw(m.name)) },
			},
			fault{
				name: "CRD removed", breaks: part{m.name, "CRD"}, needs: process,
				inject: func() { w.removeType(m) }, undo: func() { w.installType(m.Clients) },
			},
			fault{
				name: "credential rotated", breaks: part{m.name, "credential"}, needs: hubProcessPart,
				inject: m.proxy.rotate, undo: func() { w.storeCredential(m) },
			},
		)
	}
	return all
}

// starvation leaves the hub a fifth of the time.
func (w *world) starvation() fault {
	var starved atomic.Bool
	var running sync.WaitGroup
	starve := func() {
		for starved.Load() {
			w.must(w.fleet.Freeze(w.hubName))
			time.Sleep(400 * time.Millisecond)
			w.must(w.fleet.Thaw(w.hubName))
			time.Sleep(100 * time.Millisecond)
		}
	}
	return fault{
		name: "hub starved", breaks: hubProcessPart,
		inject: func() { starved.Store(true); running.Go(starve) }, undo: func() { starved.Store(false); running.Wait() },
	}
}

// injector starts faults without waiting for the earlier ones to end.
type injector struct {
	random *rand.Rand
	active []activeFault

	// overlapping counts the faults that began during another, and mostAtOnce is the greatest number in force together.
	overlapping, mostAtOnce int
}

type activeFault struct {
	fault
	until time.Time
}

func (in *injector) holds(p part) bool {
	return slices.ContainsFunc(in.active, func(f activeFault) bool { return f.breaks == p })
}

// startOne starts the first of the faults that can start now, and returns its index, or -1.
func (in *injector) startOne(waiting []fault) int {
	i := slices.IndexFunc(waiting, func(f fault) bool { return !in.holds(f.breaks) && !in.holds(f.needs) })
	if i < 0 {
		return i
	}
	if len(in.active) > 0 {
		in.overlapping++
	}
	waiting[i].inject()
	// Most are brief, and one in four is long enough to turn a member Unknown.
	share := in.random.Float64()
	lasts := time.Duration(share * share * float64(silenceAfter*3/2))
	in.active = append(in.active, activeFault{waiting[i], time.Now().Add(lasts)})
	in.mostAtOnce = max(in.mostAtOnce, len(in.active))
	return i
}

// undoDue ends the faults whose time is up.
func (in *injector) undoDue() {
	for {
		i := slices.IndexFunc(in.active, func(f activeFault) bool { return time.Now().After(f.until) && !in.holds(f.needs) })
		if i < 0 {
			return
		}
		in.active[i].undo()
		in.active = slices.Delete(in.active, i, i+1)
	}
}
