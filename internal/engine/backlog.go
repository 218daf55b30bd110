package engine

import (
	"sync"
	"time"

	"muster.dev/muster/internal/core/lag"
	"muster.dev/muster/internal/core/workload"
)

// stuckAfter is how long the passes of a workload must have failed before readers hear of it.
const stuckAfter = 2 * time.Second

// backlog holds the workloads whose binding may be outdated: each that has been woken, until a pass has written what it found.
type backlog struct {
	mu sync.Mutex
	// heard is a time before which every change on the hub has been added. A change that is added now may be as old as that.
	heard time.Time
	// started is false while the engine reads the hub, and so does not know what is outdated.
	started bool
	// waiting has the time up to which each binding reflects every change. A pass moves its workload to running.
	waiting, running map[workload.Key]time.Time
	failing          map[workload.Key]failure
}

// failure is how the passes of a workload have ended since the last that succeeded.
type failure struct {
	// reason is one word.
	reason string
	since  time.Time
	stuck  bool
	// readsHealthy is true when the stored binding does.
	readsHealthy bool
}

func newBacklog() *backlog {
	return &backlog{waiting: map[workload.Key]time.Time{}, running: map[workload.Key]time.Time{}, failing: map[workload.Key]failure{}}
}

func (b *backlog) add(key workload.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lower(key, b.heard)
}

// addFor adds the workloads that a running pass wakes. They lag as far as its own does.
func (b *backlog) addFor(cause workload.Key, keys ...workload.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if upTo, found := b.running[cause]; found {
		for _, key := range keys {
			b.lower(key, upTo)
		}
	}
}

// lower records that a binding is good only up to some time. The caller holds the lock.
func (b *backlog) lower(key workload.Key, upTo time.Time) {
	if known, found := b.waiting[key]; !found || upTo.Before(known) {
		b.waiting[key] = upTo
	}
}

// begin comes before a pass reads any fact, so that a change which it misses stays in the backlog.
func (b *backlog) begin(key workload.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lower(key, b.heard)
	b.running[key] = b.waiting[key]
	delete(b.waiting, key)
}

// end comes after a pass, which says whether it has left the binding up to date.
func (b *backlog) end(key workload.Key, upToDate bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if upToDate {
		delete(b.failing, key)
	} else {
		b.lower(key, b.running[key])
	}
	delete(b.running, key)
}

// fail notes why a pass could not update a binding. It reports true when that makes the workload stuck.
func (b *backlog) fail(key workload.Key, reason string, readsHealthy bool, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	before, found := b.failing[key]
	if !found {
		before.since = now
	}
	stuck := now.Sub(before.since) >= stuckAfter
	b.failing[key] = failure{reason: reason, since: before.since, stuck: stuck, readsHealthy: readsHealthy}
	return stuck && !before.stuck
}

// heardUpTo says that every change on the hub before some time has been added.
func (b *backlog) heardUpTo(at time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.started, b.heard = true, at
}

// report returns how far the engine has caught up: in detail, and as one time for the readers that know only the label.
// A stuck binding holds those readers up only if they would take it for good news.
func (b *backlog) report() (report lag.Report, caughtUp int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.started {
		return report, 0
	}
	report.CaughtUp = b.heard.UnixMilli()
	caughtUp = report.CaughtUp
	overdue := map[workload.Key]lag.Entry{}
	for _, pending := range []map[workload.Key]time.Time{b.waiting, b.running} {
		for key, upTo := range pending {
			entry, failure := lag.Entry{CaughtUp: max(upTo.UnixMilli(), 0)}, b.failing[key]
			if failure.stuck {
				entry.Failure = failure.reason
			}
			if !failure.stuck || failure.readsHealthy {
				caughtUp = min(caughtUp, entry.CaughtUp)
			}
			if known, listed := overdue[key]; entry.CaughtUp < report.CaughtUp && (!listed || entry.CaughtUp < known.CaughtUp) {
				overdue[key] = entry
			}
		}
	}
	report.SetOverdue(overdue)
	return report, caughtUp
}
