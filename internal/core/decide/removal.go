package decide

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
)

// removal is the action for a cluster that the binding names, and that is to hold no copy.
func (f *Facts) removal(d *Decision, cluster string) Action {
	member := desired.Find(f.Fleet, cluster)
	if member == nil {
		return Action{Cluster: cluster, Verb: Forget, Reason: "NotAMember", Message: "it has left the fleet"}
	}
	kind, _ := binding.Copies(&work.ResourceBinding{Spec: d.Spec})
	removal := Removal{Cause: f.cause(d, member), Kind: kind.GroupKind(), Cascade: f.Workload.Cascade, Options: d.Spec.DeleteOptions}
	action := func(verb Verb, reason, message string) Action {
		return Action{Cluster: cluster, Verb: verb, Reason: reason, Message: message, Removal: removal}
	}
	retain := func(retained work.RetainedCopy) Action {
		a := action(Retain, retained.Reason, retained.Message)
		retained.Cluster = cluster
		a.Retained = &retained
		return a
	}
	var (
		asked     = removal.asked()
		releases  = f.releases(d, removal, cluster)
		suspended = f.suspension(removal.Cause, cluster)
		earlier   = d.Previous.Spec.RetainedIn(cluster)
		abandoned = slices.Contains(d.Desired.Abandoned, cluster)
	)

	switch {
	case d.Phase == Forgotten:
		return action(Forget, "BindingDeleted", "its binding is deleted")
	case f.Workload.DeleteOptionsErr != nil && d.Phase == Deleted && !releases:
		return action(Hold, string(workload.RemovalFailed), f.Workload.DeleteOptionsErr.Error())
	case suspended != "" && (asked || releases):
		return action(Hold, string(workload.DispatchSuspended), suspended)
	case releases:
		removal.Cause = work.ByPreservingDeletion
		return action(Release, "Preserved", "it stays, without muster's marks")
	case asked:
		return action(Delete, string(removal.Cause), "")

	// The removal is implied, at least in part.
	case abandoned:
		return retain(work.RetainedCopy{Reason: work.PurgeNever, Message: "failover left it, as purgeMode Never says"})
	case removal.Cause == work.ByTakeover:
		return retain(work.RetainedCopy{Reason: work.Preserved, Message: "its earlier policy promised to preserve it"})
	case earlier != nil && earlier.Reason != work.InUse && removal.Cause != work.ByPolicy:
		return retain(*earlier)
	case f.Kind.HoldsData() && !removal.takesOwnData():
		return retain(holdsData(removal.Kind))
	case removal.Cause == work.Implied && f.Presence(cluster) == muster.NotPresent:
		return retain(work.RetainedCopy{Reason: work.VersionNotServed, Message: "the cluster no longer serves " + kind.GroupVersion().String()})
	case suspended != "" && earlier != nil:
		return retain(*earlier)
	case suspended != "":
		return action(Hold, string(workload.DispatchSuspended), suspended)
	}
	deletion := action(Delete, "NoLongerWanted", "")
	if earlier != nil && earlier.Reason == work.InUse {
		deletion.Retained = earlier
	}
	return deletion
}

// cause says who wants the copy in a member removed.
func (f *Facts) cause(d *Decision, member *workload.Cluster) work.RemovalCause {
	request := requested(&d.Spec, member.Name)
	switch {
	case d.Phase == Deleted && d.Spec.PreserveResourcesOnDeletion, request == work.ByPreservingDeletion:
		return work.ByPreservingDeletion
	case d.Phase == Deleted:
		return work.ByDeletion
	case member.Evacuating:
		return work.ByEvacuation
	case d.Spec.PruneRetained && (request == work.Implied || request == work.ByPurge):
		return work.ByPolicy
	}
	return request
}

// requested returns the cause of the removal that a binding records for a cluster, or Implied.
func requested(spec *work.Spec, cluster string) work.RemovalCause {
	if at := slices.IndexFunc(spec.RemovalRequests, func(r work.RemovalRequest) bool { return r.Cluster == cluster }); at >= 0 {
		return spec.RemovalRequests[at].Cause
	}
	return work.Implied
}

// suspension says why a copy may not be removed just now, if there is a reason.
func (f *Facts) suspension(cause work.RemovalCause, cluster string) string {
	switch {
	case f.Suspended:
		return "its copy is to be removed, but " + HubSuspended
	case cause == work.ByDeletion, cause == work.ByPreservingDeletion, cause == work.ByEvacuation:
		return ""
	case f.Workload.Suspension.Covers(cluster):
		return "its copy is to be removed, but the policy suspends dispatching"
	}
	return ""
}

// removalRequests returns the removals that were asked for and are not yet done. They must be recorded, since the act of asking passes.
func (f *Facts) removalRequests(d *Decision) (requests []work.RemovalRequest) {
	if d.Phase == Deleted {
		return slices.DeleteFunc(slices.Clone(f.Binding.Spec.RemovalRequests), func(r work.RemovalRequest) bool {
			return r.Cause != work.ByPreservingDeletion
		})
	}
	recorded, causes := &f.Binding.Spec, map[string]work.RemovalCause{}
	for _, request := range recorded.RemovalRequests {
		causes[request.Cluster] = request.Cause
	}
	for _, cluster := range d.Desired.Purged {
		causes[cluster] = work.ByPurge
	}
	if f.inheritsPromise(d) {
		for _, target := range recorded.Clusters {
			causes[target.Name] = work.ByTakeover
		}
	}
	for cluster := range strings.SplitSeq(f.Binding.Annotations[muster.PruneAnnotation], ",") {
		if cluster = strings.TrimSpace(cluster); recorded.RetainedIn(cluster) != nil {
			causes[cluster] = work.ByPrune
		}
	}
	for _, cluster := range f.takenOffTheList() {
		causes[cluster] = work.ByPlacement
	}
	if f.recreated() {
		for _, cluster := range recorded.Named() {
			if recorded.PreserveResourcesOnDeletion {
				causes[cluster] = work.ByPreservingDeletion
			} else if causes[cluster] != work.ByPreservingDeletion {
				causes[cluster] = work.ByDeletion
			}
		}
	}

	for _, cluster := range slices.Sorted(maps.Keys(causes)) {
		wanted, holds := d.Desired.In(cluster)
		wantedAgain := holds && wanted.Target
		if causes[cluster] == work.ByPlacement {
			// A cluster that is off the list stays a target for as long as no other can take its place.
			wantedAgain = f.Workload.Listed == nil || slices.Contains(f.Workload.Listed, cluster)
		}
		if !wantedAgain && recorded.Names(cluster) {
			requests = append(requests, work.RemovalRequest{Cluster: cluster, Cause: causes[cluster]})
		}
	}
	return requests
}

// takenOffTheList names the clusters that have left a FederatedNamespace's list. With a stranger on it, any of them may be a typo.
func (f *Facts) takenOffTheList() []string {
	listed := f.Workload.Listed
	if listed == nil || slices.ContainsFunc(listed, func(name string) bool { return desired.Find(f.Fleet, name) == nil }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Binding.Spec.Listed), func(name string) bool { return slices.Contains(listed, name) })
}

// Propagation returns the explicit option that admission saw a hub object deleted with, or "".
func Propagation(b *work.ResourceBinding, object types.UID) metav1.DeletionPropagation {
	for entry := range strings.SplitSeq(b.Annotations[muster.DeletionAnnotation], ",") {
		for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationOrphan, metav1.DeletePropagationForeground} {
			if entry == string(object)+"/"+string(policy) {
				return policy
			}
		}
	}
	return ""
}

// AwaitsCopies reports whether a foreground deletion must go on: the engine has yet to act on it, or a member that answers still holds a copy.
func AwaitsCopies(b *work.ResourceBinding) bool {
	return !b.Spec.Resource.Deleted || slices.ContainsFunc(b.Spec.Named(), func(cluster string) bool {
		entry := binding.Entry(b, cluster)
		return entry == nil || entry.State != muster.Unknown || entry.Reason == workload.ReasonConnecting
	})
}
