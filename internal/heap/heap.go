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
	// A process that allocates more than this in a second is busy.
	busyRate = 8 << 20
	// It is idle again after this many seconds without that.
	calmSeconds = 3

	// busyRoom is the least garbage that may pile up while it is busy. A small heap would otherwise be collected all the time.
	busyRoom = 200 << 20
	// idlePercent keeps the heap near its live size, which at rest costs a collection every minute or so.
	idlePercent = 15
)

// Pace trades memory for speed while the process is busy, and gives it back when it is idle, until ctx ends.
// It does nothing if the user has set GOGC.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	const tick = 250 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var allocated uint64
	percent, busyAt := 0, time.Now()
	for {
		metrics.Read(samples)
		total, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if float64(total-allocated) > busyRate*tick.Seconds() {
			busyAt = time.Now()
		}
		allocated = total

		wanted := int(max(100, 100*busyRoom/max(live, busyRoom/4))) //nolint:gosec // at most 400
		if time.Since(busyAt) > calmSeconds*time.Second {
			wanted = idlePercent
		}
		if wanted != percent {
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
