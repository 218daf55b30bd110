// Package lag is what the engine says, in its lease, of the changes that it has yet to act on.
package lag

import (
	"maps"
	"slices"

	"muster.dev/muster/internal/core/workload"
)

// mostEntries keeps the lease small.
const mostEntries = 200

// Report is the value of muster.BacklogAnnotation. Its times are Unix milliseconds, by the clock of the lease's renewTime.
type Report struct {
	// Renewed is that renewTime. An engine that knows of no reports renews the lease, and leaves the last one on it.
	Renewed int64 `json:"renewed"`
	// CaughtUp is the time up to which every binding that is not overdue reflects every change.
	CaughtUp int64 `json:"caughtUp"`
	// Stale says why the engine's view of the hub is out of date, if it is.
	Stale string `json:"stale,omitempty"`
	// Overdue has the workloads that the engine is late with, or if they are many their namespaces.
	// Every user may read the lease, so each is known only by a digest.
	Overdue map[string]Entry `json:"overdue,omitempty"`
}

// Entry is how far behind the binding of one workload is.
type Entry struct {
	// CaughtUp is the time up to which it reflects every change.
	CaughtUp int64 `json:"caughtUp"`
	// Failure is one word for why the last try at updating it failed. It is empty for one that only waits its turn.
	Failure string `json:"failure,omitempty"`
}

// SetOverdue lists the overdue workloads as finely as there is room for. With no room at all they hold everyone up.
func (r *Report) SetOverdue(overdue map[workload.Key]Entry) {
	r.Overdue = map[string]Entry{}
	if len(overdue) <= mostEntries {
		for key, entry := range overdue {
			// Two workloads may lay claim to one binding name.
			id := idOf(key.Namespace, key.BindingName())
			if known, found := r.Overdue[id]; !found || entry.CaughtUp < known.CaughtUp {
				r.Overdue[id] = entry
			}
		}
		return
	}
	oldest := map[string]int64{}
	for key, entry := range overdue {
		if known, found := oldest[key.Namespace]; !found || entry.CaughtUp < known {
			oldest[key.Namespace] = entry.CaughtUp
		}
	}
	if len(oldest) > mostEntries {
		r.CaughtUp = min(r.CaughtUp, slices.Min(slices.Collect(maps.Values(oldest))))
		return
	}
	for namespace, caughtUp := range oldest {
		r.Overdue[idOf(namespace, "")] = Entry{CaughtUp: caughtUp}
	}
}

// Of returns how far behind a workload's binding is. A dependency also lags as far as the bindings that it follows.
func (r *Report) Of(key workload.Key, follows ...string) Entry {
	found := Entry{CaughtUp: r.CaughtUp}
	if len(r.Overdue) == 0 {
		return found
	}
	own := key.BindingName()
	for _, name := range append([]string{own, ""}, follows...) {
		if entry, listed := r.Overdue[idOf(key.Namespace, name)]; listed {
			found.CaughtUp = min(found.CaughtUp, entry.CaughtUp)
			if name == own {
				found.Failure = entry.Failure
			}
		}
	}
	return found
}

// idOf stands for a binding, or without a name for a whole namespace.
func idOf(namespace, binding string) string {
	return workload.Hash([]byte(namespace + "/" + binding))[:12]
}
