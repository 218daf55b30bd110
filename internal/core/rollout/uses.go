package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// reads is what one manifest needs of ConfigMaps and Secrets.
type reads struct {
	objects []kinds.Dependency
	keys    []kinds.ConfigKey
	err     error
}

func (s *Staging) readsOf(manifest *delivery.Manifest) *reads {
	if s.reads == nil {
		s.reads = map[*delivery.Manifest]*reads{nil: {}}
	}
	if s.reads[manifest] == nil {
		object := manifest.Object()
		named, err := s.in.Kind.Dependencies(object)
		named = slices.DeleteFunc(named, func(d kinds.Dependency) bool { return !d.IsConfig() })
		s.reads[manifest] = &reads{named, s.in.Kind.RequiredKeys(object), err}
	}
	return s.reads[manifest]
}

// uses returns the configuration that the present revision names, or the last good one while clusters may hold it.
// It is not known when the kind's rule has failed.
func (s *Staging) uses() (used []workload.Key, known bool) {
	// A run that has ended reads no configuration again.
	ended := s.in.Desired.Once && s.Rollout != nil && s.Rollout.Phase == work.RolloutComplete
	if s.in.Policy == nil || s.in.Key.Namespace == "" || s.isConfig() || ended {
		return nil, true
	}
	found, known := sets.New[workload.Key](), true
	for _, wanted := range slices.Concat(s.in.Desired.Copies, s.good) {
		reads := s.readsOf(wanted.Manifest)
		known = known && reads.err == nil
		for _, named := range reads.objects {
			found.Insert(configKey(named, s.in.Key.Namespace))
		}
	}
	return sorted(found), known
}

// configKey returns the key of the copies that meet a dependency on a ConfigMap or Secret.
func configKey(named kinds.Dependency, namespace string) workload.Key {
	return workload.Key{GroupKind: schema.GroupKind{Kind: named.Kind}, Namespace: namespace, Name: named.Name}
}

func (s *Staging) isConfig() bool { return IsConfig(s.in.Workload.Type.GroupKind()) }

func (s *Staging) serves() bool { return s.in.Kind.HasPodTemplate() && !s.in.Desired.Once }

// Node returns what the object is to declare to Links, given what it declared before. It is nil when nothing is staged.
func (s *Staging) Node(before Node) *Node {
	if s.Rollout == nil {
		return nil
	}
	uses, known := s.uses()
	if !known {
		uses = sorted(sets.New(before.Uses...).Insert(uses...))
	}
	return &Node{Copy: s.in.Peers.Copy, Group: s.in.Peers.Group, Uses: uses, Serves: s.serves(), Idle: s.idle}
}

// ConfigAhead returns the configuration that the present revision will name in a cluster, while it goes out with parts.
// That is to have a binding from the start: a part that appeared when a later stage opened would start the revision over.
func (s *Staging) ConfigAhead(manifest *delivery.Manifest) []kinds.Dependency {
	if r := s.Rollout; r == nil || s.idle || r.Phase == work.RolloutComplete || !r.Gathering && len(r.Parts)+len(r.Follows) == 0 {
		return nil
	}
	return s.readsOf(manifest).objects
}
