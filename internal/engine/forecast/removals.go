package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
)

// Removals counts by cluster the copies that a change takes out of use.
type Removals struct {
	Deleted, Retained map[string]int
	// MaySpare is true when the gate may yet keep some of those to be deleted.
	MaySpare bool
	// WholeNamespace is true when one of them is a namespace that goes with all that it holds.
	WholeNamespace bool
}

// RemovalsOf counts the removals that the bindings do not show yet.
func RemovalsOf(outcomes map[workload.Key]*Outcome) Removals {
	r := Removals{Deleted: map[string]int{}, Retained: map[string]int{}}
	for _, o := range outcomes {
		for _, action := range o.Final.Actions {
			recorded := &o.Binding.Spec
			retained := recorded.RetainedIn(action.Cluster) != nil
			if !retained && !recorded.Targets(action.Cluster) || o.Obstacle(action.Cluster) != nil {
				continue
			}
			switch {
			case action.Verb == decide.Delete && action.Retained == nil:
				r.Deleted[action.Cluster]++
				r.MaySpare = r.MaySpare || action.Removal.MaySpare()
				r.WholeNamespace = r.WholeNamespace || action.Removal.TakesContents()
			case action.Verb == decide.Retain && !retained:
				r.Retained[action.Cluster]++
			}
		}
	}
	return r
}

// Obstacle returns the binding's entry for a cluster if it says that muster has no copy there, and cannot make one.
func (o *Outcome) Obstacle(cluster string) *work.ClusterStatus {
	obstacles := []workload.Delivery{workload.AlreadyExists, workload.OptedOut, workload.TypeNotPresent}
	if entry := binding.Entry(o.Binding, cluster); entry != nil && slices.Contains(obstacles, workload.Delivery(entry.Reason)) {
		return entry
	}
	return nil
}

// WarningPrefix starts every warning about removals.
const WarningPrefix = "this change "

// Warnings say how many copies go, and where.
func (r Removals) Warnings() (warnings []string) {
	if len(r.Deleted) > 0 {
		warning := WarningPrefix + "deletes " + tally(r.Deleted)
		if r.WholeNamespace {
			warning += ", with everything else in the namespace there"
		} else if r.MaySpare {
			warning += ", except any that are in use or hold data"
		}
		warnings = append(warnings, warning+"; `muster plan` lists them")
	}
	if len(r.Retained) > 0 {
		warnings = append(warnings, WarningPrefix+"leaves behind "+tally(r.Retained)+", retained and no longer updated; `muster prune` lists them")
	}
	return warnings
}

// tally names the clusters that lose most, so that a warning does not grow with the fleet.
func tally(counts map[string]int) string {
	const shown = 5
	clusters := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(clusters, func(a, b string) int { return counts[b] - counts[a] })
	total, rest := 0, 0
	var parts []string
	for i, cluster := range clusters {
		total += counts[cluster]
		if i < shown {
			parts = append(parts, fmt.Sprintf("%d in %s", counts[cluster], cluster))
		} else {
			rest += counts[cluster]
		}
	}
	if rest > 0 {
		parts = append(parts, fmt.Sprintf("%d in %d more clusters", rest, len(clusters)-shown))
	}
	switch {
	case total == 1:
		return "1 copy in " + clusters[0]
	case len(clusters) == 1:
		return fmt.Sprintf("%d copies in %s", total, clusters[0])
	}
	return fmt.Sprintf("%d copies (%s)", total, strings.Join(parts, ", "))
}
