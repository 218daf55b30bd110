// Package heap paces Go's garbage collector for a server that works in bursts and idles in between.
package heap

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	tick = 250 * time.Millisecond
	// A process that allocates more than this in a tick is busy.
	busyBytes = 4 << 20

	// After calmTime without work the heap is kept near its live size, which costs a collection every minute or so.
	calmTime    = 3 * time.Second
	idlePercent = 10
	// What brief work allocates, a start included, mostly stays. Collecting often keeps it from being strewn over
	// pages of garbage, which could then never be given back.
	briefTime    = 4 * time.Second
	briefPercent = 60
	// Long work may pile up this much garbage, or a small heap would be collected all the time; a large one gets longPercent.
	longRoom    = 120 << 20
	longPercent = 35
)

// Pace trades memory for speed while the process is busy, and gives it back when it is idle, until ctx ends.
// It does nothing if the user has set GOGC.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var allocated uint64
	percent, busySince, busyAt := 0, time.Now(), time.Now()
	for {
		metrics.Read(samples)
		total, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if total-allocated > busyBytes {
			if time.Since(busyAt) > 2*tick {
				busySince = time.Now()
			}
			busyAt = time.Now()
		}
		allocated = total

		if wanted := percentFor(live, busyAt.Sub(busySince), time.Since(busyAt)); wanted != percent {
			percent = wanted
			if debug.SetGCPercent(percent); percent == idlePercent {
				debug.FreeOSMemory()
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func percentFor(live uint64, worked, rested time.Duration) int {
	switch {
	case rested > calmTime:
		return idlePercent
	case worked < briefTime:
		return briefPercent
	}
	return max(longPercent, int(100*longRoom/max(live, longRoom/2)))
}
