package kubefed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
)

// allRemoteStatuses bounds what members can add to an object whose template may be large itself.
const allRemoteStatuses = 256 << 10

// statusOf derives a federated object's status. The totals and messages are the binding's, so the two cannot disagree.
func statusOf(object *federated.Object, found dialect.Findings, withRemote bool) federated.Status {
	bound := &found.Binding.Status
	status := federated.Status{
		ObservedGeneration: object.Generation, Verdict: bound.Verdict,
		Ready: bound.Ready, Replicas: bound.Replicas, HealthyClusters: bound.HealthyClusters,
	}
	size := 0
	for i, c := range found.Report.Copies {
		entry := entryOf(c, bound.AggregatedStatus[i], object.Status.Clusters)
		status.Clusters, size = append(status.Clusters, entry), size+len(entry.RemoteStatus)
	}
	if withRemote && size > allRemoteStatuses {
		withRemote, status.Omitted = false, fmt.Sprintf("the remote statuses, which come to more than %d KiB", allRemoteStatuses>>10)
	}
	if !withRemote {
		for i := range status.Clusters {
			status.Clusters[i].RemoteStatus = nil
		}
	}

	now := metav1.NewTime(found.Now).Rfc3339Copy()
	for _, c := range append([]kubefed.Condition{propagation(object, bound, status.Clusters)}, health(found)...) {
		old := kubefed.FindCondition(object.Status.Conditions, c.Type)
		c.ObservedGeneration, c.LastTransitionTime, c.LastUpdateTime = object.Generation, old.LastTransitionTime, old.LastUpdateTime
		if c != old {
			c.LastUpdateTime = now
		}
		if c.Status != old.Status {
			c.LastTransitionTime = now
		}
		status.Conditions = append(status.Conditions, c)
	}
	return status
}

func entryOf(c workload.CopyReport, bound work.ClusterStatus, before []federated.ClusterStatus) federated.ClusterStatus {
	entry := federated.ClusterStatus{Name: c.Cluster, Status: codeOf(c), Verdict: bound.Verdict, LastSeen: bound.LastSeen}
	if r := c.Replicas; r != nil {
		entry.Counters = &federated.Counters{
			DesiredReplicas: r.Desired, Replicas: r.Current, ReadyReplicas: r.Ready, AvailableReplicas: r.Available, UpdatedReplicas: r.UpToDate,
		}
	}
	var whole struct {
		Status json.RawMessage `json:"status"`
	}
	if json.Unmarshal(c.Copy, &whole) == nil && bytes.HasPrefix(whole.Status, []byte("{")) {
		var own struct {
			ObservedGeneration int64 `json:"observedGeneration"`
		}
		_ = json.Unmarshal(whole.Status, &own) // some kinds have a hash there, which is no generation
		entry.RemoteStatus, entry.ObservedGeneration = whole.Status, own.ObservedGeneration
	} else if c.Copy == nil && c.Reading != nil {
		// The copy is only remembered: its member is silent, or its run is over.
		if i := slices.IndexFunc(before, func(e federated.ClusterStatus) bool { return e.Name == c.Cluster }); i >= 0 {
			entry.RemoteStatus, entry.ObservedGeneration = before[i].RemoteStatus, before[i].ObservedGeneration
		}
	}
	return entry
}

// codeOf returns KubeFed's code for a delivery, or where it has none, muster's word.
func codeOf(c workload.CopyReport) string {
	switch {
	case c.Delivery == workload.OverrideFailed:
		return "ApplyOverridesFailed"
	case c.Silence != nil && c.Verdict.State == muster.Unknown:
		return "ClusterNotReady"
	case c.Delivery == workload.RemovalFailed:
		return "DeletionFailed"
	case !c.Target:
		return "WaitingForRemoval"
	case c.Delivery == workload.Applied:
		return ""
	case c.Delivery == workload.OptedOut:
		return "ManagedLabelFalse"
	case c.Delivery == workload.ApplyFailed && c.Reading == nil:
		return "CreationFailed"
	case c.Delivery == workload.ApplyFailed:
		return "UpdateFailed"
	}
	return string(c.Delivery)
}

func propagation(object *federated.Object, bound *work.Status, entries []federated.ClusterStatus) kubefed.Condition {
	c := kubefed.Condition{Type: federated.Propagation, Status: metav1.ConditionFalse}
	scheduled := meta.FindStatusCondition(bound.Conditions, work.Scheduled)
	faults := slices.DeleteFunc(slices.Clone(entries), func(e federated.ClusterStatus) bool { return e.Status == "" })
	named := object.Spec.Placement.Clusters
	switch {
	case scheduled != nil && scheduled.Status != metav1.ConditionTrue:
		c.Reason, c.Message = scheduled.Reason, text.Excerpt(scheduled.Message)
	case len(faults) > 0:
		c.Reason, c.Message = "CheckClusters", faults[0].Name+": "+cmp.Or(faults[0].Message, faults[0].Status)
		if len(faults) > 1 {
			c.Message += fmt.Sprintf(" (and %d more)", len(faults)-1)
		}
	case len(entries) == 0 && (named == nil || len(named) > 0):
		// Only an empty list asks for no cluster. Anything else that finds none is more likely a mistake.
		c.Reason, c.Message = "NoTarget", "no member is chosen by both its placement and its namespace's"
	default:
		c.Status = metav1.ConditionTrue
	}
	return c
}

// health returns the condition Healthy and, until that is true, one that keeps kstatus from saying Current.
func health(found dialect.Findings) []kubefed.Condition {
	verdict := *cmp.Or(found.Failed, &found.Report.Verdict)
	healthy := kubefed.Condition{
		Type: federated.Healthy, Status: metav1.ConditionFalse, Reason: cmp.Or(verdict.Reason, string(verdict.State)), Message: verdict.Message,
	}
	if verdict.State == muster.Healthy {
		healthy.Status = metav1.ConditionTrue
		return []kubefed.Condition{healthy}
	}
	if verdict.State == muster.Unknown {
		healthy.Status = metav1.ConditionUnknown
	}
	hold := healthy
	hold.Type, hold.Status = federated.Reconciling, metav1.ConditionTrue
	if found.Failed != nil || slices.ContainsFunc(found.Report.Copies, hasFailed) {
		hold.Type = federated.Stalled
	}
	return []kubefed.Condition{healthy, hold}
}

// hasFailed reports whether a copy's own controller has given up on the current manifest.
func hasFailed(c workload.CopyReport) bool {
	return c.Target && c.Delivery == workload.Applied && c.Verdict.State == muster.Degraded && c.Reading != nil && c.Reading.State == muster.Degraded
}
