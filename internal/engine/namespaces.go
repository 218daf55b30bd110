package engine

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

var namespaceType = kube.Type{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Plural: "namespaces"}

// Namespace implements member.Host.
func (e *engine) Namespace(name, cluster string) (want delivery.Namespace, onHub bool) {
	namespace, member := e.namespaces.Get("", name), e.fleet.Snapshot().Member(cluster)
	if namespace == nil {
		return want, false
	}
	encoded, _ := json.Marshal(namespace) // it was decoded from JSON
	object, err := hubcache.NewObject(encoded, namespaceType)
	if err != nil {
		return want, false
	}
	var overrides []workload.Override
	if d := e.dialectOf(namespaceType.GroupKind()); d != nil && member != nil {
		overrides = slices.DeleteFunc(d.Resolve(object, nil).Overrides, func(o workload.Override) bool {
			return !placement.Matches(o.Clusters, member.Cluster)
		})
	}
	template := delivery.Decode(object.Template)
	shaped, err := render.Apply(template, overrides)
	if err != nil {
		shaped = template
	}
	_, edited := e.editedNamespaces.Load(name)
	return delivery.Namespace{
		Labels: shaped.GetLabels(), Annotations: shaped.GetAnnotations(),
		Skip: namespace.Labels[muster.SkipNamespaceLabel] == "true", Edited: edited, Err: err,
	}, true
}

func (e *engine) namespaceChanged(change mirror.Change[corev1.Namespace]) {
	name, old, now := change.Name.Name, change.Old, change.New
	switch {
	case now == nil:
		e.editedNamespaces.Delete(name)
		e.fairness.forget(name)
		return
	case old != nil && (!maps.Equal(old.Labels, now.Labels) || !maps.Equal(old.Annotations, now.Annotations)):
		e.editedNamespaces.Store(name, true)
	}
	e.wakeLimited(change)
	e.followNamespaces(name)
}

// followNamespaces has every member compare the named namespaces with the hub's, or with no name all of them.
func (e *engine) followNamespaces(names ...string) {
	members := e.fleet.Snapshot()
	for _, c := range members.Clusters {
		members.Member(c.Name).Link.NamespacesChanged(names...)
	}
}
