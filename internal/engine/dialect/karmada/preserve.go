package karmada

import (
	"context"
	"fmt"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// Preserves implements dialect.Dialect. It reads the binding's policy from the hub, since a promise binds once the hub has accepted it.
func (d *Dialect) Preserves(ctx context.Context, b *work.ResourceBinding, object *hubcache.Object) (bool, error) {
	holder, held := b.Spec.Policy, false
	if holder != nil {
		resource := d.Hub.JSON.Resource(policy.PropagationPolicies, b.Namespace)
		if holder.Kind != "PropagationPolicy" {
			resource = d.Hub.JSON.Resource(policy.ClusterPropagationPolicies, "")
		}
		p, err := kube.Decode[policy.PropagationPolicy](resource.Get(ctx, holder.Name))
		switch {
		case err != nil && !kube.IsAbsent(err, holder.Name):
			return false, fmt.Errorf("read %s %s: %w", holder.Kind, holder.Name, err)
		case err == nil && p.Spec.PreserveResourcesOnDeletion:
			return true, nil
		}
		held = err == nil
	}

	// Another policy may have taken the object over just before it went.
	candidates := d.policies.reaching(b.Namespace)
	if object != nil {
		p := Select(d.subject(object), holder, candidates)
		return p != nil && p.Spec.PreserveResourcesOnDeletion, nil
	}
	return !held && slices.ContainsFunc(candidates, func(p *Policy) bool {
		return p.Spec.PreserveResourcesOnDeletion && p.maySelect(workload.KeyOfBinding(b))
	}), nil
}

// maySelect reports whether the policy selects an object under some labels and annotations.
func (p *Policy) maySelect(key workload.Key) bool {
	return slices.ContainsFunc(p.selectors.of(key.GroupKind), func(s selector) bool {
		return (s.application != "" || reaches(s.namespace, Subject{Key: key})) && (s.name == "" || s.name == key.Name)
	})
}
