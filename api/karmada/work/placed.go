package work

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Placed is the outcome of placement, and all that placement remembers from one run to the next.
type Placed struct {
	// Clusters are the targets, by name.
	Clusters []TargetCluster `json:"clusters,omitempty"`
	// GracefulEvictionTasks are the clusters that the workload is moving away from.
	GracefulEvictionTasks []EvictionTask `json:"gracefulEvictionTasks,omitempty"`
	// Divided is true when the targets share the replicas.
	Divided bool `json:"divided,omitempty"`
	// RetiredCompletions are those of a divided Job that ended in clusters which have since left the fleet.
	RetiredCompletions int32 `json:"retiredCompletions,omitempty"`
	// PlacementDigest identifies the rules that the targets were chosen by.
	PlacementDigest string `json:"placementDigest,omitempty"`
	// WaitingSince is when placement began to wait for members to report their types or capacity.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// BackOffs are the clusters that lately could not run their share.
	BackOffs []BackOff `json:"backOffs,omitempty"`
	// FailedOver is true once failover has moved replicas. They then stay until the rules change or a rebalancer asks.
	FailedOver bool `json:"failedOver,omitempty"`
	// FailoverPause is set when most members went silent at once, which puts the hub's own network in doubt.
	FailoverPause *FailoverPause `json:"failoverPause,omitempty"`
	// DrainedFrom names the clusters that `muster drain` has asked the workload to leave.
	DrainedFrom []string `json:"drainedFrom,omitempty"`
	// AffinityName is the group of clusterAffinities in use.
	AffinityName string `json:"affinityName,omitempty"`
	// RescheduleTriggeredAt is the time of the last request to place afresh that has been carried out.
	RescheduleTriggeredAt *metav1.Time `json:"rescheduleTriggeredAt,omitempty"`
}

// EvictionTask keeps replicas running in a cluster until their replacements are available.
type EvictionTask struct {
	// FromCluster is the cluster that shrinks.
	FromCluster string `json:"fromCluster"`
	// Replicas is how many it still runs beyond its share.
	Replicas *int32 `json:"replicas,omitempty"`
	// Reason is Moved, Drained, TaintUntolerated, ClusterNotReady or ApplicationFailure.
	Reason string `json:"reason"`
	// Producer is always muster.
	Producer string `json:"producer"`
	// PurgeMode is Gracefully, or Never for a copy that is left behind.
	PurgeMode string `json:"purgeMode,omitempty"`
	// GracePeriodSeconds is the longest that the replicas are kept. A drain has no limit.
	GracePeriodSeconds int32 `json:"gracePeriodSeconds,omitempty"`
	// CreationTimestamp is when the move began.
	CreationTimestamp metav1.Time `json:"creationTimestamp"`
}

// ReasonDrained is that of an EvictionTask which `muster drain` has caused.
const ReasonDrained = "Drained"

// TargetCluster is one cluster's share.
type TargetCluster struct {
	Name string `json:"name"`
	// Replicas is absent for a kind without replicas.
	Replicas *int32 `json:"replicas,omitempty"`
	// Completions is a divided Job's share of them.
	Completions *int32 `json:"completions,omitempty"`
	// Arriving marks the destination of a move that is under way.
	Arriving bool `json:"arriving,omitempty"`
}

// BackOff limits a cluster's share for a while.
type BackOff struct {
	Cluster string `json:"cluster"`
	// Replicas is the most that the cluster is given.
	Replicas int32 `json:"replicas"`
	// Reason is Unschedulable or ApplicationFailure.
	Reason string `json:"reason"`
	// Count is how often this has happened in a row. Each time doubles the wait.
	Count int32 `json:"count"`
	// Since is when the limit was set.
	Since metav1.Time `json:"since"`
	// Until is when the cluster is tried again.
	Until metav1.Time `json:"until"`
}

// FailoverPause holds failover back.
type FailoverPause struct {
	// Until is set once members are returning, and leaves the last of them the time to do so.
	Until *metav1.Time `json:"until,omitempty"`
}

// PassedOver groups the clusters that placement refused for one reason.
type PassedOver struct {
	// Reason completes a sentence about them, such as "do not match the selector".
	Reason string `json:"reason"`
	// Count is how many there are.
	Count int32 `json:"count"`
	// Clusters names the first of them.
	Clusters []string `json:"clusters,omitempty"`
}
