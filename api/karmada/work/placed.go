package work

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Placed is the outcome of placement, and all that placement remembers from one run to the next.
type Placed struct {
	// Clusters are the targets, by name.
	Clusters []TargetCluster `json:"clusters,omitempty"`
	// GracefulEvictionTasks are the clusters that the workload is moving away from.
	GracefulEvictionTasks []EvictionTask `json:"gracefulEvictionTasks,omitempty"`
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
	// Reason is Moved, TaintUntolerated, ClusterNotReady or ApplicationFailure.
	Reason string `json:"reason"`
	// Producer is always muster.
	Producer string `json:"producer"`
	// PurgeMode is Gracefully, or Never for a copy that is left behind.
	PurgeMode string `json:"purgeMode,omitempty"`
	// GracePeriodSeconds is the longest that the replicas are kept.
	GracePeriodSeconds int32 `json:"gracePeriodSeconds,omitempty"`
	// CreationTimestamp is when the move began.
	CreationTimestamp metav1.Time `json:"creationTimestamp"`
}

// TargetCluster is one cluster's share.
type TargetCluster struct {
	Name string `json:"name"`
	// Replicas is absent for a kind without replicas.
	Replicas *int32 `json:"replicas,omitempty"`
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
