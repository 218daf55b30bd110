package engine

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
)

// users sums up the workloads that an object follows.
type users struct {
	bindings        []work.RequiredBy
	clusters        []string
	adopt, preserve bool
}

// usersOf finds the workloads that need the hub object. They are always in its own namespace.
func (p *pass) usersOf() users {
	var recorded []string
	if p.stored != nil {
		for _, by := range p.stored.Spec.RequiredBy {
			recorded = append(recorded, binding.ID(p.key.Namespace, by.Name))
		}
	}
	found := p.dependencies.claim(p.key, p.object.Labels, recorded, func(id string) bool { return p.bindings.byID(id) != nil })

	var all users
	for _, id := range slices.Sorted(maps.Keys(found)) {
		namespace, name := binding.SplitID(id)
		all.bindings = append(all.bindings, work.RequiredBy{Namespace: namespace, Name: name})
		if b := p.bindings.byID(id); b != nil {
			all.clusters = append(all.clusters, b.Spec.Named()...)
		}
		if u := found[id]; u != nil {
			all.clusters, all.adopt, all.preserve = append(all.clusters, u.clusters...), all.adopt || u.adopt, all.preserve || u.preserve
		}
	}
	slices.Sort(all.clusters)
	all.clusters = slices.Compact(all.clusters)
	return all
}

// declareNeeds has the objects that the workload names follow it, and returns those that must arrive before it.
func (d *dispatch) declareNeeds() []workload.Key {
	w, id := &d.workload, d.bindingID()
	if w.Freeze.StopsUpdates() || d.key.Namespace == "" || !w.PropagateDeps && !d.dependencies.isFollowed(id) {
		return nil
	}
	u := &user{key: d.key, clusters: d.spec.Named(), adopt: w.Adopt, preserve: w.Preserve}
	named, err := d.namedDependencies()
	if err != nil {
		d.plan.Verdict = new(muster.Unknown.Because("RuleFailed", "its dependencies cannot be told: %s", err))
		return nil
	}

	var first []workload.Key
	for _, dependency := range named {
		n, present := d.find(dependency)
		u.needs, first = append(u.needs, n), append(first, present...)
	}
	if d.dependencies.declare(id, u, d.wakeAll) {
		d.wakeAll(first...)
	}
	return first
}

func (d *dispatch) namedDependencies() ([]kinds.Dependency, error) {
	if !d.workload.PropagateDeps {
		return nil, nil
	}
	return d.plan.Dependencies(d.hub.Kind(d.workload.Type))
}

// find returns a dependency as a need, and the objects on the hub that meet it and can be delivered.
func (d *dispatch) find(dependency kinds.Dependency) (need, []workload.Key) {
	gvk := schema.FromAPIVersionAndKind(dependency.APIVersion, dependency.Kind)
	n := need{Key: workload.Key{GroupKind: gvk.GroupKind(), Namespace: d.key.Namespace, Name: dependency.Name}}
	if selector, err := metav1.LabelSelectorAsSelector(dependency.Selector); err == nil && n.Name == "" {
		n.selector = selector
	}
	keys, known := dialect.Deliverable(d.hub, d.dialects, d.key, dependency)
	if !known {
		d.lookAgain(urgentInterval)
		return n, []workload.Key{n.Key}
	}
	return n, keys
}
