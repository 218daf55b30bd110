package plan

import (
	"cmp"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
)

// withdraw describes the action on a copy that is not wanted.
func (c change) withdraw(result *Copy, action *decide.Action) {
	retainedBefore := c.Binding.Spec.RetainedIn(action.Cluster) != nil
	switch removal := action.Removal; {
	case action.Verb == decide.Forget:
		result.Note = action.Message
	case c.Obstacle(action.Cluster) != nil && !retainedBefore && action.Reason != work.VersionNotServed && c.neverServed(action.Cluster):
	case action.Verb == decide.Hold:
		result.Note = action.Message
	case action.Verb == decide.Retain, action.Retained != nil && !c.userLeaves(action):
		result.Retained, result.Note = action.Retained.Reason, "it is retained: "+action.Retained.Message
		result.newlyRetained = !retainedBefore
	case action.Verb == decide.Release:
		result.Action, result.After, result.Note = Release, nil, action.Message
	default:
		result.Action, result.After, result.MayBeSpared, result.Note = Delete, nil, removal.MaySpare(), cmp.Or(action.Message, caveat(removal))
	}
}

// neverServed is false for a member that has the kind in another version, and so may hold a copy that the binding cannot see.
func (c change) neverServed(cluster string) bool {
	obstacle := c.Obstacle(cluster)
	return obstacle.Reason != string(workload.TypeNotPresent) || !c.world.members.Serves(cluster, c.Copies.GroupKind())
}

// userLeaves reports whether the copy that keeps a retained one in use is itself to be deleted.
func (c change) userLeaves(action *decide.Action) bool {
	for _, other := range c.all {
		if other.Binding.Name != "" && binding.ID(other.Binding.Namespace, other.Binding.Name) == action.Retained.UsedBy {
			theirs := other.Final.In(action.Cluster)
			return theirs != nil && (theirs.Verb == decide.Delete && theirs.Retained == nil || theirs.Copy != nil && other.Object.Digest != other.Binding.Spec.Resource.Digest)
		}
	}
	return false
}

// caveat says what the gate will look for.
func caveat(removal decide.Removal) string {
	switch lookups := removal.Lookups(); {
	case lookups.Contents:
		return "unless it holds other objects"
	case removal.TakesContents():
		return "with everything in it"
	case lookups.Users && lookups.Claims:
		return "unless it is in use or owns a claim"
	case lookups.Users:
		return "unless it is in use"
	}
	return ""
}
