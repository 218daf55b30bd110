package engine

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
)

// rolloutLinks knows which objects are staged together, and what the last look at each found.
type rolloutLinks struct {
	// restored is done before the first pass: a ConfigMap that was looked at before its users would else go everywhere at once.
	restored sync.Once

	mu       sync.RWMutex
	links    rollout.Links
	findings map[workload.Key]findings
}

// findings are what the objects that are staged with one go by.
type findings struct {
	rollout  *work.Rollout
	evidence *rollout.Evidence
}

// peersOf returns the objects that a hub object is staged with.
func (e *engine) peersOf(subject rollout.Subject, policy *rollout.Policy) rollout.Peers {
	l := &e.rollouts.linked
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.links.Peers(subject, policy, func(p *rollout.Peer) {
		p.Binding, p.Evidence = e.bindings.of(p.Key), l.findings[p.Key].evidence
		object := e.hub.Any(p.Key)
		if p.Binding != nil {
			object, _ = e.hub.Get(schema.FromAPIVersionAndKind(p.Binding.Spec.Resource.APIVersion, p.Key.Kind), p.Key.Namespace, p.Key.Name)
		}
		if object != nil {
			p.Digest = object.Digest
		}
	})
}

// restoreLinks declares for each staged workload what its binding and its template say, until its own pass does.
func (e *engine) restoreLinks() {
	var staged []rollout.Recorded
	for _, b := range e.bindings.all() {
		key := workload.KeyOfBinding(b)
		d := e.dialectOf(key.GroupKind)
		if b.Spec.Rollout == nil || d == nil {
			continue
		}
		copies, _ := binding.Copies(b)
		recorded := rollout.Recorded{Binding: b, Subject: rollout.Subject{Key: key, Copies: copies.GroupKind()}, Kind: e.hub.Kind(copies)}
		if object, w, _ := dialect.Look(e.hub, d, key, b); object != nil {
			recorded.Subject, recorded.Template = rollout.SubjectOf(key, copies.GroupKind(), object), delivery.Decode(w.Template)
		}
		recorded.Policy = e.rollouts.policyFor(recorded.Subject)
		staged = append(staged, recorded)
	}
	l := &e.rollouts.linked
	l.mu.Lock()
	defer l.mu.Unlock()
	l.links.Restore(staged)
}

// declareLinks tells the index how a workload bears on others. It comes before its dependencies hear of it.
func (e *engine) declareLinks(key workload.Key, d *decide.Decision) {
	l := &e.rollouts.linked
	l.mu.RLock()
	before, known := l.links.Node(key)
	l.mu.RUnlock()
	var node *rollout.Node
	switch {
	case d.Staging != nil:
		node = d.Staging.Node(before)
	case d.Spec.Rollout != nil:
		return // its new revision could not be stored, and the others wait for it
	}
	if node == nil && !known {
		return
	}

	l.mu.Lock()
	concerned := sets.New(l.links.Neighbours(key)...)
	changed := l.links.Declare(key, node)
	concerned.Insert(l.links.Neighbours(key)...).Insert(key)
	if node == nil {
		delete(l.findings, key)
	}
	l.mu.Unlock()
	if !changed {
		return
	}
	if node != nil {
		concerned.Insert(e.sourcesOf(node.Uses)...)
	}
	e.wakerFor(key)(concerned.UnsortedList()...)
}

// sourcesOf returns the hub objects that deliver some ConfigMaps and Secrets, in either dialect.
func (e *engine) sourcesOf(configs []workload.Key) (keys []workload.Key) {
	for _, config := range configs {
		federated := config
		federated.Group, federated.Kind = federatedGroup, "Federated"+config.Kind
		keys = append(keys, config, federated)
	}
	return slices.DeleteFunc(keys, func(key workload.Key) bool { return e.bindings.of(key) == nil })
}

const federatedGroup = "types.kubefed.io"

// shareFindings wakes the objects that are staged with a workload, if its pass has recorded or found anything new.
func (e *engine) shareFindings(key workload.Key, d *decide.Decision) {
	stored := e.bindings.of(key)
	if d.Staging == nil || stored == nil || stored.Spec.Rollout == nil {
		return
	}
	l := &e.rollouts.linked
	l.mu.Lock()
	before := l.findings[key]
	now := findings{rollout.WithoutClocks(stored.Spec.Rollout), before.evidence}
	if d.Staging.Evidence != nil {
		now.evidence = d.Staging.Evidence
	}
	if l.findings == nil {
		l.findings = map[workload.Key]findings{}
	}
	l.findings[key] = now
	neighbours := l.links.Neighbours(key)
	l.mu.Unlock()
	if len(neighbours) > 0 && (!wire.Equal(before.rollout, now.rollout) || !reflect.DeepEqual(before.evidence, now.evidence)) {
		e.wakerFor(key)(neighbours...)
	}
}
