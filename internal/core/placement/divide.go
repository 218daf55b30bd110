package placement

import (
	"cmp"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
)

func (r *run) staticWeights() []policy.StaticWeight {
	if r.divided || r.single {
		return r.Placement.ReplicaScheduling.StaticWeights()
	}
	return nil
}

// weigh gives each member its static weight.
func (r *run) weigh() {
	list := r.staticWeights()
	for i := range list {
		r.eachMatch(&list[i].TargetCluster, func(m *member) { m.weight = max(m.weight, min(list[i].Weight, unbounded)) })
	}
	for _, m := range r.members {
		switch {
		case r.Preference != nil:
			m.weight = min(max(r.Preference.For(m.Name).Weight, 0), unbounded)
		case len(list) == 0:
			m.weight = 1
		}
	}
}

func (r *run) aggregates() bool {
	s := r.Placement.ReplicaScheduling
	return s != nil && s.ReplicaDivisionPreference == policy.Aggregated
}

func (r *run) weighsCapacity() bool {
	s := r.Placement.ReplicaScheduling
	return r.aggregates() || s != nil && s.WeightPreference != nil && s.WeightPreference.DynamicWeight != ""
}

// divide shares the replicas out among the slots, and makes those that get any the plan's targets.
func (r *run) divide(p *assignment, slots []*slot) {
	if r.Preference != nil {
		r.divideByPreference(p, slots)
		return
	}
	total := r.total
	if r.Completions != nil {
		// Each cluster that takes part needs a completion to work on and a pod to do it.
		total = max(min(total, count(r.Completions)), 1)
	}
	if r.weighsCapacity() {
		for _, s := range slots {
			s.weight = max(r.capacity(s), 1)
		}
	}
	d := division{tiers: tiersOf(slots), left: total, packs: r.aggregates()}
	d.raise(func(s *slot) int64 { return oneIf(s.needed) })
	d.raise(r.keeps)
	d.raise(r.capacity)
	if d.left > 0 {
		switch {
		case !slices.ContainsFunc(slots, func(s *slot) bool { return s.was != nil }):
			explain(slots, tooLittleCapacity)
			p.fit = noFit
			return
		case !slices.ContainsFunc(slots, func(s *slot) bool { return s.eligibility == cordoned }):
			p.fit = tight // not beside a held member, whose silence must move nothing
		}
	}
	// Replicas that fit nowhere wait where they are, or where an autoscaler may add nodes for them.
	d.packs = false
	d.raise(func(s *slot) int64 { return s.previousShare() })
	d.raise(func(s *slot) int64 { return unbounded * oneIf(s.eligibility == schedulable) })
	d.raise(func(s *slot) int64 { return unbounded * oneIf(s.Ready()) })
	d.raise(func(*slot) int64 { return unbounded })

	explain(slots, zeroShare)
	p.targets = holders(slots, total)
	if r.Completions != nil {
		r.divideJob(p.targets)
	}
}

// holders picks the slots with a share. A workload that is scaled to zero keeps its copies.
func holders(slots []*slot, total int64) []*slot {
	if total > 0 {
		return slices.DeleteFunc(slots, func(s *slot) bool { return s.share == 0 })
	}
	if slices.ContainsFunc(slots, func(s *slot) bool { return s.was != nil }) {
		return slices.DeleteFunc(slots, func(s *slot) bool { return s.was == nil })
	}
	return slots
}

// capacity is the most that a slot can be expected to run.
func (r *run) capacity(s *slot) int64 {
	most := int64(unbounded)
	switch {
	case s.eligibility == evicting:
		return 0
	case s.eligibility == cordoned:
		most = s.previousShare()
	case r.byCapacity:
		// Only ready replicas are sure to be in the member's own count, so only they add to its room.
		most = max(s.freeReplicas+int64(s.copy.Ready), s.previousShare()-int64(s.copy.Unschedulable)*oneIf(r.fresh))
	}
	if s.limit != nil {
		most = min(most, int64(s.limit.Replicas))
	}
	return min(most, unbounded)
}

// keeps is what a slot has first claim to.
func (r *run) keeps(s *slot) int64 {
	if r.lasting && (!r.fresh || s.eligibility == cordoned) {
		return min(s.previousShare(), r.capacity(s))
	}
	return 0
}

func (r *run) divideByPreference(p *assignment, slots []*slot) {
	most := func(s *slot) int64 {
		if limit := r.Preference.For(s.Name).Max; limit != nil {
			return min(max(*limit, 0), unbounded)
		}
		return unbounded
	}
	var minimums int64
	for _, s := range slots {
		if s.eligibility != evicting {
			minimums += min(max(r.Preference.For(s.Name).Min, 0), most(s))
		}
		s.weight = max(s.weight, 1) // a cluster without weight still gets its minimum and keeps what it runs
	}
	d := division{tiers: tiersOf(slots), left: r.total}
	d.raise(func(s *slot) int64 { return min(r.Preference.For(s.Name).Min, most(s), r.capacity(s)) })
	d.raise(func(s *slot) int64 { return min(r.running(s), most(s), r.capacity(s)) })
	d.raise(func(s *slot) int64 { return min(most(s), r.capacity(s)) * oneIf(s.member.weight > 0) })
	// Replicas that fit nowhere wait in a full member, but not in one that is not ready.
	waits := func(s *slot) int64 {
		if s.drained() && s.Ready() {
			return min(s.previousShare(), most(s))
		}
		return most(s) * oneIf(s.eligibility != evicting && s.member.weight > 0)
	}
	d.raise(func(s *slot) int64 { return min(s.previousShare(), waits(s)) })
	d.raise(waits)
	r.keepInherited(slots, most)

	p.targets = slots
	switch {
	case minimums > r.total:
		p.refusal = new(muster.Degraded.Because("MinimumsExceedTotal",
			"the preference's minReplicas add up to %d, more than its totalReplicas of %d", minimums, r.total))
	case d.left > 0:
		p.refusal = new(muster.Missing.Because("ReplicasNotPlaced",
			"%d of %d replicas have no place: the preference's weights and maxReplicas allow no more in the ready clusters", d.left, r.total))
	}
}

// keepInherited leaves KubeFed's shares as they are where they differ only by its rounding, which is up: 10 over 3 is 4, 4 and 2.
func (r *run) keepInherited(slots []*slot, most func(*slot) int64) {
	if r.Preference.Inherited == nil || r.fresh {
		return
	}
	var sum int64
	for _, s := range slots {
		was := s.previousShare()
		allowed := was >= r.Preference.For(s.Name).Min && was <= min(most(s), r.capacity(s))
		if was != int64(r.Preference.Inherited[s.Name]) || was > s.share+oneIf(s.member.weight > 0) || !allowed {
			return
		}
		sum += was
	}
	if sum == r.total {
		for _, s := range slots {
			s.share = s.previousShare()
		}
	}
}

// running is what a preference without rebalance leaves where it is.
func (r *run) running(s *slot) int64 {
	_, seen := r.Copies[s.Name]
	switch {
	case r.Preference.Rebalance || r.reschedule:
		return 0
	case !r.fresh || !seen || !s.reporting():
		return s.previousShare()
	case s.was == nil:
		return int64(s.copy.Ready)
	default:
		return min(s.previousShare(), int64(s.copy.Ready))
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// division hands out replicas in steps, each with looser bounds than the last. No step takes any back.
type division struct {
	tiers [][]*slot
	left  int64
	packs bool // fills one slot before the next
}

func tiersOf(slots []*slot) [][]*slot {
	var tiers [][]*slot
	for _, s := range slots {
		for len(tiers) <= s.tier {
			tiers = append(tiers, nil)
		}
		tiers[s.tier] = append(tiers[s.tier], s)
	}
	return tiers
}

func (d *division) raise(bound func(*slot) int64) {
	for _, slots := range d.tiers {
		if d.left == 0 {
			return
		}
		for _, s := range slots {
			s.bound = bound(s)
		}
		if d.packs {
			d.left = pack(slots, d.left)
		} else {
			d.left = apportion(slots, d.left)
		}
	}
}

// pack fills the slots that are in use, and then the largest.
func pack(slots []*slot, n int64) int64 {
	takers := slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return s.share >= s.bound })
	slices.SortFunc(takers, func(a, b *slot) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(b.bound, a.bound), cmp.Compare(a.tieBreak, b.tieBreak))
	})
	for _, s := range takers {
		more := min(s.bound-s.share, n)
		s.share += more
		n -= more
	}
	return n
}
