package decide

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/desired"
)

// Verb is what happens in one cluster.
type Verb string

// The verbs.
const (
	// Apply makes the cluster hold the copy.
	Apply Verb = "Apply"
	// Hold writes nothing for now, though a write or a removal is due.
	Hold Verb = "Hold"
	// Retain leaves an unwanted copy as it is, with its marks and its place in the binding.
	Retain Verb = "Retain"
	// Release takes muster's marks off the copy, and leaves it running.
	Release Verb = "Release"
	// Forget drops the cluster from the binding, and touches nothing there.
	Forget Verb = "Forget"
	// Delete deletes the copy, if the gate lets it.
	Delete Verb = "Delete"
)

// Action is the decision for one cluster.
type Action struct {
	Cluster string
	Verb    Verb
	// Reason is one CamelCase word. For a Hold it is a workload.Delivery.
	Reason, Message string
	// Copy is set when the cluster is to hold one. Removal is for when it is not.
	Copy    *desired.Copy
	Removal Removal
	// Retained is how the binding lists the copy. A Delete has it while the gate keeps finding the copy in use.
	Retained *work.RetainedCopy
}

// Result is a member's answer to an action on a copy that is not wanted.
type Result struct {
	// Gone is true when the member holds no copy of this binding's any more.
	Gone bool
	// Going is true when the copy is being deleted, or seems to be absent.
	Going bool
	// Retained is set when the gate has spared the copy.
	Retained *work.RetainedCopy
}

// SpecAfter returns the binding's spec, given the results so far by cluster.
func (d *Decision) SpecAfter(results map[string]Result) work.Spec {
	spec := d.Spec
	spec.Leaving, spec.Retained = nil, nil
	var ended []string
	for _, action := range d.Actions {
		switch result := results[action.Cluster]; {
		case action.Copy != nil:
		case action.Verb == Forget || result.Gone:
			ended = append(ended, action.Cluster)
		case result.Retained != nil:
			retained := *result.Retained
			retained.Cluster = action.Cluster
			spec.Retained = append(spec.Retained, retained)
		case action.Retained != nil && !result.Going:
			spec.Retained = append(spec.Retained, *action.Retained)
		default:
			spec.Leaving = append(spec.Leaving, action.Cluster)
		}
	}
	if len(ended) > 0 {
		spec.RemovalRequests = slices.DeleteFunc(slices.Clone(spec.RemovalRequests), func(r work.RemovalRequest) bool {
			return slices.Contains(ended, r.Cluster)
		})
		spec.GracefulEvictionTasks = slices.DeleteFunc(slices.Clone(spec.GracefulEvictionTasks), func(t work.EvictionTask) bool {
			return slices.Contains(ended, t.FromCluster)
		})
	}
	return spec
}
