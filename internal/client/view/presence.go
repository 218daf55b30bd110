package view

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
)

// served yields each version of each kind that the cluster serves, with its plural.
func (c *Cluster) served() iter.Seq2[schema.GroupVersionKind, string] {
	return func(yield func(schema.GroupVersionKind, string) bool) {
		for _, group := range c.serves {
			for _, resource := range group.Resources {
				if !yield(schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind), resource.Name) {
					return
				}
			}
		}
	}
}

// presenceOf sets the kinds against the clusters, once each and in order.
func presenceOf(kinds []schema.GroupVersionKind, clusters []Cluster) []Type {
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version))
	})
	kinds = slices.Compact(kinds)
	types := make([]Type, len(kinds))
	for i, kind := range kinds {
		types[i] = Type{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Clusters: make([]Presence, len(clusters))}
		for j := range clusters {
			types[i].Clusters[j] = clusters[j].presenceOf(kind)
		}
	}
	return types
}

func (c *Cluster) presenceOf(kind schema.GroupVersionKind) Presence {
	presence := Presence{Cluster: c.Name, Presence: muster.NotPresent}
	if len(c.serves) == 0 || slices.Contains(c.undiscovered, kind.GroupVersion().String()) {
		presence.Presence = muster.PresenceUnknown
	}
	for served := range c.served() {
		if served == kind {
			presence.Presence = muster.Present
		} else if served.GroupKind() == kind.GroupKind() {
			presence.OtherVersions = append(presence.OtherVersions, served.Version)
		}
	}
	return presence
}

// servedAs returns every version of the type of that name that any of the clusters serves.
func servedAs(name string, clusters []Cluster) ([]schema.GroupVersionKind, error) {
	var kinds []schema.GroupVersionKind
	for i := range clusters {
		for kind, plural := range clusters[i].served() {
			if isCalled(name, kind, plural) {
				kinds = append(kinds, kind)
			}
		}
	}
	if len(kinds) == 0 {
		return nil, errNoSuchType(name)
	}
	return kinds, nil
}

func errNoSuchType(name string) error {
	return fmt.Errorf("no cluster that has answered serves a type called %q", name)
}

// isCalled reports whether name is the kind or its plural, alone or followed by the group or by the version and group.
func isCalled(name string, kind schema.GroupVersionKind, plural string) bool {
	word, rest, _ := strings.Cut(strings.ToLower(name), ".")
	return (word == plural || word == strings.ToLower(kind.Kind)) &&
		(rest == "" || rest == kind.Group || rest == kind.Version+"."+kind.Group)
}
