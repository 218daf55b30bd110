package decide

import (
	"cmp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
)

func TestGate(t *testing.T) {
	var (
		config    = Removal{Kind: schema.GroupKind{Kind: "ConfigMap"}}
		set       = Removal{Kind: schema.GroupKind{Group: "apps", Kind: "StatefulSet"}}
		custom    = Removal{Kind: schema.GroupKind{Group: "example.com", Kind: "Database"}}
		claim     = Removal{Kind: ClaimKind}
		namespace = Removal{Kind: NamespaceKind}
		crd       = Removal{Kind: DefinitionKind}
		federated = Removal{Kind: NamespaceKind, Cascade: true}
		orphaning = Removal{Kind: set.Kind, Options: &work.DeleteOptions{PropagationPolicy: metav1.DeletePropagationOrphan}}
		awaiting  = Removal{Kind: set.Kind, Options: &work.DeleteOptions{PropagationPolicy: metav1.DeletePropagationForeground}}

		foreign = []Related{{Kind: "Pod", Name: "theirs"}}
		staying = []Related{{Kind: "Deployment", Name: "web", Binding: "shop/web"}}
		leaving = []Related{{Kind: "Deployment", Name: "web", Binding: "shop/web", Leaving: true}}

		data       = Evidence{HoldsData: true}
		ownsClaim  = Evidence{Claims: []Related{{Kind: ClaimKind.Kind, Name: "data"}}}
		promised   = Evidence{Hub: HubState{Preserved: true}}
		orphan     = Evidence{Hub: HubState{Propagation: metav1.DeletePropagationOrphan}}
		foreground = Evidence{Hub: HubState{Propagation: metav1.DeletePropagationForeground}}
	)
	for _, c := range []struct {
		name    string
		removal Removal
		cause   work.RemovalCause
		found   Evidence
		want    string
	}{
		{"nothing in the way", config, work.Implied, Evidence{}, "Delete/Background"},
		{"the hub is suspended", config, work.ByDeletion, Evidence{Hub: HubState{Suspended: true}}, "Hold/DispatchSuspended"},
		{"a recorded promise", config, work.ByPreservingDeletion, Evidence{}, "Release/Preserved"},
		{"a promise just made", config, work.ByDeletion, promised, "Release/Preserved"},
		{"a promise, and a move", config, work.Implied, promised, "Delete/Background"},

		{"data, implied", claim, work.Implied, data, "Retain/HoldsData"},
		{"data, deleted", claim, work.ByDeletion, data, "Delete/Background"},
		{"data, pruned", claim, work.ByPrune, data, "Delete/Background"},
		{"data, by policy", claim, work.ByPolicy, data, "Delete/Background"},
		{"a claim, purged", claim, work.ByPurge, data, "Retain/HoldsData"},
		{"other data, purged", custom, work.ByPurge, data, "Delete/Background, claims freed"},
		{"a claim's owner", custom, work.Implied, ownsClaim, "Retain/HoldsData"},
		{"a claim's owner, purged", custom, work.ByPurge, ownsClaim, "Delete/Background, claims freed"},
		{"a StatefulSet", set, work.Implied, ownsClaim, "Delete/Background, claims freed"},
		{"a StatefulSet, deleted", set, work.ByDeletion, ownsClaim, "Delete/Background"},

		{"used by a copy", config, work.Implied, Evidence{Users: staying}, "Retain/InUse"},
		{"used by a stranger", config, work.Implied, Evidence{Users: foreign}, "Retain/InUse"},
		{"used, by policy", config, work.ByPolicy, Evidence{Users: staying}, "Retain/InUse"},
		{"used by what leaves", config, work.Implied, Evidence{Users: leaving}, "Hold/Removing"},
		{"used, and deleted", config, work.ByDeletion, Evidence{Users: staying}, "Delete/Background"},

		{"an empty namespace", namespace, work.Implied, Evidence{}, "Delete/Background"},
		{"with others' objects", namespace, work.Implied, Evidence{Contents: foreign}, "Retain/HoldsData"},
		{"with others', deleted", namespace, work.ByDeletion, Evidence{Contents: foreign}, "Release/NotEmpty"},
		{"with others', by policy", namespace, work.ByPolicy, Evidence{Contents: foreign}, "Release/NotEmpty"},
		{"with a copy", namespace, work.Implied, Evidence{Contents: staying}, "Retain/InUse"},
		{"with a copy, pruned", namespace, work.ByPrune, Evidence{Contents: staying}, "Release/NotEmpty"},
		{"with what leaves", namespace, work.ByDeletion, Evidence{Contents: leaving}, "Hold/Removing"},
		{"a CRD with objects", crd, work.ByDeletion, Evidence{Contents: foreign}, "Release/NotEmpty"},
		{"a FederatedNamespace", federated, work.Implied, Evidence{Contents: foreign}, "Retain/HoldsData"},
		{"one taken off the list", federated, work.ByPlacement, Evidence{Contents: foreign}, "Delete/Background"},
		{"the hub's own namespace", federated, work.ByDeletion, Evidence{IsHubNamespace: true}, "Release/Preserved"},

		{"the request orphans", set, work.ByDeletion, orphan, "Delete/Orphan"},
		{"the request waits", set, work.ByDeletion, foreground, "Delete/Foreground"},
		{"it was leaving already", set, work.ByEvacuation, orphan, "Delete/Orphan"},
		{"the annotation orphans", orphaning, work.ByDeletion, foreground, "Delete/Orphan"},
		{"orphaning wins", awaiting, work.ByDeletion, orphan, "Delete/Orphan"},
	} {
		c.removal.Cause = c.cause
		ruling := Gate(c.removal, lookUp(c.removal.Lookups(), c.found))
		got := string(ruling.Verb) + "/" + cmp.Or(ruling.Reason, string(ruling.Options.PropagationPolicy))
		if ruling.FreeClaims {
			got += ", claims freed"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// lookUp leaves out what the gate does not ask for, as the engine does.
func lookUp(lookups Lookups, found Evidence) Evidence {
	if !lookups.Contents {
		found.Contents = nil
	}
	if !lookups.Users {
		found.Users = nil
	}
	if !lookups.Claims {
		found.Claims = nil
	}
	return found
}
