package kubefed

import (
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// Registration implements dialect.Dialect.
func (d *Dialect) Registration(edit dialect.Edit) *fleet.Registration {
	if edit.Resource != kubefed.Clusters.GroupResource() || edit.Namespace != kubefed.SystemNamespace {
		return nil
	}
	if c, err := kube.Decode[kubefed.KubeFedCluster](edit.JSON, nil); err == nil {
		return d.registration(c)
	}
	return nil
}

// Assume implements dialect.Dialect.
func (d *Dialect) Assume(edit dialect.Edit, members *fleet.Fleet) (dialect.Dialect, func(*hubcache.Object) bool) {
	assumed := *d
	assumed.Fleet = members
	if edit.Resource == scheduling.Preferences.GroupResource() {
		assumed.preferences = d.preferences.Assume(edit.Namespace, edit.Name, edit.JSON)
		return &assumed, func(object *hubcache.Object) bool { return object.Name == edit.Name && d.Owns(object.Type.GroupKind()) }
	}
	served, known := d.Hub.Type(edit.Kind)
	if !known || !d.Owns(edit.Kind.GroupKind()) {
		return &assumed, nil
	}
	edited, err := hubcache.NewObject(edit.JSON, served)
	if err != nil {
		return &assumed, nil
	}
	assumed.edited = edited
	limitsOthers := served.GroupKind() == namespaceKind.GroupKind()
	return &assumed, func(object *hubcache.Object) bool {
		return object.Key() == edited.Key() || limitsOthers && d.Owns(object.Type.GroupKind())
	}
}

// latest returns the object as the dialect is to see it. It may be nil.
func (d *Dialect) latest(object *hubcache.Object, key workload.Key) *hubcache.Object {
	if d.edited != nil && d.edited.Key() == key {
		return d.edited
	}
	return object
}
