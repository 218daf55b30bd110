package sequence

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
)

var (
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
)

// Namespace returns the hub's Namespace of a name. If a policy delivers it, none is to be made on demand in its place.
func Namespace(name string) Prerequisite {
	return Prerequisite{Key: workload.Key{GroupKind: namespaceKind, Name: name}, Patience: Patience}
}

// Definition returns the CustomResourceDefinition that serves a resource.
func Definition(resource schema.GroupResource) Prerequisite {
	return Prerequisite{Key: workload.Key{GroupKind: definitionKind, Name: resource.String()}, Until: Served, Patience: Patience}
}
