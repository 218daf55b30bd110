package engine

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"muster.dev/muster/internal/engine/member"
)

// A namespace's first changes are Fresh, and a flood of them is Routine. So one team's backlog holds up no other team's edit.
const (
	freshBurst     = 25
	freshPerSecond = 10
)

// fairness counts creations apart from other changes, so that an edit also overtakes its own namespace's install.
type fairness struct {
	mu     sync.Mutex
	shares map[share]*rate.Limiter
}

type share struct {
	namespace string
	creation  bool
}

func (f *fairness) priority(of share, now time.Time) member.Priority {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.shares == nil {
		f.shares = map[share]*rate.Limiter{}
	}
	if f.shares[of] == nil {
		f.shares[of] = rate.NewLimiter(freshPerSecond, freshBurst)
	}
	// Each change past the limit is charged too, so that a flood gains nothing by lasting.
	if limiter := f.shares[of]; limiter.TokensAt(now) > -freshBurst && limiter.ReserveN(now, 1).DelayFrom(now) == 0 {
		return member.Fresh
	}
	return member.Routine
}

func (f *fairness) forget(namespace string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.shares, share{namespace, true})
	delete(f.shares, share{namespace, false})
}
