package work

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PartReference names a hub object that is staged together with others.
type PartReference struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (p PartReference) String() string { return p.Kind + " " + p.Name }

// Part is a revision of another object, which goes through the gates of the revision that lists it.
type Part struct {
	PartReference `json:",inline"`
	// Revision and StartedAt are those in the object's own binding.
	Revision  int64       `json:"revision"`
	StartedAt metav1.Time `json:"startedAt"`
	// Retry asks an object whose revision has failed to begin it again.
	Retry bool `json:"retry,omitempty"`
}

// Part returns the entry for a revision of another object, or nil.
func (r *Revision) Part(object PartReference, revision *Revision) *Part {
	for i := range r.Parts {
		if p := &r.Parts[i]; p.PartReference == object && p.Revision == revision.Number && p.StartedAt.Equal(&revision.StartedAt) {
			return p
		}
	}
	return nil
}

// Revisions returns the present revision and those that are kept, newest first.
func (r *Rollout) Revisions() []Revision { return append([]Revision{r.Revision}, r.History...) }
