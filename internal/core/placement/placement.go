// Package placement decides which clusters hold a workload, and how many replicas each runs.
package placement

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// Input is all that placement looks at.
type Input struct {
	// Seed is the workload's key. It breaks ties, so that no cluster wins them all.
	Seed string

	// Placement and Failover come from a propagation policy.
	Placement policy.Placement
	Failover  *policy.Failover
	// Only, unless nil, names the clusters that a federated object selects. Empty, it asks for no copy anywhere.
	// Taints do not apply to such an object.
	Only sets.Set[string]
	// Unmatched is true when Only is empty because a selector matches no member. That asks for nothing to be removed.
	Unmatched bool
	// Preference divides a federated object's replicas.
	Preference *workload.Preference

	// Replicas is nil for a kind without. For a Job it is the parallelism.
	Replicas *int32
	// Whole is true when the replicas are not known to be alike, so that a policy does not start to divide them.
	Whole bool
	// Single is true for a kind without replicas that counts as one, so that a policy which divides gives it one cluster.
	Single bool
	// Requests are those of one replica.
	Requests corev1.ResourceList
	// Completions is set for a Job that has them.
	Completions *int32
	// Finished work gains no targets.
	Finished bool

	// Passive is true for an object that runs no pods. It serves what does, so a drain never takes it away.
	Passive bool
	// DrainFrom names the clusters that the workload is to leave if it can.
	DrainFrom []string
	// Limit says which members the workload's namespace may use.
	Limit workload.ClusterLimit

	// Fleet is every member, sorted by name.
	Fleet []*workload.Cluster
	// Presence says whether a member serves the workload's type.
	Presence func(cluster string) muster.Presence

	// Previous is the last Decision's Placed.
	Previous work.Placed
	// Copies are the copies that have been seen, by cluster.
	Copies map[string]Copy
	// RescheduleAt is when a fresh placement was last asked for. Each request is carried out once.
	RescheduleAt time.Time
	Now          time.Time

	// Exhaustive has PassedOver name every cluster that is no target, which is too much for a binding.
	Exhaustive bool
}

// Copy is what placement needs to know about the copy in one cluster.
type Copy struct {
	Ready, Available int32
	// State has been the copy's since Since.
	State muster.State
	Since time.Time
	// Unschedulable pods fit on no node. There have been some since UnschedulableSince.
	Unschedulable      int32
	UnschedulableSince time.Time
	// Finished is true once work that runs to completion has ended there.
	Finished bool
}

// Decision says where the workload is to be now.
type Decision struct {
	// Placed is to be stored, and handed back as Previous.
	Placed work.Placed
	// Holders are the clusters that are to hold a copy, by name.
	Holders []Holder
	// Abandoned names the clusters whose copy is to be left as it is: neither updated nor deleted.
	Abandoned []string
	// Purged names the clusters that failover has just taken the workload from, with purgeMode Directly.
	Purged []string
	// Divided is true when the targets share the replicas.
	Divided bool
	// PassedOver says why the other clusters are not targets.
	PassedOver []work.PassedOver
	// Refusal is set when the workload could not be placed as asked. Holders are still to be served.
	Refusal *muster.Verdict
	// RecheckAt is when the passing of time alone may change the decision. It is zero for never.
	RecheckAt time.Time
}

// Holder is a cluster that is to hold a copy.
type Holder struct {
	Cluster string
	// Replicas is the number to write, which during a move may exceed the cluster's share. It is nil for a kind without.
	Replicas *int32
	// Completions is a divided Job's share of them.
	Completions *int32
	// Target is false for a cluster that only drains.
	Target bool
}

// NeedsCapacity reports whether Place looks at the members' free capacity under this placement.
func NeedsCapacity(p *policy.Placement) bool {
	chooses := slices.ContainsFunc(p.SpreadConstraints, func(c policy.SpreadConstraint) bool { return c.MaxGroups > 0 })
	return boundedByCapacity(p) || chooses && len(p.ReplicaScheduling.StaticWeights()) == 0
}

// boundedByCapacity reports whether a cluster is given no more than it has room for.
func boundedByCapacity(p *policy.Placement) bool {
	s := p.ReplicaScheduling
	if !s.Divides() {
		return false
	}
	for _, term := range p.ClusterAffinities {
		if len(term.OverflowAffinities) > 0 {
			return true
		}
	}
	return s.ReplicaDivisionPreference == policy.Aggregated || s.WeightPreference != nil && s.WeightPreference.DynamicWeight != ""
}

// Considers reports whether any of a placement's affinities chooses a cluster.
func Considers(p *policy.Placement, c *workload.Cluster) bool {
	for _, g := range groupsOf(p) {
		for _, tier := range g.tiers {
			if Matches(tier, c) {
				return true
			}
		}
	}
	return false
}
