package engine

import (
	"context"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// longestLag keeps one workload that cannot be updated from holding up every reader of the others.
const longestLag = 30 * time.Second

// backlog holds the workloads whose binding may be outdated in a way that a reader cannot see: by a change to a policy
// or a member, or by a restart. A change to the object itself shows in the binding's digest.
type backlog struct {
	mu sync.Mutex
	// started is false while the engine reads the hub, and so does not know what is outdated.
	started bool
	pending map[workload.Key]pendingChange
}

type pendingChange struct{ first, last time.Time }

func (a *backlog) add(key workload.Key, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending == nil {
		a.pending = map[workload.Key]pendingChange{}
	}
	d, found := a.pending[key]
	if d.last = now; !found {
		d.first = now
	}
	a.pending[key] = d
}

// settle records that a workload's binding reflects all that was known at that time.
func (a *backlog) settle(key workload.Key, asOf time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if d, found := a.pending[key]; found && d.last.After(asOf) {
		a.pending[key] = pendingChange{asOf, d.last}
	} else {
		delete(a.pending, key)
	}
}

func (a *backlog) start() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.started = true
}

// caughtUp returns the time up to which the bindings reflect every change, and zero before the engine has started.
func (a *backlog) caughtUp(now time.Time) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.started {
		return time.Time{}
	}
	oldest := now
	for _, d := range a.pending {
		if d.first.Before(oldest) {
			oldest = d.first
		}
	}
	return now.Add(-min(now.Sub(oldest), longestLag))
}

// datedLock tells readers, with each renewal of the lease, how far the engine has caught up.
type datedLock struct {
	*resourcelock.LeaseLock
	backlog *backlog
}

func (l datedLock) date(record resourcelock.LeaderElectionRecord) {
	l.Labels = map[string]string{muster.CaughtUpLabel: strconv.FormatInt(max(l.backlog.caughtUp(record.RenewTime.Time).UnixMilli(), 0), 10)}
}

func (l datedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.date(record)
	return l.LeaseLock.Create(ctx, record)
}

func (l datedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.date(record)
	return l.LeaseLock.Update(ctx, record)
}
