package plan

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/forecast"
)

// Report is what `muster plan` prints. Its JSON is public.
type Report struct {
	// Changes is true when anything would change, on the hub or in a member.
	Changes bool `json:"changes"`
	// Complete is false when something could not be read or known. Notes, or a workload's Unknown, say what.
	Complete bool `json:"complete"`
	// Objects are those in the files.
	Objects   []Object   `json:"objects"`
	Workloads []Workload `json:"workloads"`
	Notes     []string   `json:"notes,omitempty"`
}

// Reference names a hub object.
type Reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Reference) String() string {
	key := workload.Key{Namespace: r.Namespace, Name: r.Name}
	key.Kind = r.Kind
	return key.String()
}

// Object is what applying one document does on the hub: Create, Update or None.
type Object struct {
	Reference
	Action Action `json:"action"`
	// Unselected is true for an object that could be delivered, and that no policy selects.
	Unselected bool `json:"unselected,omitempty"`
}

// Action is what happens to an object.
type Action string

// The actions. The last two write nothing.
const (
	Create Action = "Create"
	Update Action = "Update"
	// Scale changes the replicas and nothing else.
	Scale  Action = "Scale"
	Delete Action = "Delete"
	// Release leaves a copy running, without muster's marks.
	Release Action = "Release"
	// Fail means that the copy cannot be delivered.
	Fail Action = "Fail"
	None Action = "None"
)

// Workload is what becomes of one hub object's copies, once every move has ended.
type Workload struct {
	Reference
	// Policy and PolicyBefore are as in "PropagationPolicy/web".
	Policy       string `json:"policy,omitempty"`
	PolicyBefore string `json:"policyBefore,omitempty"`
	// RequiredBy names the workloads that it follows as a dependency.
	RequiredBy []string `json:"requiredBy,omitempty"`
	// Adopts is true when objects that are in the way are taken over.
	Adopts bool `json:"adopts,omitempty"`
	// Verdict is set when it is not placed as asked, or is being deleted.
	Verdict *muster.Verdict `json:"verdict,omitempty"`
	// Unknown says why its placement cannot be told. The copies are then shown where they are now.
	Unknown    string            `json:"unknown,omitempty"`
	Copies     []Copy            `json:"copies"`
	PassedOver []work.PassedOver `json:"passedOver,omitempty"`
	Diffs      []Diff            `json:"diffs,omitempty"`
	Rollout    *Rollout          `json:"rollout,omitempty"`
}

func (w *Workload) changes() bool {
	return slices.ContainsFunc(w.Copies, func(c Copy) bool { return c.Action != None && c.Action != Fail || c.newlyRetained })
}

// deletesRetained reports whether a retained copy is to go, which a change to the workload that uses it can bring about.
func (w *Workload) deletesRetained(o *forecast.Outcome) bool {
	return slices.ContainsFunc(w.Copies, func(c Copy) bool { return c.Action == Delete && o.Binding.Spec.RetainedIn(c.Cluster) != nil })
}

// Copy is what happens in one cluster.
type Copy struct {
	Cluster string `json:"cluster"`
	Action  Action `json:"action"`
	// Before and After are nil where there is no copy.
	Before *Content `json:"before,omitempty"`
	After  *Content `json:"after,omitempty"`
	// Overrides names the sources of the overrides, in order.
	Overrides []string `json:"overrides,omitempty"`
	// Note says when the action happens, or why there is none.
	Note string `json:"note,omitempty"`
	// Retained is the reason why a copy that is no longer wanted stays, such as HoldsData. The action is then None.
	Retained string `json:"retained,omitempty"`
	// MayBeSpared marks a Delete that the gate does not carry out if it finds the copy in use, or holding data.
	MayBeSpared bool `json:"mayBeSpared,omitempty"`

	newlyRetained bool
}

// Content sums up a copy.
type Content struct {
	// Replicas is nil for a kind without.
	Replicas *int32 `json:"replicas,omitempty"`
	// Revision is as in a binding: it leaves out the replicas, and is empty for a Secret.
	Revision string `json:"revision,omitempty"`
}

// Diff is the change that some clusters have in common.
type Diff struct {
	Clusters []string `json:"clusters"`
	// Base is set for new copies that are shown against the new copy in that cluster.
	Base string `json:"base,omitempty"`
	// Hunks are those of a unified diff.
	Hunks string `json:"hunks"`
}
