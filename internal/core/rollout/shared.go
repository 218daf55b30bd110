package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
)

// takeGates lets a revision into a cluster once every lead that has the cluster has opened it.
// A cluster that no lead has gets it when it is Complete.
func (s *Staging) takeGates(r *work.Rollout, pending, passed []*Peer) {
	own, let := sets.New[string](), sets.New[string]()
	for _, wanted := range s.in.Desired.Copies {
		own.Insert(wanted.Cluster)
	}
	opened, shutBy := map[*Peer]sets.Set[string]{}, map[string]*Peer{}
	for _, lead := range slices.Concat(passed, pending) {
		opened[lead] = sets.New[string]()
		done := slices.Contains(passed, lead)
		for _, stage := range lead.rollout().Stages {
			for _, cluster := range stage.Clusters {
				if _, updated := findUpdated(lead.rollout(), cluster); !updated && !done {
					shutBy[cluster] = lead
				} else if own.Has(cluster) {
					opened[lead].Insert(cluster)
				}
			}
		}
		for cluster := range opened[lead] {
			let.Insert(cluster)
		}
	}
	contested := sets.New[string]()
	for cluster := range let {
		if _, has := findUpdated(r, cluster); shutBy[cluster] != nil && !has {
			contested.Insert(cluster)
		}
	}
	contested = contested.Difference(tieBreak(pending, opened, contested))
	if let = let.Difference(contested); len(contested) > 0 {
		r.WaitingFor = shutBy[sets.List(contested)[0]].reference().String()
	}
	if r.LastGood == 0 {
		// A workload that is not staged cannot wait for its first configuration.
		let = let.Union(own.Intersection(sets.New(s.in.NeededAtOnce...)))
	}
	r.Updated, r.Carried = nil, nil
	for _, cluster := range sets.List(let) {
		r.Updated = append(r.Updated, work.UpdatedCluster{Name: cluster})
	}
}

// tieBreak is for leads whose stages contradict each other, so that each waits in a cluster that another has yet to reach.
// It returns the clusters of the first lead that can go on without passing a pause or an approval.
func tieBreak(leads []*Peer, opened map[*Peer]sets.Set[string], contested sets.Set[string]) sets.Set[string] {
	for _, lead := range leads {
		if lead.rollout().Paused || opened[lead].Intersection(contested).Len() == 0 {
			return nil
		}
	}
	for _, lead := range leads {
		wanted := opened[lead].Intersection(contested)
		for _, other := range leads {
			for _, stage := range other.rollout().Stages {
				if stage.Manual && !stage.Approved {
					wanted.Delete(stage.Clusters...)
				}
			}
		}
		if len(wanted) > 0 {
			return wanted
		}
	}
	return nil
}
