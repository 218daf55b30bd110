package view

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
)

// PassedOver says why the snapshot's other clusters have no copy of w.
// A binding leaves out those that its placement does not select, so they are what remains.
func (s *Snapshot) PassedOver(w *Workload) []work.PassedOver {
	if placed := w.Policy != "" || w.Delivers != nil; !placed || w.Reason == ReasonPending || w.Reason == ReasonRemoving {
		return w.PassedOver
	}
	rest, unnamed := sets.New[string](), 0
	for i := range s.Clusters {
		rest.Insert(s.Clusters[i].Name)
	}
	for _, c := range w.Copies {
		rest.Delete(c.Cluster)
	}
	for _, passed := range w.PassedOver {
		rest.Delete(passed.Clusters...)
		unnamed += int(passed.Count) - len(passed.Clusters)
	}
	unselected := work.PassedOver{Reason: "are not selected by its placement", Count: int32(rest.Len() - unnamed)}
	switch {
	case unselected.Count <= 0:
		return w.PassedOver
	case unselected.Count == 1:
		unselected.Reason = "is not selected by its placement"
	}
	// Where the binding names only some of a group, there is no telling which of the rest are in it.
	if unnamed == 0 {
		unselected.Clusters = sets.List(rest)
	}
	return append(slices.Clip(w.PassedOver), unselected)
}
