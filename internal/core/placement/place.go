package placement

import "muster.dev/muster/api/karmada/work"

// Place decides where a workload is to be.
func Place(in Input) Decision {
	var d Decision
	for _, c := range in.Fleet {
		if !c.Evacuating && Matches(in.Placement.ClusterAffinity, c) && (in.Only == nil || in.Only.Has(c.Name)) {
			d.Placed.Clusters = append(d.Placed.Clusters, work.TargetCluster{Name: c.Name, Replicas: in.Replicas})
			d.Holders = append(d.Holders, Holder{Cluster: c.Name, Replicas: in.Replicas, Target: true})
		}
	}
	return d
}
