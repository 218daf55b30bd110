package work

// Placed is the outcome of placement, and all that placement remembers from one run to the next.
type Placed struct {
	// Clusters are the targets, by name.
	Clusters []TargetCluster `json:"clusters,omitempty"`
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
