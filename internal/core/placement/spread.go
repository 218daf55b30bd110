package placement

import (
	"cmp"
	"fmt"
	"slices"

	"muster.dev/muster/api/karmada/policy"
)

// spread narrows the slots to a choice that meets every spread constraint, or to none.
//
// The problem is a set cover, so the search is greedy. It tries to keep the present clusters, then any in order of
// preference, then the largest groups, and only then the clusters that the workload should leave.
func (r *run) spread(slots []*slot) []*slot {
	constraints := r.constraints
	if len(constraints) == 0 {
		return slots
	}
	if r.divided && !r.fresh {
		// A few replicas occupy only so many groups, and need not care what becomes of the others.
		constraints = slices.Clone(constraints)
		for i, c := range constraints {
			constraints[i].MinGroups = min(c.MinGroups, int(r.total))
		}
	}
	slots = slices.DeleteFunc(slots, func(s *slot) bool {
		lacks := slices.ContainsFunc(constraints, func(c policy.SpreadConstraint) bool { return !c.ByCluster() && len(valuesOf(c, s)) == 0 })
		if lacks {
			s.why = ungrouped
		}
		return lacks
	})
	slices.SortFunc(slots, r.byPreference)
	present := prefix(slots, r.incumbent)
	sound := prefix(slots, func(s *slot) bool { return s.eligibility != evicting })
	for _, attempt := range []func() []*slot{
		func() []*slot { return choose(constraints, slots, present, sound) },
		func() []*slot { return choose(constraints, slots, sound) },
		func() []*slot { return choose(constraints, slots, largestFirst(constraints, sound)) },
		func() []*slot { return r.chooseWithEvicting(constraints, slots) },
	} {
		if chosen := attempt(); chosen != nil {
			explain(slots, beyondMaxGroups)
			return chosen
		}
	}
	explain(slots, shortfall(constraints, slots))
	return nil
}

// shortfall names the first minimum that all the slots together fall short of. Without one, the constraints conflict.
func shortfall(constraints []policy.SpreadConstraint, slots []*slot) *reason {
	all := newChoice(constraints)
	for _, s := range slots {
		all.add(s)
	}
	for i, c := range constraints {
		if all.used(i) < c.MinGroups {
			by := cmp.Or(c.SpreadByLabel, string(c.SpreadByField), string(policy.FieldCluster))
			groups := fmt.Sprintf(" only %d of the %d groups needed by %s", all.used(i), c.MinGroups, by)
			return &reason{"makes" + groups, "make" + groups}
		}
	}
	return unspreadable
}

func (r *run) chooseWithEvicting(constraints []policy.SpreadConstraint, slots []*slot) []*slot {
	present := slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return s.was == nil })
	if chosen := choose(constraints, slots, present, slots); chosen != nil {
		return chosen
	}
	return choose(constraints, slots, slots)
}

// incumbent reports whether a slot is preferred for holding the workload already.
func (r *run) incumbent(s *slot) bool {
	return s.was != nil && s.eligibility != evicting && (!r.reschedule || s.eligibility == cordoned)
}

func (r *run) byPreference(a, b *slot) int {
	rank := func(s *slot) int64 { return oneIf(s.eligibility == evicting) - oneIf(r.incumbent(s)) }
	if order := cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.tier, b.tier), cmp.Compare(b.weight, a.weight)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.freeReplicas, a.freeReplicas), cmp.Compare(a.tieBreak, b.tieBreak))
}

func prefix(slots []*slot, holds func(*slot) bool) []*slot {
	if end := slices.IndexFunc(slots, func(s *slot) bool { return !holds(s) }); end >= 0 {
		return slots[:end]
	}
	return slots
}

// valuesOf names the groups that a slot is in, under a constraint that is not ByCluster.
func valuesOf(c policy.SpreadConstraint, s *slot) []string {
	if c.SpreadByLabel == "" {
		return fieldOf(s.Cluster, c.SpreadByField)
	}
	if value, ok := s.Labels[c.SpreadByLabel]; ok {
		return []string{value}
	}
	return nil
}

// largestFirst orders slots by the size of their group under the first constraint that allows only so many groups.
func largestFirst(constraints []policy.SpreadConstraint, slots []*slot) []*slot {
	i := slices.IndexFunc(constraints, func(c policy.SpreadConstraint) bool { return !c.ByCluster() && c.MaxGroups > 0 })
	if i < 0 {
		return nil
	}
	groupOf := func(s *slot) string { return valuesOf(constraints[i], s)[0] }
	sizes := map[string]int{}
	for _, s := range slots {
		sizes[groupOf(s)]++
	}
	return slices.SortedStableFunc(slices.Values(slots), func(a, b *slot) int {
		return cmp.Or(cmp.Compare(sizes[groupOf(b)], sizes[groupOf(a)]), cmp.Compare(groupOf(a), groupOf(b)))
	})
}

// choose meets the minimums from the pools in turn, and then adds every slot that the maximums allow.
func choose(constraints []policy.SpreadConstraint, all []*slot, pools ...[]*slot) []*slot {
	c := newChoice(constraints)
	for _, s := range all {
		s.needed = false
	}
	for _, pool := range pools {
		for want := len(constraints); want > 0; want-- {
			for _, s := range pool {
				if c.met() {
					break
				}
				if !s.needed && c.gain(s) >= want {
					s.needed = true
					c.add(s)
				}
			}
		}
	}
	if !c.met() {
		return nil
	}
	for _, s := range all {
		if !s.needed && c.gain(s) >= 0 {
			c.add(s)
		}
	}
	return c.slots
}

// choice is some slots, and the groups that they occupy under each constraint.
type choice struct {
	constraints []policy.SpreadConstraint
	groups      []map[string]bool
	slots       []*slot
}

func newChoice(constraints []policy.SpreadConstraint) choice {
	c := choice{constraints: constraints, groups: make([]map[string]bool, len(constraints))}
	for i := range c.groups {
		c.groups[i] = map[string]bool{}
	}
	return c
}

func (c *choice) used(i int) int {
	if c.constraints[i].ByCluster() {
		return len(c.slots)
	}
	return len(c.groups[i])
}

func (c *choice) met() bool {
	for i, constraint := range c.constraints {
		if c.used(i) < max(constraint.MinGroups, 1) {
			return false
		}
	}
	return true
}

// gain counts the unmet minimums that a slot would bring closer. It is -1 if the slot would exceed a maximum.
func (c *choice) gain(s *slot) (gain int) {
	for i, constraint := range c.constraints {
		added := 1
		if !constraint.ByCluster() {
			added = 0
			for _, value := range valuesOf(constraint, s) {
				if !c.groups[i][value] {
					added++
				}
			}
		}
		switch {
		case constraint.MaxGroups > 0 && c.used(i)+added > constraint.MaxGroups:
			return -1
		case added > 0 && c.used(i) < max(constraint.MinGroups, 1):
			gain++
		}
	}
	return gain
}

func (c *choice) add(s *slot) {
	c.slots = append(c.slots, s)
	for i, constraint := range c.constraints {
		if !constraint.ByCluster() {
			for _, value := range valuesOf(constraint, s) {
				c.groups[i][value] = true
			}
		}
	}
}
