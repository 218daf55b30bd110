package placement

import (
	"slices"
	"time"

	"muster.dev/muster/api/muster"
)

// factsWait is the longest that a choice which will last waits for members that have not yet reported.
const factsWait = 5 * time.Second

// assignment is a candidate choice of targets and shares.
type assignment struct {
	group   string
	targets []*slot
	divided bool
	fit     fit
	kept    bool // the targets are the previous ones, for want of better
	refusal *muster.Verdict
}

// fit ranks assignments, worst first.
type fit int

const (
	noFit        fit = iota
	onlyEvicting     // every target is one that the workload should leave
	tight            // some replicas are where they are not expected to run
	sound
)

func (r *run) assign() assignment {
	switch {
	case r.Only != nil && len(r.Only) == 0 && (!r.Unmatched || len(r.Previous.Clusters) == 0):
		return assignment{divided: r.divided}
	case r.divided && r.Preference == nil && r.Completions != nil && r.started():
		return r.continueJob()
	case r.Finished:
		return r.stay(nil)
	case r.awaitsFacts():
		r.next.RescheduleTriggeredAt, r.next.DrainedFrom = r.Previous.RescheduleTriggeredAt, r.Previous.DrainedFrom
		return r.stay(new(muster.Progressing.Because("WaitingForClusters", "waiting for clusters to report their types and free capacity")))
	}
	best := r.bestGroup()
	if best.fit == noFit && r.reschedule {
		r.reschedule = false // the present clusters may still do
		best = r.bestGroup()
	}
	switch {
	case best.fit == noFit:
		return r.stay(r.nothingFits())
	case best.fit == onlyEvicting && r.Preference != nil:
		return r.stay(nil)
	}
	r.next.WaitingSince, best.targets = nil, r.withPassiveCopies(best.targets)
	return best
}

// bestGroup tries the groups in turn. As in Karmada, a workload does not return to an earlier one while its own fits.
func (r *run) bestGroup() (best assignment) {
	first := 0
	if !r.fresh {
		first = max(0, slices.IndexFunc(r.groups, func(g group) bool { return g.name == r.Previous.AffinityName }))
	}
	for i := 0; i < len(r.groups) && best.fit != sound; i++ {
		if p := r.try(r.groups[(first+i)%len(r.groups)]); p.fit > best.fit {
			best = p
		}
	}
	return best
}

// awaitsFacts keeps the first member to answer from winning a choice that would last.
func (r *run) awaitsFacts() bool {
	lasts := r.lasting || len(r.groups) > 1 || r.divided && r.Completions != nil
	if !r.fresh || !lasts || !slices.ContainsFunc(r.members, func(m *member) bool { return m.selected && m.unreported }) {
		return false
	}
	if r.next.WaitingSince = r.Previous.WaitingSince; r.next.WaitingSince == nil {
		r.next.WaitingSince = new(r.stamp())
	}
	return !r.due(r.next.WaitingSince.Add(factsWait))
}

// try places the workload in one group.
func (r *run) try(g group) assignment {
	slots := r.spread(r.slotsIn(g))
	p := assignment{group: g.name, divided: r.divided, fit: sound}
	switch {
	case len(slots) == 0:
		return assignment{}
	case r.divided:
		r.divide(&p, slots)
	case r.everywhere && r.Only == nil && !slices.ContainsFunc(slots, func(s *slot) bool { return s.presence != muster.NotPresent }):
		return assignment{}
	default:
		p.targets = r.withoutReplaced(withoutDrained(slots))
	}
	if p.fit != noFit && !slices.ContainsFunc(p.targets, func(s *slot) bool { return s.eligibility != evicting }) {
		p.fit = onlyEvicting
	}
	return p
}

// withoutReplaced drops a failing cluster only for another that takes its place: else leaving would just hide the fault.
func (r *run) withoutReplaced(slots []*slot) []*slot {
	newcomers := 0
	for _, s := range slots {
		if s.was == nil {
			newcomers++
		}
	}
	return slices.DeleteFunc(slots, func(s *slot) bool {
		replaced := s.eligibility == evicting && !s.needed && newcomers > 0
		if replaced {
			newcomers--
		}
		return replaced
	})
}

// stay keeps the workload where it is, at the size that it now asks for.
func (r *run) stay(refusal *muster.Verdict) assignment {
	p := assignment{group: r.Previous.AffinityName, divided: r.divided, kept: true, refusal: refusal}
	p.targets = r.slotsWhere(func(m *member) bool { return m.was != nil })
	if len(p.targets) > 0 {
		p.divided = r.Previous.Divided && (r.Replicas != nil || r.Preference != nil)
	}
	if p.divided {
		resize(p.targets, r.total)
	}
	if r.fresh {
		r.next.PlacementDigest = "" // so that the fresh placement is still owed
	}
	return p
}
