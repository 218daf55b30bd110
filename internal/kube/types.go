package kube

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Type is a kind as one server serves it.
type Type struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus is true when the status is written through a subresource.
	HasStatus bool
}

// Resource is where the type is served.
func (t Type) Resource() schema.GroupVersionResource {
	return t.GroupVersion().WithResource(t.Plural)
}

// Types are the types of one server that can be listed and watched, by kind, the preferred version first.
type Types map[schema.GroupKind][]Type

// Find returns the type that serves exactly that version of the kind.
func (t Types) Find(kind schema.GroupVersionKind) (Type, bool) {
	for _, served := range t[kind.GroupKind()] {
		if served.Version == kind.Version {
			return served, true
		}
	}
	return Type{}, false
}

// Sorted returns every version of every type, by group, version and plural.
func (t Types) Sorted() []Type {
	all := slices.Concat(slices.Collect(maps.Values(t))...)
	slices.SortFunc(all, func(a, b Type) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Plural, b.Plural))
	})
	return all
}

func (t Types) add(served Type) {
	t[served.GroupKind()] = append(t[served.GroupKind()], served)
}
