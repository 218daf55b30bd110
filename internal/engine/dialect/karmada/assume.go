package karmada

import (
	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// Registration implements dialect.Dialect.
func (d *Dialect) Registration(edit dialect.Edit) *fleet.Registration {
	if edit.Resource != cluster.Clusters.GroupResource() {
		return nil
	}
	if c, err := kube.Decode[cluster.Cluster](edit.JSON, nil); err == nil {
		return d.registration(c)
	}
	return nil
}

// Assume implements dialect.Dialect.
func (d *Dialect) Assume(edit dialect.Edit, members *fleet.Fleet) (dialect.Dialect, func(*hubcache.Object) bool) {
	assumed := &Dialect{Host: d.Host, policies: d.policies, overrides: d.overrides, clusters: d.clusters, rebalancers: d.rebalancers}
	assumed.Fleet, assumed.releases = members, d.releases
	switch edit.Resource {
	case policy.PropagationPolicies.GroupResource(), policy.ClusterPropagationPolicies.GroupResource():
		return assumed, assume(d, &assumed.policies, edit, (*Policy).Selects)
	case policy.OverridePolicies.GroupResource(), policy.ClusterOverridePolicies.GroupResource():
		return assumed, assume(d, &assumed.overrides, edit, (*OverridePolicy).Selects)
	}
	return assumed, nil
}

// assume puts an edit into policies, and returns a test for the objects that the policy selects or selected.
func assume[T any](d *Dialect, policies *scoped[T], edit dialect.Edit, selects func(*T, Subject) bool) func(*hubcache.Object) bool {
	edited := &policies.namespaced
	if edit.Namespace == "" {
		edited = &policies.clusterWide
	}
	old := (*edited).Get(edit.Namespace, edit.Name)
	*edited = (*edited).Assume(edit.Namespace, edit.Name, edit.JSON)
	now := (*edited).Get(edit.Namespace, edit.Name)
	return func(object *hubcache.Object) bool {
		s := d.subject(object)
		return old != nil && selects(old, s) || now != nil && selects(now, s)
	}
}
