package engine

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/hub"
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
	if w.Standstill != nil && !w.Standstill.Maintained || d.key.Namespace == "" || !w.PropagateDeps && !d.dependencies.isFollowed(id) {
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

// namedDependencies reads every distinct manifest, since an override may name another object.
func (d *dispatch) namedDependencies() ([]kinds.Dependency, error) {
	var all []kinds.Dependency
	var read []*delivery.Manifest
	for _, stop := range d.plan.Stops {
		if !d.workload.PropagateDeps || stop.Manifest == nil || slices.Contains(read, stop.Manifest) {
			continue
		}
		named, err := d.hub.Kind(d.workload.Type).Dependencies(stop.Manifest.Object())
		if err != nil {
			return nil, err
		}
		all, read = append(all, named...), append(read, stop.Manifest)
	}
	return all, nil
}

// find returns a dependency as a need, and the objects on the hub that meet it and can be delivered.
func (d *dispatch) find(dependency kinds.Dependency) (need, []workload.Key) {
	gvk := schema.FromAPIVersionAndKind(dependency.APIVersion, dependency.Kind)
	n := need{Key: workload.Key{GroupKind: gvk.GroupKind(), Namespace: d.key.Namespace, Name: dependency.Name}}
	var objects []*hub.Object
	var known bool
	if dependency.Name != "" {
		var object *hub.Object
		if object, known = d.hub.Get(gvk, n.Namespace, n.Name); object != nil {
			objects = append(objects, object)
		}
	} else if selector, err := metav1.LabelSelectorAsSelector(dependency.Selector); err == nil {
		n.selector = selector
		objects, known = d.hub.List(gvk, n.Namespace)
		objects = slices.DeleteFunc(objects, func(o *hub.Object) bool { return !selector.Matches(labels.Set(o.Labels)) })
	}
	if !known && (n.Name != "" || n.selector != nil) {
		d.lookAgain(turnCost)
		return n, []workload.Key{n.Key}
	}

	var keys []workload.Key
	for _, object := range objects {
		if object.Key() == d.key || d.dialectOf(n.GroupKind) != d.dialect {
			continue
		}
		if standstill := d.dialect.Resolve(object, nil).Standstill; standstill == nil || !standstill.Barred {
			keys = append(keys, object.Key())
		}
	}
	slices.SortFunc(keys, func(a, b workload.Key) int { return strings.Compare(a.Name, b.Name) })
	return n, keys
}
