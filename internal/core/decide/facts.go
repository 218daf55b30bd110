package decide

import (
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
)

// Facts are all that a decision depends on.
type Facts struct {
	Key workload.Key
	// Object is nil only on positive evidence that the user deleted it. Workload is then zero.
	Object   *Object
	Workload workload.Workload
	// Kind is that of the copies.
	Kind *kinds.Kind
	// Users are the workloads that the object follows as a dependency, or did, by name.
	Users []User

	// Binding is the stored one, and blank for a new workload.
	Binding *work.ResourceBinding
	// BindingDeleted is true when the user deleted the binding, and not its namespace.
	BindingDeleted bool
	// Promised is true when a policy promises to preserve the copies of a deleted object, whether or not the binding says so yet.
	Promised bool

	// Fleet is every member, sorted by name. Presence says whether one serves the copies' type.
	Fleet    []*workload.Cluster
	Presence func(cluster string) muster.Presence
	// Copies are those that have been seen, by cluster.
	Copies map[string]placement.Copy

	// Suspended is true while nothing may be written to any member.
	Suspended bool
	// NamespaceUnread is true until the object's namespace is known, and Limit is that namespace's.
	NamespaceUnread bool
	Limit           workload.ClusterLimit
	// Awaits, unless nil, names an object that is to reach a copy's cluster before it, and has not.
	Awaits  func(wanted *desired.Copy, needs []kinds.Dependency) (workload.Key, bool)
	Rollout RolloutFacts

	Now time.Time
	// Exhaustive has placement name every cluster that is no target.
	Exhaustive bool
}

// Object is the hub object.
type Object struct {
	work.ObjectReference
	// Terminating is true while finalizers hold up its deletion.
	Terminating bool
	// HeldByDialect is true for a kind whose finalizer waits for the copies, as a federated object's does.
	HeldByDialect bool
}

// RolloutFacts are those of a staged rollout. They are zero for a workload that has none.
type RolloutFacts struct {
	Policy *rollout.Policy
	// Load returns the revision that is stored under a name, or nil.
	Load func(name string) *rollout.Content
	// Salt goes into a new revision.
	Salt string
	// Watch is the last Decision's.
	Watch rollout.Watch
	// Peers are the objects that it is staged with.
	Peers rollout.Peers
	// StoreRefused, unless empty, is why the hub would not store the new revision.
	StoreRefused string
}
