package workload

// Preference is a ReplicaSchedulingPreference.
type Preference struct {
	Total int32
	// Clusters has an entry per cluster, and "*" for the rest. With no entries, shares are even.
	Clusters map[string]ClusterPreference
	// Rebalance lets running replicas move.
	Rebalance bool
	// Inherited are the shares to start from while the workload has no placement of its own yet.
	Inherited map[string]int32
}

// ClusterPreference is one cluster's entry in a Preference.
type ClusterPreference struct {
	Weight, Min int64
	// Max is nil for no limit.
	Max *int64
}

// For returns the entry that holds for a cluster. A cluster without one is to run nothing.
func (p *Preference) For(cluster string) ClusterPreference {
	if len(p.Clusters) == 0 {
		return ClusterPreference{Weight: 1}
	}
	if entry, ok := p.Clusters[cluster]; ok {
		return entry
	}
	if entry, ok := p.Clusters["*"]; ok {
		return entry
	}
	return ClusterPreference{Max: new(int64)}
}
