package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// Recorded is a staged object as a process finds it at its start.
type Recorded struct {
	Subject Subject
	Binding *work.ResourceBinding
	Kind    *kinds.Kind
	// Policy and Template may be nil.
	Policy   *Policy
	Template *unstructured.Unstructured
}

// Restore declares what the bindings and the templates say, so that no decision depends on which object is looked at first.
func (l *Links) Restore(staged []Recorded) {
	// Only a ConfigMap's own binding tells of a user that names it in an override.
	followed := map[workload.Key][]workload.Key{}
	for _, s := range staged {
		for _, lead := range s.Binding.Spec.Rollout.Follows {
			if IsConfig(s.Subject.Copies) && s.Subject.Namespace == lead.Namespace {
				followed[KeyOf(lead)] = append(followed[KeyOf(lead)], s.Subject.copyKey())
			}
		}
	}
	// Those that led come first, and so stay in the lead.
	slices.SortFunc(staged, func(a, b Recorded) int {
		return cmp.Or(cmp.Compare(len(a.Binding.Spec.Rollout.Follows), len(b.Binding.Spec.Rollout.Follows)),
			workload.CompareKeys(a.Subject.Key, b.Subject.Key))
	})
	for _, s := range staged {
		node := &Node{Copy: s.Subject.copyKey(), Group: s.Policy.GroupOf(s.Subject), Serves: s.Kind.HasPodTemplate() && !s.Kind.RunsOnce()}
		if !IsConfig(s.Subject.Copies) && s.Policy != nil {
			node.Uses = sorted(sets.New(followed[s.Subject.Key]...).Insert(s.templateUses()...))
		}
		l.Declare(s.Subject.Key, node)
	}
}

func (r *Recorded) templateUses() (used []workload.Key) {
	if r.Template == nil || r.Kind.RunsOnce() && r.Binding.Spec.Rollout.Phase == work.RolloutComplete {
		return nil
	}
	named, _ := r.Kind.Dependencies(r.Template) // the workload's own pass reports a rule that fails
	for _, dependency := range named {
		if dependency.IsConfig() {
			used = append(used, configKey(dependency, r.Subject.Namespace))
		}
	}
	return used
}

// RecordedPeers returns the leads that an object's binding names, for a reader that has no Links.
func RecordedPeers(subject Subject, policy *Policy, b *work.ResourceBinding, bindings map[workload.Key]*work.ResourceBinding) Peers {
	peers := Peers{Group: policy.GroupOf(subject)}
	if b.Spec.Rollout == nil || subject.Apart {
		return peers
	}
	for _, lead := range b.Spec.Rollout.Follows {
		if theirs := bindings[KeyOf(lead)]; theirs != nil {
			peers.Leads = append(peers.Leads, Peer{Key: KeyOf(lead), Binding: theirs})
		}
	}
	return peers
}
