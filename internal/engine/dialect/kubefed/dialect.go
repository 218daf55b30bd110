// Package kubefed speaks KubeFed's APIs: a federated object holds a template, its placement and its overrides.
package kubefed

import (
	"encoding/json"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

var (
	namespaceKind = kubefed.TypesGroupVersion.WithKind(kubefed.KindPrefix + "Namespace")
	inSystem      = []string{kubefed.SystemNamespace}
)

// Dialect implements dialect.Dialect. Its zero value is ready for StartWatches.
type Dialect struct {
	dialect.Host

	clusters    *mirror.Mirror[kubefed.KubeFedCluster]
	types       *mirror.Mirror[typeConfig]
	configs     *mirror.Mirror[kubefed.KubeFedConfig]
	preferences *mirror.Mirror[scheduling.ReplicaSchedulingPreference]
	// typesChanged tells Run to look at the type configs.
	typesChanged chan struct{}
	// edited, unless nil, stands in for the stored object of its name.
	edited *hubcache.Object
}

// Definitions implements dialect.Dialect. Those of the federated types follow from their configs.
func (*Dialect) Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return hubcache.Generated(kubefed.CoreGroupVersion.Group, scheduling.GroupVersion.Group)
}

// StartWatches implements dialect.Dialect.
func (d *Dialect) StartWatches(host dialect.Host) {
	d.Host, d.typesChanged = host, make(chan struct{}, 1)
	d.watchClusters()
	d.watchTypes()
	hubcache.StartMirror(d.Hub, &d.configs, mirror.Options[kubefed.KubeFedConfig]{
		Resource: kubefed.Configs, Namespaces: inSystem,
		Changed: func(mirror.Change[kubefed.KubeFedConfig]) { d.wakeIn("", func(workload.Key) bool { return true }) },
	})
	hubcache.StartMirror(d.Hub, &d.preferences, mirror.Options[scheduling.ReplicaSchedulingPreference]{
		Resource: scheduling.Preferences,
		Changed: func(change mirror.Change[scheduling.ReplicaSchedulingPreference]) {
			d.wakeIn(change.Name.Namespace, func(key workload.Key) bool { return key.Name == change.Name.Name })
		},
	})
	d.Hub.Subscribe(namespaceKind.GroupKind(), func(change mirror.Change[hubcache.Object]) {
		if old, now := change.Old, change.New; old == nil || now == nil || old.Digest != now.Digest {
			d.wakeIn(change.Name.Namespace, func(workload.Key) bool { return true })
		}
	})
	// An object of a type without a config may still have KubeFed's finalizer, which nobody else would remove.
	for _, kind := range d.Hub.CustomKinds() {
		if kind.Group == kubefed.TypesGroupVersion.Group {
			d.Hub.Watch(kind)
		}
	}
}

// wakeIn wakes some of the federated objects in a namespace, or with "" anywhere.
func (d *Dialect) wakeIn(namespace string, concerned func(workload.Key) bool) {
	var keys []workload.Key
	for _, gvk := range slices.DeleteFunc(d.Hub.Watched(), func(gvk schema.GroupVersionKind) bool { return !d.Owns(gvk.GroupKind()) }) {
		objects, _ := d.Hub.List(gvk, namespace)
		for _, object := range objects {
			if concerned(object.Key()) {
				keys = append(keys, object.Key())
			}
		}
	}
	d.Wake(keys...)
}

// Owns implements dialect.Dialect. In a group of the user's it goes by the kind's schema, which outlasts its config.
func (d *Dialect) Owns(kind schema.GroupKind) bool {
	if kind.Group == kubefed.TypesGroupVersion.Group {
		return true
	}
	if !strings.HasPrefix(kind.Kind, kubefed.KindPrefix) {
		return false
	}
	served, _ := d.Hub.Type(kind.WithVersion(""))
	return isFederated(d.Hub.Schema(served.GroupVersionKind))
}

// Finalizer implements dialect.Dialect.
func (*Dialect) Finalizer() string { return federated.Finalizer }

// Resolve implements dialect.Dialect.
func (d *Dialect) Resolve(object *hubcache.Object, binding *work.ResourceBinding) workload.Workload {
	object = d.latest(object, object.Key())
	facts := Facts{Kind: object.Type.GroupVersionKind, Binding: binding, Fleet: d.Fleet.Snapshot().Clusters}
	if config := d.configOf(facts.Kind.GroupKind()); config != nil {
		facts.Type = &config.Spec
	}
	if config := d.configs.Get(kubefed.SystemNamespace, kubefed.ConfigName); config != nil {
		facts.Settings = config.Spec
	}
	if preference := d.preferences.Get(object.Namespace, object.Name); preference != nil {
		facts.Preference = &preference.Spec
	}
	if object.Namespace != "" {
		limit, known := d.Hub.Get(namespaceKind, object.Namespace, object.Namespace)
		if !known {
			return workload.Workload{Source: facts.Kind, Freeze: &workload.Freeze{Cause: workload.Unread}}
		}
		limit = d.latest(limit, workload.Key{GroupKind: namespaceKind.GroupKind(), Namespace: object.Namespace, Name: object.Namespace})
		if limit != nil {
			facts.Namespace, _ = decode(limit) // one that cannot be read counts as none, and says so itself
		}
	}

	var err error
	if facts.Object, err = decode(object); err != nil {
		facts.Object = &federated.Object{ObjectMeta: object.ObjectMeta}
		return freeze(Translate(facts), muster.Degraded.Because(reasonInvalid, "%s", err))
	}
	return Translate(facts)
}

// decode reads an object's spec. Its status, which grows with the fleet, is passed over.
func decode(object *hubcache.Object) (*federated.Object, error) {
	head, err := kube.Decode[struct {
		Spec federated.Spec `json:"spec"`
	}](object.JSON, nil)
	if err != nil {
		return nil, err
	}
	return &federated.Object{ObjectMeta: object.ObjectMeta, Spec: head.Spec}, nil
}

// Status implements dialect.Dialect.
func (d *Dialect) Status(found dialect.Findings) (json.RawMessage, error) {
	// What does not decode is a spec that Resolve has reported, or a status that is about to be replaced.
	object, _ := kube.Decode[federated.Object](found.Object.JSON, nil)
	config := d.configOf(found.Object.Type.GroupKind())
	return json.Marshal(statusOf(object, found, config == nil || config.Spec.StatusCollection != kubefed.Disabled))
}
