package workload

import "muster.dev/muster/api/karmada/policy"

// Override is one rule's changes to a manifest. Stored revisions hold it as JSON.
type Override struct {
	// Source names where the rule is written, such as "OverridePolicy/nginx".
	Source string `json:"source"`
	// Clusters are those that the rule applies in. Nil is all.
	Clusters   *policy.ClusterAffinity `json:"clusters,omitempty"`
	Overriders policy.Overriders       `json:"overriders"`
}
