package karmada

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// scoped holds a kind of policy and its cluster-wide twin.
type scoped[T any] struct {
	namespaced, clusterWide *mirror.Mirror[T]
}

// reaching returns the policies that can select objects in a namespace.
func (s *scoped[T]) reaching(namespace string) []*T {
	return append(s.clusterWide.All(), s.namespaced.In(namespace)...)
}

func watchScoped[Object, T any](h *hubcache.Hub, into *scoped[T], namespaced, clusterWide schema.GroupVersionResource,
	prepare func(*Object) (*T, error), changed func(old, now *T),
) {
	options := mirror.Options[T]{
		Resource: namespaced,
		Digest: func(answer json.RawMessage) (*T, error) {
			object, err := kube.Decode[Object](answer, nil)
			if err != nil {
				return nil, err
			}
			return prepare(object)
		},
		Changed: func(change mirror.Change[T]) { changed(change.Old, change.New) },
	}
	hubcache.StartMirror(h, &into.namespaced, options)
	options.Resource = clusterWide
	hubcache.StartMirror(h, &into.clusterWide, options)
}

func (d *Dialect) watchPolicies() {
	watchScoped(d.Hub, &d.policies, policy.PropagationPolicies, policy.ClusterPropagationPolicies, keepPolicy, d.policyChanged)
	watchScoped(d.Hub, &d.overrides, policy.OverridePolicies, policy.ClusterOverridePolicies, keepOverridePolicy, d.overrideChanged)
}

// policyChanged wakes the objects that the policy selects or selected, and no others.
func (d *Dialect) policyChanged(old, now *Policy) {
	var keys []workload.Key
	d.mu.Lock()
	for p, delta := range map[*Policy]int{old: -1, now: 1} {
		if p == nil {
			continue
		}
		if placement.NeedsCapacity(&p.Spec.Placement) {
			d.capacityUsers += delta
		}
		keys = append(keys, d.selected(p)...)
	}
	d.Fleet.WantCapacity(d.capacityUsers > 0)
	d.mu.Unlock()
	d.Wake(keys...)
}

// selected lists the objects that a policy selects, and has the hub follow their kinds.
func (d *Dialect) selected(p *Policy) []workload.Key {
	if p.selectors.nameApplications() {
		d.releases.watch(d.Host)
	}
	var keys []workload.Key
	listed := map[schema.GroupVersionKind]bool{}
	for _, selector := range d.selectorsByKind(p) {
		gvk := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
		var objects []*hubcache.Object
		namespace := cmp.Or(p.Namespace, selector.Namespace)
		switch {
		case !d.Owns(gvk.GroupKind()) || listed[gvk]:
		case selector.Name != "" && namespace != "":
			if object, _ := d.Hub.Get(gvk, namespace, selector.Name); object != nil {
				objects = append(objects, object)
			}
		default:
			objects, _ = d.Hub.List(gvk, p.Namespace)
			listed[gvk] = true
		}
		for _, object := range objects {
			if p.Selects(d.subject(object)) {
				keys = append(keys, object.Key())
			}
		}
	}
	return keys
}

// selectorsByKind returns a policy's selectors, with one for each kind in its reach in place of those for every kind.
func (d *Dialect) selectorsByKind(p *Policy) []policy.ResourceSelector {
	written := p.Spec.ResourceSelectors
	selectors := slices.DeleteFunc(slices.Clone(written), policy.ResourceSelector.EveryKind)
	if len(selectors) == len(written) {
		return selectors
	}
	scope := hubcache.AllKinds
	if p.Namespace != "" {
		scope = hubcache.NamespacedKinds
	}
	for _, gvk := range d.Hub.WatchEvery(scope) {
		selectors = append(selectors, policy.ResourceSelector{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind})
	}
	return selectors
}

// overrideChanged wakes the workloads that the policy shapes or shaped, and those that wait for it.
func (d *Dialect) overrideChanged(old, now *OverridePolicy) {
	either := cmp.Or(now, old)
	if either.selectors.nameApplications() {
		d.releases.watch(d.Host)
	}
	if either.Namespace == "" && d.NamespacesChanged != nil {
		d.NamespacesChanged()
	}
	var keys []workload.Key
	for _, gvk := range d.Hub.Watched() {
		objects, _ := d.Hub.List(gvk, either.Namespace)
		for _, object := range objects {
			if s := d.subject(object); d.Owns(s.GroupKind) && (old != nil && old.Selects(s) || now != nil && now.Selects(s)) {
				keys = append(keys, s.Key)
			}
		}
	}
	for _, p := range append(d.policies.clusterWide.All(), d.policies.namespaced.All()...) {
		if slices.Contains(p.Spec.DependentOverrides, either.Name) {
			keys = append(keys, d.selected(p)...)
		}
	}
	d.Wake(keys...)
}
