package hubcache

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// Scope says which of the kinds that can leave the hub are followed without being named.
type Scope int

// Each scope includes those before it.
const (
	NoKind Scope = iota
	NamespacedKinds
	AllKinds
)

func (s Scope) has(served kube.Type) bool {
	travels, _ := render.Propagates(workload.Key{GroupKind: served.GroupKind()}, &metav1.ObjectMeta{})
	return travels && (s == AllKinds || s == NamespacedKinds && served.Namespaced)
}

// WatchEvery follows every kind in a scope, also one that is defined later. It returns those that are served now.
func (h *Hub) WatchEvery(scope Scope) (kinds []schema.GroupVersionKind) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.followsEvery = max(h.followsEvery, scope)
	follow := func(versions []kube.Type) {
		if len(versions) > 0 && scope.has(versions[0]) {
			kinds = append(kinds, h.watchSomeVersion(versions[0].GroupVersionKind))
		}
	}
	for _, versions := range h.builtIn {
		follow(versions)
	}
	for _, d := range h.definitions {
		follow(d.served)
	}
	return kinds
}

// watchSomeVersion follows a kind in the preferred version, unless it is followed already. The caller holds the lock.
func (h *Hub) watchSomeVersion(preferred schema.GroupVersionKind) schema.GroupVersionKind {
	for gvk := range h.watches {
		if gvk.GroupKind() == preferred.GroupKind() {
			return gvk
		}
	}
	h.watches[preferred] = &objectWatch{}
	h.rewatch(preferred.GroupKind())
	return preferred
}
