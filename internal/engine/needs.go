package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

func keyOf(dependency kinds.Dependency, namespace string) workload.Key {
	kind := schema.FromAPIVersionAndKind(dependency.APIVersion, dependency.Kind).GroupKind()
	return workload.Key{GroupKind: kind, Namespace: namespace, Name: dependency.Name}
}

// usersOf finds the workloads that name the hub object, or that its binding says did.
func (e *engine) usersOf(s snapshot) []decide.User {
	var objectLabels labels.Set
	if s.object != nil {
		objectLabels = s.object.Labels
	}
	users, undeclared := e.dependencies.usersOf(s.key, objectLabels, binding.RequiredBy(s.stored), e.bindings.byID)
	e.wakerFor(s.key)(undeclared...)
	return users
}

// declareNeeds has the objects that the workload names follow it.
func (e *engine) declareNeeds(s snapshot, d *decide.Decision, waits *waits) result {
	id := s.bindingID()
	if len(d.Needs) == 0 && !e.dependencies.isFollowed(id) {
		return waits.result
	}
	u := &user{User: d.AsUser(s.stored), key: s.key}
	var objects []workload.Key
	for _, named := range d.Needs {
		n := need{Key: keyOf(named.Dependency, s.key.Namespace), clusters: named.Clusters}
		if selector, err := metav1.LabelSelectorAsSelector(named.Selector); err == nil && n.Name == "" {
			n.selector = selector
		}
		u.needs, objects = append(u.needs, n), append(objects, waits.objectsFor(named.Dependency)...)
	}
	if e.dependencies.declare(id, u, e.wakerFor(s.key)) {
		e.wakerFor(s.key)(objects...)
		if waits.waiting {
			waits.requeue(0) // one may have arrived before it knew to say so
		}
	}
	return waits.result
}
