package forecast

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube"
)

// Members are the fleet as the registrations' status describes it, so that no member need be asked.
type Members struct {
	// Clusters are sorted by name.
	Clusters []*workload.Cluster

	snapshot *fleet.Snapshot
	// expected are the types that each member is being sent the definition of.
	expected map[string]sets.Set[schema.GroupVersionKind]
}

// MembersOf describes a fleet.
func MembersOf(snapshot *fleet.Snapshot) *Members {
	m := &Members{snapshot: snapshot, expected: map[string]sets.Set[schema.GroupVersionKind]{}}
	for _, registered := range snapshot.Clusters {
		c := *registered
		c.Free = member.Free(snapshot.Member(c.Name).Stored().Resources)
		m.Clusters = append(m.Clusters, &c)
	}
	return m
}

// Presence says whether a member serves a type, or is about to.
func (m *Members) Presence(name string, kind schema.GroupVersionKind) muster.Presence {
	registered := m.snapshot.Member(name)
	if registered == nil {
		return muster.PresenceUnknown
	}
	stored, version := registered.Stored(), kind.GroupVersion().String()
	served := slices.ContainsFunc(stored.APIEnablements, func(group cluster.APIEnablement) bool {
		return group.GroupVersion == version && slices.ContainsFunc(group.Resources, func(r cluster.APIResource) bool { return r.Kind == kind.Kind })
	})
	switch {
	case len(stored.APIEnablements) == 0:
		return muster.PresenceUnknown
	case served || m.expected[name].Has(kind):
		return muster.Present
	case slices.Contains(stored.Undiscovered, version):
		return muster.PresenceUnknown
	}
	return muster.NotPresent
}

// Serves reports whether a member serves any version of a kind.
func (m *Members) Serves(name string, kind schema.GroupKind) bool {
	registered := m.snapshot.Member(name)
	return registered != nil && slices.ContainsFunc(registered.Stored().APIEnablements, func(group cluster.APIEnablement) bool {
		served := schema.FromAPIVersionAndKind(group.GroupVersion, kind.Kind)
		return served.GroupKind() == kind && m.Presence(name, served) == muster.Present
	})
}

// expectTypes counts on the types that a definition brings to the members.
func (m *Members) expectTypes(definition *decide.Decision) {
	for _, action := range definition.Actions {
		if action.Verb != decide.Apply {
			continue
		}
		for _, defined := range kube.TypesDefinedBy(action.Copy.Manifest.Object()) {
			m.expected[action.Cluster] = m.expected[action.Cluster].Union(sets.New(defined.GroupVersionKind))
		}
	}
}
