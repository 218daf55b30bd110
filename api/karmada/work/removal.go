package work

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RemovalCause says who wants a copy removed.
type RemovalCause string

// The causes of a removal.
const (
	// Implied is any removal that nobody asked for: it follows from a policy, a label, a taint or failover.
	Implied RemovalCause = ""
	// ByDeletion means that the user deleted the hub object.
	ByDeletion RemovalCause = "Deletion"
	// ByPreservingDeletion is ByDeletion under a promise to keep the copies.
	ByPreservingDeletion RemovalCause = "PreservingDeletion"
	// ByEvacuation is `muster unjoin --delete-copies`.
	ByEvacuation RemovalCause = "Evacuation"
	// ByPrune is `muster prune`.
	ByPrune RemovalCause = "Prune"
	// ByPlacement means that the user took the cluster's name off a FederatedNamespace.
	ByPlacement RemovalCause = "Placement"
	// ByPurge is a failover with purgeMode Directly. It asks for the workload, and never for its claims.
	ByPurge RemovalCause = "Purge"
	// ByTakeover means that a policy which does not preserve copies has taken over from one that did. It asks for nothing.
	ByTakeover RemovalCause = "Takeover"
	// ByPolicy means that the policy wants data removed too.
	ByPolicy RemovalCause = "Policy"
)

// RemovalRequest records that a copy's removal was asked for, until it is gone or wanted again.
type RemovalRequest struct {
	Cluster string `json:"cluster"`
	// Cause is Deletion, PreservingDeletion, Prune, Placement, Purge or Takeover.
	Cause RemovalCause `json:"cause"`
}

// The reasons why a copy is retained.
const (
	// HoldsData means that deleting the copy would lose data.
	HoldsData = "HoldsData"
	// InUse means that something which stays in the cluster needs the copy. It is deleted once nothing does.
	InUse = "InUse"
	// PurgeNever means that failover was told to leave the copy.
	PurgeNever = "PurgeNever"
	// Preserved means that the policy which promised to keep the copy has given way to one that does not want it.
	Preserved = "Preserved"
	// VersionNotServed means that the member stopped serving the copy's API version.
	VersionNotServed = "VersionNotServed"
)

// RetainedCopy is one that an implied removal has spared. It keeps its marks, and is neither updated nor put back.
type RetainedCopy struct {
	Cluster string `json:"cluster"`
	// Reason is HoldsData, InUse, PurgeNever, Preserved or VersionNotServed.
	Reason string `json:"reason"`
	// Message is the reason for a person to read.
	Message string `json:"message,omitempty"`
	// UsedBy is the binding of the copy that uses this one, as "namespace/name", if it has one.
	UsedBy string `json:"usedBy,omitempty"`
}

// RetainedIn returns the record of the copy that is retained in a cluster, or nil.
func (s *Spec) RetainedIn(cluster string) *RetainedCopy {
	if at := slices.IndexFunc(s.Retained, func(r RetainedCopy) bool { return r.Cluster == cluster }); at >= 0 {
		return &s.Retained[at]
	}
	return nil
}

// DeleteOptions are those that the copies of a deleted hub object are deleted with.
type DeleteOptions struct {
	// PropagationPolicy is Orphan, Foreground or, by default, Background.
	PropagationPolicy metav1.DeletionPropagation `json:"propagationPolicy,omitempty"`
	// GracePeriodSeconds is the time that a copy has to end.
	GracePeriodSeconds *int64 `json:"gracePeriodSeconds,omitempty"`
}
