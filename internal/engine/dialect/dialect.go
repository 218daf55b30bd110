// Package dialect is the contract between the engine and the APIs that users speak to it in.
// A dialect turns its objects into workloads and registrations, and reports into their status. It delivers nothing.
package dialect

import (
	"context"
	"encoding/json"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
)

// Dialect is one family of APIs.
type Dialect interface {
	// Definitions are the CRDs to install before anything else.
	Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error)
	// StartWatches starts the dialect's mirrors with hubcache.StartMirror. It writes nothing.
	StartWatches(Host)
	// Run does the dialect's own writing until ctx ends. It starts once the mirrors are in sync, and only in the leader.
	Run(ctx context.Context)

	// Owns reports whether hub objects of a kind are this dialect's. The first dialect that says so has them.
	Owns(schema.GroupKind) bool
	// Resolve says what the user asks for with an object. The binding is nil if there is none yet. It does no I/O.
	Resolve(object *hubcache.Object, binding *work.ResourceBinding) workload.Workload
	// Status returns the whole status for the object, or nil to leave it alone. It does no I/O.
	Status(Findings) (json.RawMessage, error)
	// Finalizer, unless empty, holds the dialect's objects until their copies are gone. Their deletion then starts with the request.
	Finalizer() string
	// Preserves reports whether the copies of a deleted object are promised to stay, though its binding may not say so yet.
	// The object is its last known state, or nil. It may read the hub.
	Preserves(ctx context.Context, binding *work.ResourceBinding, object *hubcache.Object) (bool, error)

	// Registration returns the member that an edit describes, or nil if it is of none of this dialect's.
	Registration(Edit) *fleet.Registration
	// Assume returns the dialect as it would resolve objects after an edit, with those members.
	// If the edit is of one of its own objects, affects tells which hub objects that may matter to.
	Assume(edit Edit, members *fleet.Fleet) (assumed Dialect, affects func(*hubcache.Object) bool)
}

// Edit is a write that the hub has not stored.
type Edit struct {
	Resource        schema.GroupResource
	Kind            schema.GroupVersionKind
	Namespace, Name string
	// JSON is the whole object, and nil for a deletion.
	JSON json.RawMessage
}

// Seeder is a dialect that puts objects of its own on a new hub.
type Seeder interface {
	// Seed runs at every start and in every process, while the definitions are being installed. The hub is not ready before it ends.
	Seed(context.Context, hubcache.Clients) error
}

// Host is what the engine offers a dialect.
type Host struct {
	Hub   *hubcache.Hub
	Fleet *fleet.Fleet
	// Wake has the engine look at workloads again.
	Wake func(...workload.Key)
	// Binding returns a workload's binding, or nil.
	Binding func(workload.Key) *work.ResourceBinding
	// NamespacesChanged, unless nil, hears that the overrides of the named Namespaces, or with no name of any, may have changed.
	NamespacesChanged func(names ...string)
}

// Findings are all that an object's status is derived from.
type Findings struct {
	Object   *hubcache.Object
	Workload workload.Workload
	Report   workload.Report
	// Binding is the binding as it is about to be written.
	Binding *work.ResourceBinding
	// Divided is true when the targets share the replicas.
	Divided bool
	// Failed is set when a staged rollout has halted or rolled back.
	Failed *muster.Verdict
	Now    time.Time
}
