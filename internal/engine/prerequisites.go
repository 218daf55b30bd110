package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/sequence"
)

// placingTime is how long an object that could go to a cluster has to be placed there, before it counts as going elsewhere.
const placingTime = 3 * time.Second

// patienceFor is zero for a prerequisite that has arrived in the cluster, or is not going to.
func (w *waits) patienceFor(first sequence.Prerequisite, cluster string) time.Duration {
	object, stored, m := w.hub.Any(first.Key), w.bindings.of(first.Key), w.s.members.Member(cluster)
	switch {
	case first.Until == sequence.Gone && stored != nil && binding.Entry(stored, cluster) != nil:
		return first.Patience
	case object == nil, first.Until == sequence.Served && m.Link.Presence(w.s.copies) == muster.Present:
		return 0
	}
	placed := stored != nil && stored.Spec.Resource.UID == object.UID
	if placed && binding.Entry(stored, cluster) != nil {
		if w.underWay(first.Until, stored, binding.Entry(stored, cluster)) {
			return first.Patience
		}
		return 0
	}
	switch other := w.s.dialect.Resolve(object, stored); {
	case other.Freeze != nil || !placement.Considers(&other.Placement, m.Cluster):
		return 0
	case placed:
		return placingTime
	}
	return first.Patience
}

// underWay reports whether a binding's copy has yet to come so far, and may.
func (w *waits) underWay(until sequence.Milestone, b *work.ResourceBinding, entry *work.ClusterStatus) bool {
	pending := !entry.Applied && !entry.State.WorseThan(muster.Unknown)
	switch until {
	case sequence.Healthy:
		return entry.State != muster.Healthy
	case sequence.Served:
		return pending || entry.Applied
	case sequence.Current:
		ref := b.Spec.Resource
		object, _ := w.hub.Get(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), b.Namespace, ref.Name)
		abandoned := b.Spec.Policy == nil && len(b.Spec.RequiredBy) == 0
		return !abandoned && (pending || object != nil && object.Digest != ref.Digest)
	case sequence.Applied, sequence.Gone:
	}
	return pending
}

// definition returns the CRD of the workload's own object, if it has one.
func (w *waits) definition() (first sequence.Prerequisite, custom bool) {
	s := &w.s
	if s.object == nil || s.copies.GroupKind() != s.key.GroupKind || w.hub.Schema(s.copies) == nil {
		return first, false
	}
	return sequence.Definition(s.object.Type.Resource().GroupResource()), true
}

// presence is decide.Facts.Presence. For a new object, a member that its definition is about to reach does not count as lacking it.
func (w *waits) presence(cluster string) muster.Presence {
	s := &w.s
	presence := s.members.Member(cluster).Link.Presence(s.copies)
	if presence != muster.NotPresent {
		return presence
	}
	first, custom := w.definition()
	if custom && s.now.Sub(s.object.CreationTimestamp.Time) < first.Patience && w.patienceFor(first, cluster) > 0 {
		w.requeue(time.Second)
		return muster.PresenceUnknown
	}
	return presence
}
