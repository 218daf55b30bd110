package hubcache

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// ruleSources are the rules that users have put on the hub, by the resource and name that they come from.
type ruleSources map[string]*kinds.Rule

func (h *Hub) watchRules() {
	h.rules = ruleSources{}
	watchRules(h, muster.TypeRules, kinds.FromTypeRule)
	if _, served := h.Type(config.GroupVersion.WithKind("ResourceInterpreterCustomization")); served {
		watchRules(h, config.ResourceInterpreterCustomizations, kinds.FromCustomization)
	}
}

func watchRules[T any](h *Hub, resource schema.GroupVersionResource, compile func(*T) (*kinds.Rule, error)) {
	var rules *mirror.Mirror[kinds.Rule]
	StartMirror(h, &rules, mirror.Options[kinds.Rule]{
		Resource: resource,
		Digest: func(answer json.RawMessage) (*kinds.Rule, error) {
			object, err := kube.Decode[T](answer, nil)
			if err != nil {
				return nil, err
			}
			return compile(object)
		},
		Changed: func(change mirror.Change[kinds.Rule]) {
			h.setRule(resource.Resource+"/"+change.Name.Name, change.New)
		},
	})
}

func (h *Hub) setRule(source string, rule *kinds.Rule) {
	h.mu.Lock()
	old := h.rules[source]
	if h.rules[source] = rule; rule == nil {
		delete(h.rules, source)
	}
	h.ruleSet = h.options.Rules.With(slices.Collect(maps.Values(h.rules))...)
	var changed []schema.GroupVersionKind
	for gvk := range h.kinds {
		if old.Describes(gvk) || rule.Describes(gvk) {
			changed = append(changed, gvk)
			delete(h.kinds, gvk)
		}
	}
	h.mu.Unlock()
	for _, gvk := range changed {
		h.options.KindChanged(gvk.GroupKind())
	}
}

// Kind returns what objects of a kind mean. The pointer stays the same until its rules or its definition change.
func (h *Hub) Kind(gvk schema.GroupVersionKind) *kinds.Kind {
	h.mu.RLock()
	kind := h.kinds[gvk]
	h.mu.RUnlock()
	if kind != nil {
		return kind
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kinds[gvk] == nil {
		var summary *kinds.Schema
		if d := h.definitions[gvk.GroupKind()]; d != nil {
			summary = d.summary[gvk.Version]
		}
		h.kinds[gvk] = h.ruleSet.For(gvk, summary)
	}
	return h.kinds[gvk]
}
