package placement

import (
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/karmada/policy"
)

// chooseRules settles which constraints apply, and the digest that identifies the rules.
//
// The first release applied spread constraints under static weights, and wanted all of a member's zones. What it placed
// keeps those rules, and so its clusters, until the placement is edited or a rebalancer asks.
func (r *run) chooseRules() {
	p := &r.Placement
	switch r.constraints = p.SpreadConstraints; {
	case r.single:
		r.constraints = []policy.SpreadConstraint{{MaxGroups: 1}}
	case len(r.staticWeights()) > 0:
		r.constraints = nil
	}
	if r.everywhere = !r.divided && len(r.constraints) == 0 && len(p.ClusterAffinities) == 0; r.everywhere {
		return
	}
	anyZone := r.selectsZones()
	r.next.PlacementDigest = r.digest(r.constraints, anyZone)
	differs := !r.single && (anyZone || len(r.constraints) != len(p.SpreadConstraints))
	if stored := r.Previous.PlacementDigest; differs && !r.reschedule && stored == r.digest(p.SpreadConstraints, false) {
		r.constraints, r.wholeZones, r.next.PlacementDigest, r.unknown = p.SpreadConstraints, true, stored, nil
		r.selectMembers()
	}
}

func (r *run) selectsZones() bool {
	tests := func(a *policy.ClusterAffinity) bool {
		return a != nil && a.FieldSelector != nil && slices.ContainsFunc(a.FieldSelector.MatchExpressions, func(test policy.FieldRequirement) bool {
			return test.Key == policy.FieldZone && test.Operator == corev1.NodeSelectorOpIn
		})
	}
	return slices.ContainsFunc(r.groups, func(g group) bool { return slices.ContainsFunc(g.tiers, tests) }) ||
		slices.ContainsFunc(r.staticWeights(), func(w policy.StaticWeight) bool {
			return w.TargetCluster.FieldSelector != nil && tests(&w.TargetCluster)
		})
}

// digest identifies the rules whose change calls for a fresh placement. Bindings store it, so it must not change for the same rules.
func (r *run) digest(constraints []policy.SpreadConstraint, anyZone bool) string {
	if r.Preference != nil {
		return strconv.FormatUint(mixJSON(0, r.Preference.Clusters), 36)
	}
	p := &r.Placement
	h := mixJSON(0, []any{p.ClusterAffinity, p.ClusterAffinities, constraints, r.divided, r.aggregates(), r.weighsCapacity()})
	// There may be an entry per cluster, and encoding them all would take longer than placing.
	for _, entry := range r.staticWeights() {
		h = mix(h+uint64(entry.Weight), "")
		for _, name := range entry.TargetCluster.ClusterNames {
			h = mix(h, name)
		}
		if a := &entry.TargetCluster; a.LabelSelector != nil || a.FieldSelector != nil || len(a.Exclude) > 0 {
			h = mixJSON(h, *a)
		}
	}
	if anyZone {
		h = mix(h, "any zone")
	}
	return strconv.FormatUint(h, 36)
}

func mixJSON(h uint64, value any) uint64 {
	encoded, _ := json.Marshal(value) // plain data always encodes
	return mix(h, string(encoded))
}
