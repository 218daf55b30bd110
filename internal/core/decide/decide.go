// Package decide owns a workload's life cycle: whether it is wanted, where it goes, what it waits for, and what becomes
// of each copy that is no longer wanted. The engine carries its decisions out; `muster plan` and admission only look at them.
package decide

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// Phase is where a workload is in its life.
type Phase int

// The phases.
const (
	// Wanted means that a policy, a federated object or another workload asks for the object.
	Wanted Phase = iota
	// Unwanted means that nothing does. The copies that a policy placed stay as they are.
	Unwanted
	// Forgotten means that the user deleted the binding of an unwanted object. Its copies stay, and are no longer followed.
	Forgotten
	// Deleted means that the user deleted the hub object.
	Deleted
)

// Decision is what is to happen to one workload.
type Decision struct {
	Phase Phase
	// Actions has one for each cluster that holds a copy or is to, by name.
	Actions []Action
	// Spec is the binding's until the members have answered; see SpecAfter.
	Spec work.Spec
	// Verdict, if set, is one on the whole workload. Unscheduled is set when it is not placed as asked.
	Verdict, Unscheduled *muster.Verdict
	// Adopt takes over objects that are in the way, where no override says otherwise; see Adopts.
	Adopt bool
	// Needs are the objects that are to follow the workload.
	Needs []Need

	// Previous is the binding, less what it says of an earlier object of this name.
	Previous *work.ResourceBinding
	// Desired is what the clusters are to hold once any rollout has ended.
	Desired desired.State
	// Staging is nil unless a RolloutPolicy selects the workload or one that uses it, or did. Its Advance updates Watch.
	Staging *rollout.Staging
	Watch   *rollout.Watch

	needsKnown, policyAdopts bool
}

// Decide says what is to happen in each cluster.
func Decide(f Facts) Decision {
	d := Decision{Phase: f.phase(), Previous: f.previous()}
	d.Spec = f.baseSpec(d.Phase, d.Previous)
	var copies []desired.Copy
	switch {
	case d.Phase == Deleted:
		d.Verdict = new(muster.Progressing.Because("Deleting", "the hub object is deleted, and its copies are being removed"))
	case d.Phase == Forgotten, d.Phase == Unwanted && len(d.Previous.Spec.Named()) == 0:
	default:
		copies = d.place(&f)
	}

	needs := d.findNeeds(&f, copies)
	for i := range copies {
		d.Actions = append(d.Actions, f.delivery(&copies[i], needs[copies[i].Cluster]))
	}
	d.Spec.RemovalRequests = f.removalRequests(&d)
	for _, cluster := range f.Binding.Spec.Named() {
		if _, stays := d.Desired.In(cluster); !stays {
			d.Actions = append(d.Actions, f.removal(&d, cluster))
		}
	}
	slices.SortFunc(d.Actions, func(a, b Action) int { return cmp.Compare(a.Cluster, b.Cluster) })
	d.Spec = d.SpecAfter(nil)
	return d
}

// VerdictAfter is Verdict, for a binding whose spec has taken in the members' results.
func (d *Decision) VerdictAfter(spec *work.Spec) *muster.Verdict {
	if d.Phase == Unwanted && len(d.Desired.Copies) == 0 && len(spec.Retained) > 0 {
		return new(muster.Suspended.Because(ReasonRetained, "nothing asks for it any more; `muster prune` deletes the copies that are retained"))
	}
	return d.Verdict
}

// ReasonRetained is that of a workload of which only retained copies are left.
const ReasonRetained = "Retained"

func (f *Facts) phase() Phase {
	freeze := f.Workload.Freeze
	switch {
	case f.deleted():
		return Deleted
	case !freeze.Unwanted(), len(f.users()) > 0 && !freeze.Bars():
		return Wanted
	case f.BindingDeleted:
		return Forgotten
	}
	return Unwanted
}

// deleted reports whether the copies are to go now. An object that only others' finalizers hold is still delivered.
func (f *Facts) deleted() bool {
	if f.Object == nil {
		return true
	}
	recorded := f.Binding.Spec.Resource
	switch {
	case !f.Object.Terminating:
		return false
	case f.Object.HeldByDialect, recorded.UID == "", recorded.UID == f.Object.UID && recorded.Deleted:
		return true
	}
	return Propagation(f.Binding, f.Object.UID) == metav1.DeletePropagationForeground
}

// recreated reports whether the binding is that of an earlier object of this name.
func (f *Facts) recreated() bool {
	recorded := f.Binding.Spec.Resource.UID
	return f.Object != nil && recorded != "" && recorded != f.Object.UID
}

// previous returns the binding as far as it still holds for the hub object.
func (f *Facts) previous() *work.ResourceBinding {
	if !f.recreated() {
		return f.Binding
	}
	previous := *f.Binding
	previous.Status.AggregatedStatus = nil
	previous.Spec.Retained = nil
	if f.Workload.Freeze.Unwanted() {
		previous.Spec.Placed = work.Placed{} // nothing asks for new copies
	}
	return &previous
}

// baseSpec is the binding's spec without the clusters.
func (f *Facts) baseSpec(phase Phase, previous *work.ResourceBinding) work.Spec {
	w, recorded := &f.Workload, &previous.Spec
	spec := work.Spec{PreserveResourcesOnDeletion: f.preserves(phase)}
	if phase == Deleted {
		spec.Resource, spec.Copies, spec.Policy = recorded.Resource, recorded.Copies, recorded.Policy
		spec.Resource.Deleted = true
		spec.RequiredBy, spec.PruneRetained = recorded.RequiredBy, recorded.PruneRetained
		spec.DeleteOptions = recorded.DeleteOptions
		if f.Object != nil {
			spec.DeleteOptions = w.DeleteOptions
		}
		if f.Object != nil && f.Object.UID == recorded.Resource.UID {
			// A restart may have lost the record of an edit that the members got, and a copy newer than its binding is left.
			spec.Resource.Generation = max(spec.Resource.Generation, f.Object.Generation)
		}
		return spec
	}

	spec.Resource, spec.Policy, spec.Listed, spec.PruneRetained = f.Object.ObjectReference, w.Policy, w.Listed, f.prunes()
	if w.RecordsPlacement {
		spec.Placement, spec.Failover = new(w.Placement), w.Failover
	}
	spec.Resource.Recreated = recorded.Resource.Recreated
	if f.recreated() {
		spec.Resource.Recreated = !recorded.PreserveResourcesOnDeletion
	}
	if w.Type.GroupKind() != f.Key.GroupKind {
		spec.Copies = &metav1.TypeMeta{APIVersion: w.Type.GroupVersion().String(), Kind: w.Type.Kind}
	}
	for _, user := range f.users() {
		spec.RequiredBy = append(spec.RequiredBy, work.RequiredBy{Namespace: f.Key.Namespace, Name: user.Binding})
	}
	return spec
}

// place chooses the clusters, and returns what each is to hold now.
func (d *Decision) place(f *Facts) []desired.Copy {
	in := desired.Input{
		Key: f.Key, Workload: &f.Workload, Kind: f.Kind, Fleet: f.Fleet, Presence: f.Presence, Previous: d.Previous.Spec,
		Copies: f.Copies, RequiredIn: f.requiredIn(), Now: f.Now, Exhaustive: f.Exhaustive,
		DrainFrom: muster.DrainedFrom(f.Binding.Annotations), Limit: f.Limit,
	}
	if f.recreated() {
		in.Copies = nil
	}
	d.Desired = desired.For(in)
	if f.recreated() && len(d.Desired.Placed.GracefulEvictionTasks) > 0 {
		// The copies that would drain are the deleted object's. They go at once, and the new object is not written over them.
		in.Previous.Placed = d.Desired.Placed
		in.Previous.GracefulEvictionTasks = nil
		d.Desired = desired.For(in)
	}
	d.Spec.Replicas, d.Spec.Placed, d.Spec.RequiredIn = d.Desired.Replicas, d.Desired.Placed, d.Desired.RequiredIn
	d.Verdict, d.Unscheduled = d.Desired.Verdict, d.Desired.Refusal
	if freeze := f.Workload.Freeze; freeze != nil && len(d.Spec.RequiredIn) == 0 {
		d.Unscheduled = &freeze.Verdict
	}
	d.policyAdopts = f.Workload.Adopt || slices.ContainsFunc(f.users(), func(u User) bool { return u.Adopt })
	d.Adopt = workload.Adopts(f.Workload.ConflictResolution, d.policyAdopts)
	return d.stage(f, in)
}

// Adopts reports whether a copy takes over an object that is in its way.
func (d *Decision) Adopts(wanted *desired.Copy) bool {
	return wanted.Manifest != nil && workload.Adopts(wanted.Manifest.ConflictResolution, d.policyAdopts)
}

// stage holds the new revision back from the clusters whose stage has not opened.
func (d *Decision) stage(f *Facts, in desired.Input) []desired.Copy {
	recorded := f.Binding.Spec.Rollout
	if f.Rollout.Policy == nil && recorded == nil && len(f.Rollout.Peers.Leads) == 0 {
		return d.Desired.Copies
	}
	if why := f.Rollout.StoreRefused; why != "" {
		d.Verdict = new(muster.Degraded.Because("RevisionNotStored", "the hub refuses to store the new revision, so no cluster gets it: %s", why))
		d.Spec.Rollout = recorded
		held := slices.Clone(d.Desired.Copies)
		for i := range held {
			held[i].Suspended = "the new revision is not stored"
		}
		return held
	}
	d.Watch = new(f.Rollout.Watch)
	d.Staging = rollout.Stage(rollout.Input{
		Input: in, Desired: new(d.Desired), Policy: f.Rollout.Policy, Object: d.Spec.Resource, Binding: d.Previous,
		Load: f.Rollout.Load, Salt: f.Rollout.Salt, Watch: d.Watch, Peers: f.Rollout.Peers, NeededAtOnce: f.neededAtOnce(),
	})
	d.Spec.Rollout = d.Staging.Rollout
	return d.Staging.Copies
}

// In returns the action for a cluster, or nil.
func (d *Decision) In(cluster string) *Action {
	at, found := slices.BinarySearchFunc(d.Actions, cluster, func(a Action, name string) int { return cmp.Compare(a.Cluster, name) })
	if !found {
		return nil
	}
	return &d.Actions[at]
}

// Ends reports whether a binding with this spec has served its purpose.
func (d *Decision) Ends(spec *work.Spec) bool { return d.Phase != Wanted && len(spec.Named()) == 0 }

// RecordFirst reports whether the binding must be stored before anything is written to a member.
// It has to name every cluster that may get a copy, and hold every promise, before a crash could lose them.
// It has to hold a new placement too: acting on one ends the facts that it rests on, such as pods that do not fit,
// and the next decision would undo it.
func (d *Decision) RecordFirst(stored *work.ResourceBinding) bool {
	if !slices.ContainsFunc(d.Actions, func(a Action) bool { return a.Copy != nil }) && d.Phase != Wanted {
		return false
	}
	recorded := &stored.Spec
	switch {
	case !slices.Contains(stored.Finalizers, muster.BindingFinalizer),
		recorded.Resource.UID != d.Spec.Resource.UID || recorded.Resource.Deleted,
		recorded.PreserveResourcesOnDeletion != d.Spec.PreserveResourcesOnDeletion,
		!slices.Equal(recorded.RequiredBy, d.Spec.RequiredBy),
		!wire.Equal(recorded.Placed, d.Spec.Placed),
		!wire.Equal(recorded.Rollout, d.Spec.Rollout):
		return true
	}
	named := recorded.Named()
	return slices.ContainsFunc(d.Actions, func(a Action) bool {
		_, found := slices.BinarySearch(named, a.Cluster)
		// A request that a crash left standing would delete the copy, data and all, the next time that it is merely not wanted.
		withdrawn := requested(recorded, a.Cluster) != work.Implied && requested(&d.Spec, a.Cluster) == work.Implied
		return !found || withdrawn
	})
}

// delivery is the action for a cluster that is to hold a copy.
func (f *Facts) delivery(wanted *desired.Copy, needs []kinds.Dependency) Action {
	hold := func(reason workload.Delivery, message string) Action {
		return Action{Cluster: wanted.Cluster, Verb: Hold, Copy: wanted, Reason: string(reason), Message: message}
	}
	switch {
	case !f.Limit.Allows(desired.Find(f.Fleet, wanted.Cluster)):
		return hold(workload.DispatchSuspended, "its namespace may no longer use this cluster, so the copy there is not written to")
	case wanted.Err != nil:
		return hold(workload.OverrideFailed, wanted.Err.Error())
	case wanted.Suspended != "":
		return hold(workload.DispatchSuspended, wanted.Suspended)
	case f.Suspended:
		return hold(workload.DispatchSuspended, HubSuspended)
	case f.NamespaceUnread:
		return hold(workload.Applying, "") // one made without the hub's labels would lack its Pod Security level
	}
	if f.Awaits != nil {
		if first, waits := f.Awaits(wanted, needs); waits {
			return hold(workload.Waiting, "it waits for "+first.Kind+" "+first.Name)
		}
	}
	if !wanted.Target {
		return Action{Cluster: wanted.Cluster, Verb: Apply, Copy: wanted, Reason: "Draining"}
	}
	return Action{Cluster: wanted.Cluster, Verb: Apply, Copy: wanted, Reason: "Target"}
}

// HubSuspended says why nothing is written to any member.
const HubSuspended = "delivery is suspended on the whole hub"
