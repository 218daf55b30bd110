package workload

import "muster.dev/muster/api/karmada/policy"

// Override is one rule's changes to a manifest.
type Override struct {
	// Source names where the rule is written, such as "OverridePolicy/nginx".
	Source     string
	Overriders policy.Overriders
}
