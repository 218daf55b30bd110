package view

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
)

// Settler is for a watch that is shown as it happens. An object and its binding come and go on separate watches, so for a
// moment a new object seems to be undelivered, and a new binding seems to have lost its object. Such a workload reads
// Pending until the engine has caught up. The zero value is ready for the watch's first snapshot.
type Settler struct {
	// last has each workload of the last snapshot. It is nil before the first.
	last map[workload.Key]doubt
}

type doubt struct {
	// reason is the workload's own.
	reason string
	// until is nil for a workload that can be believed.
	until *checkpoint
}

// Settle returns the snapshot without what is likely to be a passing mismatch.
func (t *Settler) Settle(s *Snapshot) *Snapshot {
	settled, seen := *s, make(map[workload.Key]doubt, len(s.Workloads))
	holds := false
	settled.Workloads = mapped(s.Workloads, func(w Workload) Workload {
		key := workload.Key{GroupKind: schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind(), Namespace: w.Namespace, Name: w.Name}
		before, known := t.last[key]
		now := doubt{reason: w.Reason}
		isUndelivered := w.Reason == ReasonNoPolicy && w.binding == "" || w.isUndelivered()
		switch {
		case t.last == nil || s.progress == nil:
		case known && before.reason == w.Reason:
			now.until = before.until
		case isUndelivered, w.Reason == ReasonRemoving && !known:
			now.until = &checkpoint{}
		}
		if now.until != nil && now.until.reached(*s.progress) {
			now.until = nil
		}
		if seen[key] = now; now.until != nil {
			holds = true
			return w.pending("the object")
		}
		return w
	})
	t.last = seen
	if holds && s.Applications != nil {
		settled.sumUpApplications(Workloads | Applications)
	}
	return &settled
}
