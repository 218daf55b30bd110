package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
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

// Discover asks a server for its types. A group that fails to answer keeps what it had in last.
func Discover(ctx context.Context, client *discovery.DiscoveryClient, last Types) (Types, error) {
	groups, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	var partial *discovery.ErrGroupDiscoveryFailed
	if err != nil && !errors.As(err, &partial) {
		return nil, err
	}

	found := Types{}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		names := make([]string, len(list.APIResources))
		for i, resource := range list.APIResources {
			names[i] = resource.Name
		}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") && slices.Contains(resource.Verbs, "watch") {
				found.add(Type{version.WithKind(resource.Kind), resource.Name, resource.Namespaced, slices.Contains(names, resource.Name+"/status")})
			}
		}
	}
	if partial != nil {
		for _, known := range last.Sorted() {
			if _, failed := partial.Groups[known.GroupVersion()]; failed {
				found.add(known)
			}
		}
	}

	preferred := map[string]string{}
	for _, group := range groups {
		preferred[group.Name] = group.PreferredVersion.Version
	}
	for kind, versions := range found {
		if i := slices.IndexFunc(versions, func(t Type) bool { return t.Version == preferred[kind.Group] }); i > 0 {
			versions[0], versions[i] = versions[i], versions[0]
		}
	}
	return found, nil
}

func (t Types) add(served Type) {
	t[served.GroupKind()] = append(t[served.GroupKind()], served)
}
