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

// longestArrears keeps one workload that cannot be updated from holding up every reader of the others.
const longestArrears = 30 * time.Second

// arrears are the workloads whose binding may be outdated in a way that a reader cannot see: by a change to a policy
// or a member, or by a restart. A change to the object itself shows in the binding's digest.
type arrears struct {
	mu sync.Mutex
	// started is false while the engine reads the hub, and so does not know what is outdated.
	started bool
	owed    map[workload.Key]debt
}

type debt struct{ first, last time.Time }

func (a *arrears) add(key workload.Key, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.owed == nil {
		a.owed = map[workload.Key]debt{}
	}
	d, found := a.owed[key]
	if d.last = now; !found {
		d.first = now
	}
	a.owed[key] = d
}

// settle records that a workload's binding reflects all that was known at that time.
func (a *arrears) settle(key workload.Key, asOf time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if d, found := a.owed[key]; found && d.last.After(asOf) {
		a.owed[key] = debt{asOf, d.last}
	} else {
		delete(a.owed, key)
	}
}

func (a *arrears) start() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.started = true
}

// caughtUp returns the time up to which the bindings reflect every change, and zero before the engine has started.
func (a *arrears) caughtUp(now time.Time) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.started {
		return time.Time{}
	}
	oldest := now
	for _, d := range a.owed {
		if d.first.Before(oldest) {
			oldest = d.first
		}
	}
	return now.Add(-min(now.Sub(oldest), longestArrears))
}

// datedLock tells readers, with each renewal of the lease, how far the engine has caught up.
type datedLock struct {
	*resourcelock.LeaseLock
	arrears *arrears
}

func (l datedLock) date(record resourcelock.LeaderElectionRecord) {
	l.Labels = map[string]string{muster.CaughtUpLabel: strconv.FormatInt(max(l.arrears.caughtUp(record.RenewTime.Time).UnixMilli(), 0), 10)}
}

func (l datedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.date(record)
	return l.LeaseLock.Create(ctx, record)
}

func (l datedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.date(record)
	return l.LeaseLock.Update(ctx, record)
}
