package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/workload"
)

// Matches reports whether an affinity chooses a cluster. A nil affinity chooses every cluster.
func Matches(a *policy.ClusterAffinity, c *workload.Cluster) bool {
	if a == nil {
		return true
	}
	return (len(a.ClusterNames) == 0 || slices.Contains(a.ClusterNames, c.Name)) && passes(a, c)
}

// passes applies all of an affinity but its list of names.
func passes(a *policy.ClusterAffinity, c *workload.Cluster) bool {
	return !slices.Contains(a.Exclude, c.Name) && matchesLabels(a.LabelSelector, c.Labels) && matchesFields(a.FieldSelector, c)
}

// eachMatch visits the members that an affinity chooses, and notes the names that no member has.
func (r *run) eachMatch(a *policy.ClusterAffinity, visit func(*member)) {
	barred := func(m *member) bool { return r.wholeZones && reachesPastZones(a, m.Cluster) }
	if a != nil && len(a.ClusterNames) > 0 {
		for _, name := range a.ClusterNames {
			if m := r.find(name); m == nil {
				r.unknown = append(r.unknown, name)
			} else if passes(a, m.Cluster) && !barred(m) {
				visit(m)
			}
		}
		return
	}
	for _, m := range r.members {
		if Matches(a, m.Cluster) && !barred(m) {
			visit(m)
		}
	}
}

// group is a set of clusters that may take the workload. Each tier takes what those before it have no room for.
type group struct {
	name  string
	tiers []*policy.ClusterAffinity
}

func groupsOf(p *policy.Placement) []group {
	if len(p.ClusterAffinities) == 0 {
		return []group{{tiers: []*policy.ClusterAffinity{p.ClusterAffinity}}}
	}
	groups := make([]group, len(p.ClusterAffinities))
	for i, term := range p.ClusterAffinities {
		groups[i] = group{term.AffinityName, []*policy.ClusterAffinity{&term.ClusterAffinity}}
		for _, overflow := range term.OverflowAffinities {
			groups[i].tiers = append(groups[i].tiers, &overflow.ClusterAffinity)
		}
	}
	return groups
}

// matchesLabels reads the selector as it stands: labels.Selector would validate it anew for every cluster.
func matchesLabels(selector *metav1.LabelSelector, labels map[string]string) bool {
	if selector == nil {
		return true
	}
	for key, want := range selector.MatchLabels {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	for _, test := range selector.MatchExpressions {
		value, holds := labels[test.Key]
		if test.Operator == metav1.LabelSelectorOpIn || test.Operator == metav1.LabelSelectorOpNotIn {
			holds = holds && slices.Contains(test.Values, value)
		}
		if holds != (test.Operator == metav1.LabelSelectorOpIn || test.Operator == metav1.LabelSelectorOpExists) {
			return false
		}
	}
	return true
}

// matchesFields takes a cluster to be In some zones when any of its own is, and NotIn them when none is.
func matchesFields(selector *policy.FieldSelector, c *workload.Cluster) bool {
	return selector == nil || !slices.ContainsFunc(selector.MatchExpressions, func(test policy.FieldRequirement) bool {
		listed := slices.ContainsFunc(fieldOf(c, test.Key), func(value string) bool { return slices.Contains(test.Values, value) })
		return listed != (test.Operator == corev1.NodeSelectorOpIn)
	})
}

// reachesPastZones reports whether a cluster has a zone that a test for being In some zones does not list.
func reachesPastZones(a *policy.ClusterAffinity, c *workload.Cluster) bool {
	return a != nil && a.FieldSelector != nil && slices.ContainsFunc(a.FieldSelector.MatchExpressions, func(test policy.FieldRequirement) bool {
		return test.Key == policy.FieldZone && test.Operator == corev1.NodeSelectorOpIn &&
			slices.ContainsFunc(c.Zones, func(zone string) bool { return !slices.Contains(test.Values, zone) })
	})
}

func fieldOf(c *workload.Cluster, field policy.Field) []string {
	switch {
	case field == policy.FieldZone:
		return c.Zones
	case field == policy.FieldRegion && c.Region != "":
		return []string{c.Region}
	case field == policy.FieldProvider && c.Provider != "":
		return []string{c.Provider}
	default:
		return nil
	}
}
