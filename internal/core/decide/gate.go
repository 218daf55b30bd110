package decide

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
)

// Removal is what the gate is told about a copy that is to go.
type Removal struct {
	Cause work.RemovalCause
	// Kind is the copy's.
	Kind schema.GroupKind
	// Cascade is true for a FederatedNamespace, whose removal may take its contents if it is asked for.
	Cascade bool
	// Options are those of a deleted federated object, or nil.
	Options *work.DeleteOptions
}

// The kinds whose deletion takes other objects with it, or is the loss of data itself.
var (
	NamespaceKind  = schema.GroupKind{Kind: "Namespace"}
	DefinitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	ClaimKind      = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind     = schema.GroupKind{Kind: "PersistentVolume"}
)

// PodKinds are Kubernetes' own kinds that run pods, each owner before what it owns.
var PodKinds = []schema.GroupKind{
	{Group: "batch", Kind: "CronJob"},
	{Group: "batch", Kind: "Job"},
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Kind: "ReplicationController"},
	{Kind: "Pod"},
}

// asked reports whether the user asked for this very removal.
func (r Removal) asked() bool {
	return !slices.Contains([]work.RemovalCause{work.Implied, work.ByTakeover, work.ByPurge, work.ByPolicy}, r.Cause)
}

// takesData reports whether the removal may lose data of any sort.
func (r Removal) takesData() bool { return r.asked() || r.Cause == work.ByPolicy }

// takesOwnData reports whether it may delete a copy of a kind that holds data.
func (r Removal) takesOwnData() bool {
	return r.takesData() || r.Cause == work.ByPurge && r.Kind != ClaimKind && r.Kind != VolumeKind
}

func (r Removal) runsPods() bool { return slices.Contains(PodKinds, r.Kind) }

// Lookups say which of the Evidence about other objects the gate needs.
type Lookups struct{ Contents, Users, Claims bool }

// Lookups returns what must be read in the member before this removal.
func (r Removal) Lookups() Lookups {
	container := r.Kind == NamespaceKind || r.Kind == DefinitionKind
	return Lookups{
		Contents: container && !r.TakesContents() && r.Cause != work.ByPreservingDeletion,
		Users:    !r.asked() && !r.runsPods() && !container,
		Claims:   !r.takesData() && r.Kind != schema.GroupKind{Kind: "Pod"}, // a pod's own claims are scratch space
	}
}

// TakesContents reports whether a namespace goes with all that it holds, whoever made it.
func (r Removal) TakesContents() bool {
	return r.Cascade && r.takesData() && r.Cause != work.ByPreservingDeletion
}

// MaySpare reports whether what the gate finds in the member could keep the copy there.
func (r Removal) MaySpare() bool {
	lookups := r.Lookups()
	return lookups.Contents || lookups.Users || lookups.Claims && !r.freesClaims()
}

// freesClaims reports whether the copy goes and leaves its claims behind, since a copy that ran on could be a second primary.
func (r Removal) freesClaims() bool { return r.runsPods() || r.Cause == work.ByPurge }

// Evidence is the hub and the member as they are just before a deletion.
type Evidence struct {
	Hub HubState
	// HoldsData is true when the rules of the copy's kind say so.
	HoldsData bool
	// Contested is true when another hub with the same identity writes to the copy too.
	Contested bool
	// IsHubNamespace is true when the member is the hub's own server, and the copy one of its namespaces.
	IsHubNamespace bool
	// Contents are the objects in a Namespace or of a CRD, beyond those that every cluster makes.
	Contents []Related
	// Users are the objects that name the copy, and Claims the claims and volumes that the garbage collector would delete with it.
	Users, Claims []Related
}

// HubState is what a live read of the hub says of one binding.
type HubState struct {
	Suspended bool
	// Preserved is true when a promise to keep the copies covers a deletion of the hub object.
	Preserved bool
	// Propagation is the explicit option that the copy's hub object was deleted with, or "".
	Propagation metav1.DeletionPropagation
}

// Related is another object in the member.
type Related struct {
	Kind, Name string
	// Binding is set for one of this hub's copies.
	Binding string
	// Leaving is true when it is on its way out.
	Leaving bool
}

func (r Related) String() string { return r.Kind + " " + r.Name }

// Ruling is the gate's answer: Delete, Retain, Release or Hold.
type Ruling struct {
	Verb Verb
	// Reason is as in an Action. Message is empty for a Release that the user asked for.
	Reason, Message string
	// Retained goes with Retain.
	Retained *work.RetainedCopy
	// FreeClaims says that the claims must be freed from the copy before it is deleted with Options.
	FreeClaims bool
	Options    work.DeleteOptions
}

// TwinHub says why a contested copy is left alone.
const TwinHub = "another hub with this hub's identity keeps rewriting it, so this hub has stopped writing to it; " +
	"stop one of the two, then run `muster resume` on the other"

// Gate has the last word on a copy that Decide wants deleted or released.
func Gate(r Removal, e Evidence) Ruling {
	staying := func(all []Related) *Related { return first(all, func(o Related) bool { return !o.Leaving }) }
	var (
		foreign  = first(e.Contents, func(o Related) bool { return o.Binding == "" && !o.Leaving })
		resident = staying(e.Contents)
		user     = staying(e.Users)
		awaited  = first(slices.Concat(e.Contents, e.Users), func(o Related) bool { return o.Leaving })
	)
	switch {
	case e.Hub.Suspended:
		return Ruling{Verb: Hold, Reason: string(workload.DispatchSuspended), Message: "its copy is to be removed, but " + HubSuspended}
	case e.Contested:
		return Ruling{Verb: Hold, Reason: string(workload.IdentityConflict), Message: "its copy is to be removed, but " + TwinHub}
	case r.Cause == work.ByPreservingDeletion, r.Cause == work.ByDeletion && e.Hub.Preserved, e.IsHubNamespace:
		return Ruling{Verb: Release, Reason: "Preserved"}

	case e.HoldsData && !r.takesOwnData():
		return retain(holdsData(r.Kind))
	case len(e.Claims) > 0 && !r.takesData() && !r.freesClaims():
		return retain(work.RetainedCopy{Reason: work.HoldsData, Message: "it owns " + e.Claims[0].String()})
	case foreign != nil && !r.takesData():
		return retain(work.RetainedCopy{Reason: work.HoldsData, Message: takes(foreign)})
	case foreign != nil, resident != nil && r.asked():
		return Ruling{Verb: Release, Reason: "NotEmpty", Message: takes(cmp.Or(foreign, resident))}
	case resident != nil:
		return retain(work.RetainedCopy{Reason: work.InUse, Message: takes(resident), UsedBy: resident.Binding})
	case user != nil:
		return retain(work.RetainedCopy{Reason: work.InUse, Message: user.String() + " uses it", UsedBy: user.Binding})
	case awaited != nil:
		return Ruling{Verb: Hold, Reason: string(workload.Removing), Message: "it waits for " + awaited.String() + " to leave"}
	}
	return Ruling{Verb: Delete, FreeClaims: r.Lookups().Claims && r.freesClaims(), Options: r.options(e.Hub)}
}

// options joins the federated object's options with those of the request that deleted it. Either can ask to orphan.
func (r Removal) options(hub HubState) (options work.DeleteOptions) {
	if r.Cause == work.ByDeletion && r.Options != nil {
		options = *r.Options
	}
	// The request's option also holds for a copy that was already leaving for another cause.
	if options.PropagationPolicy == "" || hub.Propagation == metav1.DeletePropagationOrphan {
		options.PropagationPolicy = hub.Propagation
	}
	options.PropagationPolicy = cmp.Or(options.PropagationPolicy, metav1.DeletePropagationBackground)
	return options
}

func retain(retained work.RetainedCopy) Ruling {
	return Ruling{Verb: Retain, Reason: retained.Reason, Message: retained.Message, Retained: &retained}
}

func holdsData(kind schema.GroupKind) work.RetainedCopy {
	return work.RetainedCopy{Reason: work.HoldsData, Message: fmt.Sprintf("a %s holds data", kind.Kind)}
}

func takes(other *Related) string { return "deleting it would also delete " + other.String() }

func first(all []Related, test func(Related) bool) *Related {
	if at := slices.IndexFunc(all, test); at >= 0 {
		return &all[at]
	}
	return nil
}
