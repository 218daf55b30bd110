package dialect

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
)

// Owner returns the dialect that hub objects of a kind belong to, or nil.
func Owner(dialects []Dialect, kind schema.GroupKind) Dialect {
	for _, d := range dialects {
		if d.Owns(kind) {
			return d
		}
	}
	return nil
}

// Look finds a hub object, in the version that its workload calls for, and what the user asks for with it.
// The binding may be nil. Known is false while the hub's objects of that kind are still being read.
func Look(h *hubcache.Hub, d Dialect, key workload.Key, binding *work.ResourceBinding) (object *hubcache.Object, w workload.Workload, known bool) {
	known = true
	if binding != nil {
		ref := binding.Spec.Resource
		object, known = h.Get(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), key.Namespace, key.Name)
	} else {
		object = h.Any(key)
	}
	if object != nil {
		w = d.Resolve(object, binding)
		if wanted, served := h.Type(w.Source); served && wanted != object.Type {
			object, _ = h.Get(wanted.GroupVersionKind, key.Namespace, key.Name)
			if known = object != nil; known {
				w = d.Resolve(object, binding)
			}
		}
	}
	return object, w, known && (w.Freeze == nil || w.Freeze.Cause != workload.Unread)
}

// Facts returns a dialect's hub object as Decide is to see it. It is nil for nil.
func Facts(d Dialect, object *hubcache.Object) *decide.Object {
	if object == nil {
		return nil
	}
	return &decide.Object{ObjectReference: object.Reference(), Terminating: object.DeletionTimestamp != nil, HeldByDialect: d.Finalizer() != ""}
}

// Deliverable returns the hub objects that meet a dependency of user and may follow it, by name.
func Deliverable(h *hubcache.Hub, dialects []Dialect, user workload.Key, dependency kinds.Dependency) (keys []workload.Key, known bool) {
	gvk := schema.FromAPIVersionAndKind(dependency.APIVersion, dependency.Kind)
	var objects []*hubcache.Object
	known = true
	if dependency.Name != "" {
		var object *hubcache.Object
		if object, known = h.Get(gvk, user.Namespace, dependency.Name); object != nil {
			objects = append(objects, object)
		}
	} else if selector, err := metav1.LabelSelectorAsSelector(dependency.Selector); err == nil {
		objects, known = h.List(gvk, user.Namespace)
		objects = slices.DeleteFunc(objects, func(o *hubcache.Object) bool { return !selector.Matches(labels.Set(o.Labels)) })
	}

	d := Owner(dialects, user.GroupKind)
	for _, object := range objects {
		if object.Key() == user || Owner(dialects, gvk.GroupKind()) != d {
			continue
		}
		if !d.Resolve(object, nil).Freeze.Bars() {
			keys = append(keys, object.Key())
		}
	}
	slices.SortFunc(keys, func(a, b workload.Key) int { return strings.Compare(a.Name, b.Name) })
	return keys, known
}
