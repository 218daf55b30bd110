package workload

import (
	"encoding/json"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// Reading is what one object says about itself.
type Reading struct {
	muster.Verdict
	// Replicas is nil for a kind that has none.
	Replicas *muster.Replicas
	// Finished is true once work that runs to completion has ended, well or badly.
	Finished bool
	// Rule names the rule that judged, such as "built-in", "generic" or "TypeRule/widgets".
	Rule string
}

// Cause is what a look at a copy's pods and events found.
type Cause struct {
	// Verdict is Degraded where waiting is unlikely to help, and otherwise Progressing with a better message.
	// It is Unknown when the pods cannot be read, and Healthy for a CronJob whose failed run was an older revision's.
	muster.Verdict
	// Overrules is true for a verdict that the copy's own status cannot show, and that holds even if that reads Healthy.
	Overrules bool
	// Pending is true while a look that may change all this is moments away.
	Pending bool
	// Unschedulable counts the pods of the current revision that fit on no node, and for which none is coming.
	Unschedulable int32
	// Restarts counts those of the containers in the current revision's pods.
	Restarts int32
	// LastFailure is zero once the copy has recovered from it.
	LastFailure work.Failure
}

// Found reports whether there is a cause, and it has a verdict.
func (c *Cause) Found() bool { return c != nil && c.State != "" }

// IsPending reports whether there is a cause, and it is pending.
func (c *Cause) IsPending() bool { return c != nil && c.Pending }

// Delivery says how far the wanted manifest has come in one cluster.
// Its values are the reasons that a binding gives when a copy is not Applied.
type Delivery string

// The stages and failures of delivery.
const (
	// Applied means that the cluster holds the wanted manifest.
	Applied Delivery = "Applied"
	// Applying means that the write is on its way.
	Applying Delivery = "Applying"
	// Waiting means that the write is held back until a dependency arrives or a rollout stage opens.
	Waiting Delivery = "Waiting"
	// DispatchSuspended means that the user has stopped writes to this cluster, and one is due.
	DispatchSuspended Delivery = "DispatchSuspended"
	// TypeNotPresent means that the member does not serve the type.
	TypeNotPresent Delivery = "TypeNotPresent"
	// OverrideFailed means that no manifest could be rendered for this cluster.
	OverrideFailed Delivery = "OverrideFailed"
	// AlreadyExists means that an object which muster does not own is in the way.
	AlreadyExists Delivery = "AlreadyExists"
	// OptedOut means that the member's object is labelled to be left alone.
	OptedOut Delivery = "OptedOut"
	// ApplyFailed means that the member refused the manifest.
	ApplyFailed Delivery = "ApplyFailed"
	// IdentityConflict means that another hub with the same identity writes to the copy too.
	IdentityConflict Delivery = "IdentityConflict"
	// Removing means that the cluster is no longer a target, and its copy is not yet gone.
	Removing Delivery = "Removing"
	// RemovalFailed means that the member refused to delete such a copy.
	RemovalFailed Delivery = "RemovalFailed"
)

// Observation is all that is known about one workload in one cluster.
type Observation struct {
	Cluster string
	// Target is false for a cluster that only still holds a copy: one that is draining, or whose copy is being removed.
	Target bool
	// Share is the number of replicas that the wanted manifest asks for, after overrides. It is nil for a kind without.
	Share *int32
	// Overrides names the override policies behind the wanted manifest.
	Overrides []string

	Delivery Delivery
	// Detail explains any Delivery but Applied.
	Detail string
	// Behind is true when the cluster holds an earlier revision, just as a staged rollout wants it to.
	Behind bool
	// TemplateGeneration is the generation of the hub object that the cluster holds.
	TemplateGeneration int64
	// Revision identifies the content that the cluster holds. It is empty for a Secret.
	Revision string

	// Silence is set when there is no fresh evidence. The fields below are then the last known.
	Silence *Silence
	// Copy is the member's object as JSON. It is nil when there is none, or when only the binding remembers it.
	Copy json.RawMessage
	// Status is the copy's status as its kind reflects it. It outlives Copy, for a silent member and a finished run.
	Status json.RawMessage
	// Reading is nil when no copy has been seen.
	Reading *Reading
	// Cause is nil unless something was found for the copy's present generation.
	Cause *Cause
}

// Restarts is how often the containers of the copy's current pods have been restarted, as far as is known.
func (o *Observation) Restarts() int32 {
	if o.Cause == nil {
		return 0
	}
	return o.Cause.Restarts
}

// Silence says why nothing is heard from a cluster.
type Silence struct {
	Reason, Message string
	// LastSeen is zero for a member that has never answered.
	LastSeen time.Time
}

// ReasonConnecting is that of a silence which is expected to end within moments.
const ReasonConnecting = "Connecting"
