package view

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/undelivered"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// entry is what the metadata of a hub object tells. Its digest is empty where that takes the whole object.
type entry struct {
	hubObject
	served *kube.Type
	// version changes whenever the user changes the object.
	version string
	// mark has no name for an object of no application. On Helm's record of a deployed release it names that.
	mark application.Mark
	role role
}

// role says what an object is to the application whose mark it has.
type role int

const (
	rolePart role = iota
	// roleHook is run and judged by the tool that made it.
	roleHook
	// roleOwned was made from another object, by a controller behind the hub.
	roleOwned
	// roleExempt stays on the hub.
	roleExempt
	// roleRelease is Helm's record of a deployed release.
	roleRelease
)

func (e *entry) key() workload.Key {
	return workload.Key{GroupKind: e.served.GroupKind(), Namespace: e.namespace, Name: e.name}
}

func digestEntry(served kube.Type) func(json.RawMessage) (*entry, error) {
	return func(raw json.RawMessage) (*entry, error) {
		var object metav1.PartialObjectMetadata
		if err := jsonv2.Unmarshal(raw, &object, wire.Lenient); err != nil {
			return nil, err
		}
		e := &entry{served: &served, version: object.ResourceVersion, hubObject: hubObject{
			namespace: object.Namespace, name: object.Name, uid: object.UID, digest: workload.DigestOfMetadata(served.Kind, &object),
			generation: object.Generation, created: object.CreationTimestamp, deleted: object.DeletionTimestamp != nil,
		}}
		if e.digest != "" {
			e.version = e.digest
		}
		e.mark, _ = application.Of(&object)
		switch release, deployed := application.Deployed(&object); {
		case deployed:
			e.mark, e.role = release, roleRelease
		case undelivered.Exempt(e.key(), &object):
			e.role = roleExempt
		case application.IsHook(&object):
			e.role = roleHook
		case metav1.GetControllerOfNoCopy(&object) != nil, mirrorsService(served.Kind, &object):
			e.role = roleOwned
		}
		return e, nil
	}
}

// mirrorsService finds the Endpoints that a controller keeps for a Service. They have its labels, and no owner.
func mirrorsService(kind string, object metav1.Object) bool {
	return kind == "Endpoints" && (object.GetLabels()["endpoints.kubernetes.io/managed-by"] != "" ||
		object.GetAnnotations()[corev1.EndpointsLastChangeTriggerTime] != "")
}

// hubTypes is what the hub's discovery said at one time.
type hubTypes struct {
	at time.Time
	// served has the preferred version of each kind that can be listed and watched.
	served map[schema.GroupKind]kube.Type
	// failed are the groups that the hub lists and does not describe, such as that of a chart's APIService.
	failed []string
}

func (w *hubWatch) discoverTypes(ctx context.Context) (*hubTypes, error) {
	if w.rediscover(ctx); w.types != nil && w.types.at.Equal(w.discovered) {
		return w.types, nil
	}
	lists, err := w.discovery.ServerPreferredResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, fmt.Errorf("the hub at %s %w", w.host, Explain(err))
	}
	w.types = &hubTypes{at: w.discovered, served: map[schema.GroupKind]kube.Type{}}
	for version := range failed {
		w.types.failed = append(w.types.failed, version.Group)
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind); slices.Contains(resource.Verbs, "watch") {
				w.types.served[kind.GroupKind()] = kube.Type{GroupVersionKind: kind, Plural: resource.Name, Namespaced: resource.Namespaced}
			}
		}
	}
	return w.types, nil
}

// authored returns the types whose objects may go to a member, and the policies that send them. It leaves out events and bindings.
func (t *hubTypes) authored() []kube.Type {
	var types []kube.Type
	for kind, served := range t.served {
		if strings.HasSuffix(kind.Kind, "Policy") || !undelivered.Exempt(workload.Key{GroupKind: kind}, &metav1.ObjectMeta{}) {
			types = append(types, served)
		}
	}
	return types
}

// shelf is the objects of one type in one namespace, or with "" in all.
type shelf struct {
	kube.Type
	namespace string
}

// shelvesIn returns those of the types in a namespace. Only "" has the cluster-scoped ones.
func shelvesIn(namespace string, types []kube.Type) []shelf {
	var shelves []shelf
	for _, served := range types {
		if served.Namespaced || namespace == "" {
			shelves = append(shelves, shelf{served, namespace})
		}
	}
	return shelves
}

// inventory is the metadata of the hub's objects, as far as it has been asked for and could be read.
type inventory struct {
	types   *hubTypes
	entries map[workload.Key]*entry
	// read has the shelves that were asked for, as keys without a name, and why any could not be read.
	read map[workload.Key]error
}

func (w *hubWatch) newInventory(ctx context.Context) (*inventory, error) {
	types, err := w.discoverTypes(ctx)
	return &inventory{types: types, entries: map[workload.Key]*entry{}, read: map[workload.Key]error{}}, err
}

// survey adds the shelves' objects that match a label selector. It lists them all at once.
// It returns the shelves that the user may not list, and the other failures.
func (w *hubWatch) survey(ctx context.Context, in *inventory, shelves []shelf, selector string) (denied []shelf, failures []error) {
	lists := make([]*collection[entry], len(shelves))
	for i, s := range shelves {
		at := scope{resource: s.Resource(), namespace: s.namespace, labels: selector, metadataOnly: true}
		lists[i] = mirrorOf(ctx, w.session, at, digestEntry(s.Type))
	}
	for i, s := range shelves {
		err := lists[i].awaitWithin(ctx, 3*w.timeout)
		switch {
		case err == nil:
			for _, e := range lists[i].All() {
				in.entries[e.key()] = e
			}
		case apierrors.IsNotFound(err): // the type has gone, and its objects with it
			err = nil
		case apierrors.IsForbidden(err):
			denied, err = append(denied, s), fmt.Errorf("you may not list %s", lists[i].resource)
		default:
			failures = append(failures, err)
		}
		in.read[workload.Key{GroupKind: s.GroupKind(), Namespace: s.namespace}] = err
	}
	slices.SortFunc(failures, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return denied, failures
}

// unreadable says why there is no telling whether the hub has an object.
func (in *inventory) unreadable(key workload.Key) error {
	if _, served := in.types.served[key.GroupKind]; !served && slices.Contains(in.types.failed, key.Group) {
		return fmt.Errorf("the hub does not say which types the group %s has", key.Group)
	}
	if err, asked := in.read[workload.Key{GroupKind: key.GroupKind, Namespace: key.Namespace}]; asked {
		return err
	}
	return in.read[workload.Key{GroupKind: key.GroupKind}]
}

// surveyPodNeeds completes the inventory of a namespace with the kinds that a pod may wait for.
func (w *hubWatch) surveyPodNeeds(ctx context.Context, in *inventory, namespace string) {
	var types []kube.Type
	for _, name := range undelivered.PodNeeds {
		kind := schema.GroupKind{Kind: name}
		_, everywhere := in.read[workload.Key{GroupKind: kind}]
		if _, here := in.read[workload.Key{GroupKind: kind, Namespace: namespace}]; !here && !everywhere {
			types = append(types, in.types.served[kind])
		}
	}
	w.survey(ctx, in, shelvesIn(namespace, types), "") // unreadable tells of the failures
}
