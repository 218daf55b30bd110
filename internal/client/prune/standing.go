package prune

import (
	"cmp"
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
)

// standing is what a binding says of the copy in one cluster.
type standing int

const (
	// retained has no request for its deletion.
	retained standing = iota
	// underWay is asked for, or is being removed.
	underWay
	// spared is asked for, and the gate keeps it all the same.
	spared
	wanted
	// unnamed is a copy that the binding no longer names, or one whose binding is gone.
	unnamed
)

// standingOf also says what the copy waits for. The binding is nil if there is none.
func standingOf(b *work.ResourceBinding, cluster string) (standing, string) {
	if b == nil || !b.Spec.Names(cluster) {
		return unnamed, ""
	}
	kept := b.Spec.RetainedIn(cluster)
	switch {
	case slices.Contains(b.Spec.Leaving, cluster):
		entry := cmp.Or(binding.Entry(b, cluster), &work.ClusterStatus{})
		if entry.State == muster.Unknown {
			return underWay, "its cluster is silent: " + entry.Message
		}
		return underWay, cmp.Or(entry.Message, "it is being deleted")
	case kept == nil:
		return wanted, ""
	case slices.Contains(requested(b), cluster):
		return underWay, "the engine has yet to take the request"
	case slices.ContainsFunc(b.Spec.RemovalRequests, func(r work.RemovalRequest) bool { return r.Cluster == cluster && r.Cause == work.ByPrune }):
		return spared, kept.Message
	}
	return retained, kept.Message
}

// requested returns the clusters in the binding's annotation.
func requested(b *work.ResourceBinding) []string {
	return strings.FieldsFunc(b.Annotations[muster.PruneAnnotation], func(r rune) bool { return r == ',' || r == ' ' })
}
