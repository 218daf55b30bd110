package karmada

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
)

const neverPropagated = "NeverPropagated"

// Resolve implements dialect.Dialect.
func (d *Dialect) Resolve(object *hubcache.Object, binding *work.ResourceBinding) workload.Workload {
	s, gvk := d.subject(object), object.Type.GroupVersionKind
	w := workload.Workload{
		Source: gvk, Type: gvk, Template: object.Template,
		ConflictResolution: object.Annotations[work.ConflictResolutionAnnotation],
	}
	overrides := SelectOverrides(s, d.overrides.reaching(object.Namespace))
	w.Overrides = overrides.Rules()

	var holder *work.PolicyReference
	if binding != nil && binding.Spec.Resource.UID == object.UID {
		holder = binding.Spec.Policy
	}
	p := Select(s, holder, d.policies.reaching(object.Namespace))
	if why := d.whyNotPropagated(object, p != nil && p.namesInKubeSystem(s)); why != "" {
		// Only a policy that asks for the object by name hears why it stays.
		w.Freeze = bar(p != nil && p.match(s) == byName, muster.Degraded.Because(neverPropagated, "%s", why))
		return w
	}
	if p == nil {
		w.Freeze = workload.Unselected.Because(muster.Suspended.Because("NoPolicy", "no policy selects it, so its copies stay as they are"))
	} else {
		d.apply(p, object, s, binding, &w)
		p.resolveHook(object, s, binding, &w)
	}
	if err := firstInvalid(p, overrides); err != nil {
		w.Freeze = bar(p != nil, muster.Degraded.Because("InvalidPolicy", "%s", err))
	}
	return w
}

func bar(selected bool, why muster.Verdict) *workload.Freeze {
	if selected {
		return workload.Barred.Because(why)
	}
	return workload.BarredUnselected.Because(why)
}

func (d *Dialect) apply(p *Policy, object *hubcache.Object, s Subject, binding *work.ResourceBinding, w *workload.Workload) {
	spec := &p.Spec
	w.Policy, w.Placement, w.Failover, w.Suspension = new(p.PolicyReference), spec.Placement, spec.Failover, spec.Suspension
	w.Adopt, w.Preserve, w.PropagateDeps = spec.ConflictResolution == policy.Overwrite, spec.PreserveResourcesOnDeletion, spec.PropagateDeps
	w.PruneRetained, w.RecordsPlacement = p.PruneRetained, spec.ActivationPreference == policy.Lazy || spec.Failover != nil
	w.RescheduleAt = d.rebalancers.requested(object.Key())
	w.Source, w.Application = p.versionFor(s, w.Source), p.selectedApplication(s)
	if s.Namespace == metav1.NamespaceSystem {
		w.PropagateDeps = false // nothing leaves it unnamed
	}

	if missing := d.missingOverride(p, object.Namespace); missing != "" {
		w.Freeze = workload.Blocked.Because(muster.Progressing.Because("WaitingForOverrides",
			"%s %s depends on the override policy %s, which does not exist", p.Kind, p.Name, missing))
	} else if p.defers(object, binding) {
		w.Policy.Deferred = true
		if binding != nil && binding.Spec.Resource.UID == object.UID && binding.Spec.Placement != nil {
			w.Placement, w.Failover = *binding.Spec.Placement, binding.Spec.Failover
			return
		}
		w.RecordsPlacement = false
		w.Freeze = workload.Deferred.Because(muster.Suspended.Because("WaitingForEdit",
			"%s %s is Lazy, and takes effect when the object next changes", p.Kind, p.Name))
	}
}

// versionFor returns the version that the policy names the object in, which is the one that its user writes.
func (p *Policy) versionFor(s Subject, fallback schema.GroupVersionKind) schema.GroupVersionKind {
	chosen, closeness := fallback, -1
	for _, selector := range p.Spec.ResourceSelectors {
		gvk := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
		if gvk.GroupKind() == s.GroupKind && (selector.Name == "" || selector.Name == s.Name) && len(selector.Name) > closeness {
			chosen, closeness = gvk, len(selector.Name)
		}
	}
	return chosen
}

// defers reports whether the policy is Lazy, and has changed or come since the object last did.
func (p *Policy) defers(object *hubcache.Object, binding *work.ResourceBinding) bool {
	if p.Spec.ActivationPreference != policy.Lazy {
		return false
	}
	if binding == nil || binding.Spec.Resource.UID != object.UID {
		return object.CreationTimestamp.Time.Before(p.Created)
	}
	return binding.Spec.Resource.Digest == object.Digest && (binding.Spec.Policy == nil || *binding.Spec.Policy != p.PolicyReference)
}

func (d *Dialect) missingOverride(p *Policy, namespace string) string {
	for _, name := range p.Spec.DependentOverrides {
		if d.overrides.clusterWide.Get("", name) == nil && d.overrides.namespaced.Get(namespace, name) == nil {
			return name
		}
	}
	return ""
}

// whyNotPropagated says why an object must not leave the hub, if there is a reason.
func (d *Dialect) whyNotPropagated(object *hubcache.Object, namedInKubeSystem bool) string {
	key, propagates := object.Key(), render.Propagates
	if namedInKubeSystem {
		propagates = render.PropagatesIfNamed
	}
	if ok, why := propagates(key, object); !ok {
		return why
	}
	if key.GroupKind != (schema.GroupKind{Kind: "Secret"}) {
		return ""
	}
	// A member's Secret may be applied before its Cluster, so its shape counts too.
	data, _ := object.Decode().Object["data"].(map[string]any)
	if slices.Equal(slices.Sorted(maps.Keys(data)), []string{cluster.CABundleKey, cluster.TokenKey}) ||
		d.Fleet.Snapshot().IsCredential(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}) {
		return "it is a member's credential"
	}
	return ""
}
