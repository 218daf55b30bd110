package rollout

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// Peers are the objects that one is staged with, as Links names them.
type Peers struct {
	// Copy and Group are those of the object's own Node.
	Copy  workload.Key
	Group Group
	// Leads are those whose gates it is to follow, and Parts those that are to follow its own.
	Leads, Parts []Peer
	// Configs are those that it uses. They reach a cluster before it does.
	Configs []Peer
}

// Peer is another staged object.
type Peer struct {
	Key workload.Key
	Node
	// Binding is the stored one, and nil if there is none yet.
	Binding *work.ResourceBinding
	// Digest is that of its hub object now.
	Digest string
	// Evidence is from the last look at it, and nil if this process has taken none.
	Evidence *Evidence
}

// Evidence is what one look found of an object's copies, for the others that are staged with it.
// It is kept in memory only: after a restart no gate opens until every part has been looked at again.
type Evidence struct {
	revision int64
	phase    work.RolloutPhase
	digest   string
	copies   map[string]*partCopy
}

// partCopy is one object's share of a member.
type partCopy struct {
	// The verdict is zero for a cluster that is not let have the present revision.
	muster.Verdict
	unchanged, idle bool
	// writing is true until the cluster holds what its gate says, or has refused it.
	writing  bool
	restarts int32
	// requires are the keys that its next pod needs, and dropped those that its last good revision had and this one lacks.
	requires []kinds.ConfigKey
	dropped  sets.Set[string]
}

func referenceTo(key workload.Key) work.PartReference {
	return work.PartReference{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
}

// KeyOf returns the key of an object that a rollout names.
func KeyOf(part work.PartReference) workload.Key {
	return workload.Key{GroupKind: schema.GroupKind{Group: part.Group, Kind: part.Kind}, Namespace: part.Namespace, Name: part.Name}
}

func (p *Peer) reference() work.PartReference { return referenceTo(p.Key) }

// rollout is nil until the peer has recorded one.
func (p *Peer) rollout() *work.Rollout {
	if p.Binding == nil {
		return nil
	}
	return p.Binding.Spec.Rollout
}

// seen reports whether the evidence is of the revision and phase that the peer has recorded.
func (p *Peer) seen() bool {
	r := p.rollout()
	return r != nil && p.Evidence != nil && p.Evidence.revision == r.Number && p.Evidence.phase == r.Phase
}

// current is seen, for a peer whose hub object has not been edited since.
func (p *Peer) current() bool { return p.seen() && p.Evidence.digest == p.Digest }

func (p *Peer) targets(cluster string) bool {
	return p.Binding != nil && p.Binding.Spec.Targets(cluster)
}

// in returns the evidence of a cluster, or nil if there is none of the present revision.
func (p *Peer) in(cluster string) *partCopy {
	if !p.current() {
		return nil
	}
	return p.Evidence.copies[cluster]
}

// evidenceOf is what the others are to know of this object's copies.
func (s *Staging) evidenceOf(copies map[string]*workload.CopyReport) *Evidence {
	e := &Evidence{revision: s.Rollout.Number, phase: s.Rollout.Phase, digest: s.in.Object.Digest, copies: map[string]*partCopy{}}
	dropped := map[[2]*delivery.Manifest]sets.Set[string]{}
	for i, wanted := range s.in.Desired.Copies {
		c := copies[wanted.Cluster]
		m := s.member(i, c)
		part := &partCopy{
			Verdict: m.Verdict, idle: m.idle, restarts: m.restarts, unchanged: m.unchanged || s.Rollout.Phase == work.RolloutComplete,
			writing: c == nil || c.Delivery == workload.Applying, requires: s.readsOf(wanted.Manifest).keys,
		}
		if s.isConfig() && s.in.Peers.Group == (Group{}) && part.State != "" && c != nil && hasItsOwn(c.Delivery) {
			part.Verdict = muster.Verdict{State: muster.Healthy}
		}
		if s.isConfig() && s.good != nil {
			change := [2]*delivery.Manifest{s.good[i].Manifest, wanted.Manifest}
			if dropped[change] == nil {
				dropped[change] = keysOf(s.good[i]).Difference(keysOf(wanted))
			}
			part.dropped = dropped[change]
		}
		e.copies[wanted.Cluster] = part
	}
	return e
}

// hasItsOwn reports whether a member keeps an object of its own in a copy's place. Its pods use that, and nothing is left to wait for.
func hasItsOwn(delivery workload.Delivery) bool {
	return delivery == workload.AlreadyExists || delivery == workload.OptedOut
}

// keysOf returns the keys of a ConfigMap or Secret.
func keysOf(config desired.Copy) sets.Set[string] {
	keys := sets.New[string]()
	if config.Manifest == nil {
		return keys
	}
	object := config.Manifest.Object().Object
	for _, field := range []string{"data", "binaryData"} {
		entries, _ := object[field].(map[string]any)
		keys.Insert(slices.Collect(maps.Keys(entries))...)
	}
	return keys
}
