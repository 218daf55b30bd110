package work

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

// Change is one line of a binding's history: copies, or the workload as a whole, took on a state, a cause or a revision.
// Copies that did the same within a minute share a line.
type Change struct {
	// Time is when the first of them did.
	Time metav1.Time `json:"time"`
	// Verdict is that of the first. Routine news has no message.
	muster.Verdict `json:",inline"`
	// Clusters names the first few of the copies. It is empty for a change to the workload as a whole.
	Clusters []string `json:"clusters,omitempty"`
	// More counts the copies that Clusters does not name.
	More int32 `json:"more,omitempty"`
	// Generation is the generation of the hub object that they held, or were being sent.
	Generation int64 `json:"generation,omitempty"`
	// Revision identifies the manifest that they held. It is left out for a Secret, and where overrides make them differ.
	Revision string `json:"revision,omitempty"`
}
