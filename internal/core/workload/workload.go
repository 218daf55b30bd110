package workload

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
)

// Workload is what a user asks for with one hub object, in either dialect.
type Workload struct {
	// Source is the hub object's type, in the version that the workload is to be read in.
	Source schema.GroupVersionKind
	// Type is that of the copies. Their name and namespace are the hub object's.
	Type schema.GroupVersionKind
	// Template is the manifest before shares and overrides.
	Template json.RawMessage
	// Overrides are the rules that change it for some clusters, in order.
	Overrides []Override

	// Freeze is set when nothing decides where the workload goes. Its copies then stay where they are.
	Freeze *Freeze
	// Policy, Placement and Failover come from a propagation policy.
	Policy    *work.PolicyReference
	Placement policy.Placement
	Failover  *policy.Failover
	// RecordsPlacement has the binding hold those two, so that they can stay in force when the policy changes lazily.
	RecordsPlacement bool
	// Application names the application as part of which the policy selects it, if it does. The parts break ties alike.
	Application string
	// Hook is set for a Job or Pod that Helm waits for.
	Hook *Hook
	// Selects, unless nil, chooses the clusters instead, and Preference may divide the replicas among them.
	Selects    func(*Cluster) bool
	Preference *Preference
	// Named are the clusters that are chosen by name, members or not, so that a typo does not read as "nowhere".
	Named []string
	// Unmatched is true when a selector behind Selects matches no member, which is more likely a typo than a wish.
	Unmatched bool
	// Listed names the clusters of a FederatedNamespace that lists them. It is nil for any other workload.
	Listed []string
	// RescheduleAt is when a fresh placement was last asked for.
	RescheduleAt time.Time

	// Suspension stops the writes to some clusters or all.
	Suspension *policy.Suspension
	// Adopt takes over objects that are in the way, unless ConflictResolution or an override of it says otherwise.
	Adopt bool
	// ConflictResolution is the hub object's annotation of that name, which the template lacks.
	ConflictResolution string
	// Preserve keeps the copies when the hub object is deleted.
	Preserve bool
	// PruneRetained lets implied removals take data too.
	PruneRetained bool
	// DeleteOptions are those to delete the copies with. DeleteOptionsErr is set when they cannot be read.
	DeleteOptions    *work.DeleteOptions
	DeleteOptionsErr error
	// RetainReplicas is a federated object's field of that name.
	RetainReplicas bool
	// Cascade lets the deletion of a copy take other objects with it.
	Cascade bool
	// PropagateDeps has the objects that the template names follow it.
	PropagateDeps bool
	// NeedsUnknown is true when the reader may not see whether it does.
	NeedsUnknown bool
}

// Adopts says whether an object in the way is taken over, given a conflict-resolution annotation and what holds without one.
func Adopts(conflictResolution string, otherwise bool) bool {
	return conflictResolution == "overwrite" || conflictResolution != "abort" && otherwise
}
