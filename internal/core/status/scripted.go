package status

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// Script is a user's statusAggregation script.
type Script func(hub *unstructured.Unstructured, entries []work.ClusterStatus) (json.RawMessage, error)

// ScriptedStatus is HubStatus for a kind whose status a script computes from the binding's entries.
// The script has the last word only while every target's status is fresh and describes the wanted revision.
// It cannot tell when one is not, so it is then shown none of that status, and muster holds the readers back.
func ScriptedStatus(in HubInput, entries []work.ClusterStatus, script Script) (json.RawMessage, error) {
	h := gather(in)
	entries = withoutOutdated(entries, in.Report)
	if h.settled() {
		status, err := script(in.Object, entries)
		switch {
		case err == nil:
			return status, nil
		case in.Report.State == muster.Healthy:
			return nil, fmt.Errorf("aggregate by script: %w", err)
		}
		return HubStatus(in) // bad news does not wait for the script to be mended
	}

	// Scripts edit the present status, and would leave its good news in place.
	blank := &unstructured.Unstructured{Object: maps.Clone(in.Object.Object)}
	blank.Object["status"] = map[string]any{}
	partial, err := script(blank, entries)
	if err != nil || utiljson.Unmarshal(partial, &in.scripted) != nil || in.scripted == nil {
		in.scripted = map[string]any{} // many a script expects a status in every entry
	}
	dropVerdicts(in.scripted)
	if partial, err = json.Marshal(in.scripted); err != nil {
		return nil, err
	}
	status, err := HubStatus(in)
	if status == nil && err == nil && in.Object.Object["status"] != nil {
		return partial, nil // muster has no status of its own for the kind, but must not leave the script's last one
	}
	return status, err
}

// withoutOutdated empties the entries of the clusters whose status is no evidence about the wanted revision.
func withoutOutdated(entries []work.ClusterStatus, report workload.Report) []work.ClusterStatus {
	outdated := map[string]bool{}
	for i := range report.Copies {
		t := newTarget(&report.Copies[i])
		outdated[t.Cluster] = t.silent || t.Behind || t.Target && !t.current
	}
	entries = slices.Clone(entries)
	for i := range entries {
		if e := &entries[i]; outdated[e.ClusterName] {
			e.Status, e.Replicas = nil, nil
		}
	}
	return entries
}

// dropVerdicts leaves out what a script concludes about the whole from a part of it.
func dropVerdicts(status map[string]any) {
	maps.DeleteFunc(status, func(name string, value any) bool {
		// A sum over some of the clusters can reach spec.replicas, which reads as complete.
		counter := name == "readyReplicas" || name == "availableReplicas"
		return value == true || counter || name == "conditions" || slices.Contains(verdictFields, name)
	})
}
