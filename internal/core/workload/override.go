package workload

import (
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/policy"
)

// Override is one rule's changes to a manifest. Stored revisions hold it as JSON.
type Override struct {
	// Source names where the rule is written, such as "OverridePolicy/nginx".
	Source string `json:"source"`
	// Clusters are those that the rule applies in. Nil is all.
	Clusters   *policy.ClusterAffinity `json:"clusters,omitempty"`
	Overriders policy.Overriders       `json:"overriders"`
}

// FederatedSource is the Source of a federated object's own overrides.
const FederatedSource = "spec.overrides"

// Federated reports whether the rule was written for KubeFed.
func (o *Override) Federated() bool { return o.Source == FederatedSource }

// Sets reports whether the rule writes the field at a JSON Pointer, by itself or with a parent.
func (o *Override) Sets(pointer string) bool {
	return slices.ContainsFunc(o.Overriders.Plaintext, func(p policy.PlaintextOverrider) bool {
		return p.Operator != policy.Remove && strings.HasPrefix(pointer+"/", p.Path+"/")
	})
}
