package decide

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
)

// preserves reports whether the copies are to outlive the hub object.
func (f *Facts) preserves(phase Phase) bool {
	w, recorded := &f.Workload, &f.Binding.Spec
	switch {
	case phase == Deleted && f.Object != nil && f.Object.HeldByDialect:
		return w.Preserve // the object itself says so, and can be edited for as long as it waits
	case w.Preserve, f.Promised, slices.ContainsFunc(f.Users, func(u User) bool { return u.Preserve }):
		return true
	case !recorded.PreserveResourcesOnDeletion:
		return false

	// An earlier promise stands until somebody withdraws it.
	case phase == Deleted, f.Object.Terminating, len(recorded.RequiredBy) > 0:
		return true
	case w.Policy == nil:
		return w.Freeze != nil
	case recorded.Policy != nil && !samePolicy(recorded.Policy, w.Policy) && !recorded.Resource.Deleted:
		return true // an edit that shows only now may have been made before the policy went
	}
	objectEdited := recorded.Resource.Digest != f.Object.Digest
	return !objectEdited && !edited(recorded.Policy, w.Policy)
}

// PromiseChangesHands reports whether a binding's promise to preserve is about to be recorded under another policy, or none.
// The hub object must then be read live: an edit that the cache shows only later would count as withdrawing the promise.
func PromiseChangesHands(recorded *work.Spec, now *work.PolicyReference) bool {
	return recorded.PreserveResourcesOnDeletion && !samePolicy(recorded.Policy, now)
}

// edited reports whether now is a later version of the same policy.
func edited(then, now *work.PolicyReference) bool {
	return then != nil && samePolicy(then, now) && now.Generation > then.Generation
}

// samePolicy reports whether both name one policy, or neither names any.
func samePolicy(a, b *work.PolicyReference) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Name == b.Name
}

// inheritsPromise reports whether a policy that makes no promise has just taken over from one that did.
// Deleting a folder of manifests does that for a moment, and must not move the copies that were to stay.
func (f *Facts) inheritsPromise(d *Decision) bool {
	then, now := f.Binding.Spec.Policy, f.Workload.Policy
	return f.Binding.Spec.PreserveResourcesOnDeletion && d.Spec.PreserveResourcesOnDeletion && !f.Workload.Preserve &&
		then != nil && now != nil && !samePolicy(then, now)
}

// releases reports whether a copy that leaves is to stay in its cluster, without muster's marks.
func (f *Facts) releases(d *Decision, r Removal, cluster string) bool {
	if r.Cause == work.ByPreservingDeletion {
		return true
	}
	// A dependency stays with the preserved copies that used it.
	freeze, users := f.Workload.Freeze, f.users()
	onlyADependency := freeze.Unwanted() && !freeze.Bars() && len(d.Desired.Holders) == 0 && !r.runsPods()
	usersReleased := slices.ContainsFunc(f.Users, func(u User) bool { return u.Deleted && u.Preserve })
	// Users that have ended leave no trace. That guess yields to an evacuation, and to a copy's being retained.
	usersReleased = usersReleased || len(users) == 0 && r.Cause != work.ByEvacuation && d.Previous.Spec.RetainedIn(cluster) == nil
	return r.Cause != work.ByPrune && d.Spec.PreserveResourcesOnDeletion && onlyADependency && usersReleased
}

// prunes reports whether implied removals may take data. A dependency needs the word of all its users.
func (f *Facts) prunes() bool {
	w, recorded := &f.Workload, &f.Binding.Spec
	if w.Freeze == nil || w.Freeze.Cause != workload.Unselected {
		return w.PruneRetained
	}
	if len(recorded.Clusters) > 0 {
		return false // its own policy placed these, and is gone
	}
	// The last user's word outlasts it, since that is when the dependency leaves.
	if len(f.Users) == 0 {
		return recorded.PruneRetained
	}
	return !slices.ContainsFunc(f.Users, func(u User) bool { return !u.PruneRetained })
}
