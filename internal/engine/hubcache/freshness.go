package hubcache

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/kube/mirror"
)

const (
	// Heartbeat is how often the hub must prove each watch alive. One that hangs is given up after half as long again.
	Heartbeat = 16 * time.Second
	// confirmLimit is how long Confirm may go without success before the cache counts as stale.
	confirmLimit = 20 * time.Second
)

// watched is a mirror of any type.
type watched interface {
	Resource() schema.GroupResource
	Health() mirror.Health
	Confirm(context.Context) (version string, err error)
}

// freshness is how far the cache is known to be current. The hub's lock guards it.
type freshness struct {
	// asOf is a time before which every change has been passed on.
	asOf time.Time
	// versions are those of the hub's store at that time. Each watch asked for itself.
	versions Revisions
	// tryingSince is when Confirm began its first try since the last success, and failure is how the last one ended.
	tryingSince time.Time
	failure     error
}

// Revisions is a run of the hub's resource versions, both ends included. The zero value holds none.
type Revisions struct{ First, Last uint64 }

// ParseRevision returns zero for a resource version that is no number.
func ParseRevision(resourceVersion string) uint64 {
	revision, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return 0
	}
	return revision
}

func (r Revisions) contains(other Revisions) bool {
	return r.First != 0 && r.First <= other.First && other.Last <= r.Last
}

// running returns the watches that have read their objects once. Of the others, Get and List say that nothing is known.
func (h *Hub) running() []watched {
	h.mu.RLock()
	defer h.mu.RUnlock()
	all := slices.Clone(h.followed)
	for _, w := range h.watches {
		if w.objects != nil && w.objects.Synced() {
			all = append(all, w.objects)
		}
	}
	return all
}

// Stale returns nil while every watch of the hub is known to be current, and otherwise says which is not. It sends no request.
func (h *Hub) Stale() error {
	for _, w := range h.running() {
		// The list that follows a hang is current only for a moment, if the next watch hangs too.
		if health := w.Health(); health.Err != nil || health.Hung {
			return errStale(w, cmp.Or(health.Err, mirror.ErrHung))
		}
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	if since := h.fresh.tryingSince; !since.IsZero() && time.Since(since) > confirmLimit {
		return cmp.Or(h.fresh.failure, errUnconfirmed)
	}
	return nil
}

var errUnconfirmed = fmt.Errorf("the engine's view of the hub is out of date: its watches are more than %s behind", confirmLimit)

func errStale(w watched, cause error) error {
	return fmt.Errorf("the engine's view of the hub's %s is out of date: %w", w.Resource(), cause)
}

// CurrentAsOf returns a time before which every change on the hub has been passed on to the callbacks.
// Only Confirm advances it.
func (h *Hub) CurrentAsOf() time.Time {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.fresh.asOf
}

// Confirm has every watch prove that it is current. Only one call may run at a time.
//
// own are the versions that the caller's latest writes were given, if they follow one another and concern no watch.
// The last was sent at the given time. If they reach back to the last proof, nothing else has been written since,
// and that proof still stands. So a hub at rest is asked nothing.
func (h *Hub) Confirm(ctx context.Context, own Revisions, sent time.Time) {
	watches, started := h.running(), time.Now()
	healthy := h.Stale() == nil
	h.mu.Lock()
	atRest := healthy && h.fresh.tryingSince.IsZero() && own.contains(h.fresh.versions)
	if atRest && sent.After(h.fresh.asOf) {
		h.fresh.asOf = sent
	}
	if !atRest && h.fresh.tryingSince.IsZero() {
		h.fresh.tryingSince = started
	}
	h.mu.Unlock()
	if atRest {
		return
	}

	versions, err := confirmAll(ctx, watches)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fresh.failure = err; err != nil {
		slog.Debug("cannot confirm that the watches of the hub are current", "error", err)
		return
	}
	h.fresh = freshness{asOf: started, versions: versions}
}

func confirmAll(ctx context.Context, watches []watched) (Revisions, error) {
	versions, errs := make([]uint64, len(watches)), make([]error, len(watches))
	var confirming sync.WaitGroup
	for i, w := range watches {
		confirming.Go(func() {
			version, err := w.Confirm(ctx)
			if versions[i] = ParseRevision(version); err != nil {
				errs[i] = errStale(w, err)
			}
		})
	}
	confirming.Wait()
	return Revisions{First: slices.Min(versions), Last: slices.Max(versions)}, cmp.Or(errs...)
}
