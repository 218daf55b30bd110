package placement

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// noteDrains records the members that the workload is drained from. One that it no longer is calls for a fresh placement.
func (r *run) noteDrains() {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.DrainFrom))) {
		if r.find(name) != nil {
			r.next.DrainedFrom = append(r.next.DrainedFrom, name)
		}
	}
	r.reschedule = r.reschedule || slices.ContainsFunc(r.Previous.DrainedFrom, func(name string) bool {
		return r.find(name) != nil && !slices.Contains(r.DrainFrom, name)
	})
}

// restoreCalledOff gives a member back what it still runs of a drain that has been called off.
func (r *run) restoreCalledOff() {
	for _, m := range r.members {
		if m.task == nil || m.task.Reason != work.ReasonDrained || slices.Contains(r.DrainFrom, m.Name) {
			continue
		}
		restored := &work.TargetCluster{Name: m.Name}
		if m.task.Replicas != nil {
			restored.Replicas = new(int32(m.previousShare() + count(m.task.Replicas)))
		}
		m.was, m.task = restored, nil
	}
}

func (r *run) assessCordon(m *member) {
	if r.Passive && r.everywhere {
		return
	}
	if m.Cordoned {
		m.cordon(isCordoned)
	}
	if slices.Contains(r.DrainFrom, m.Name) {
		m.fail(work.ReasonDrained, wasDrained)
	}
}

func (m *member) drained() bool { return m.eviction == work.ReasonDrained }

// withoutDrained drops the drained clusters of a duplicated workload, unless it needs them or has no other.
func withoutDrained(slots []*slot) []*slot {
	if !slices.ContainsFunc(slots, func(s *slot) bool { return s.eligibility < evicting && s.presence != muster.NotPresent }) {
		return slots
	}
	return slices.DeleteFunc(slots, func(s *slot) bool { return s.drained() && !s.needed })
}

// withPassiveCopies keeps a passive object in a drained cluster too, where what has not moved may need it.
func (r *run) withPassiveCopies(targets []*slot) []*slot {
	if !r.Passive {
		return targets
	}
	return append(targets, r.slotsWhere(func(m *member) bool {
		return m.drained() && m.was != nil && !slices.ContainsFunc(targets, func(s *slot) bool { return s.member == m })
	})...)
}
