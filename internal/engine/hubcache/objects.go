package hubcache

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Object is a user's object on the hub. It is kept encoded, at a tenth of the memory of maps.
type Object struct {
	metav1.ObjectMeta
	Type kube.Type
	// Digest changes when the user changes the object.
	Digest string
	// JSON is the object without its managed fields, and Template what of it is to be sent.
	JSON, Template json.RawMessage

	mirror *mirror.Mirror[Object]
}

// Key returns the key of the object and of its workload.
func (o *Object) Key() workload.Key {
	return workload.Key{GroupKind: o.Type.GroupKind(), Namespace: o.Namespace, Name: o.Name}
}

// Reference identifies this version of the object in a binding.
func (o *Object) Reference() work.ObjectReference {
	return work.ObjectReference{
		APIVersion: o.Type.GroupVersion().String(), Kind: o.Type.Kind, Namespace: o.Namespace, Name: o.Name,
		UID: o.UID, Created: o.CreationTimestamp.Unix(), Generation: o.Generation, Digest: o.Digest,
	}
}

// Decode returns the whole object, for the caller to keep.
func (o *Object) Decode() *unstructured.Unstructured { return delivery.Decode(o.JSON) }

// Wrote takes in the hub's answer to a write of this object, and returns the object as it now is.
func (o *Object) Wrote(answer json.RawMessage, err error) (*Object, error) {
	return o.mirror.Wrote(answer, err)
}

// NewObject reads an object of a type. Only one that came from a watch can take in writes.
func NewObject(answer json.RawMessage, served kube.Type) (*Object, error) {
	whole := delivery.Decode(answer)
	if whole.GetName() == "" {
		return nil, errors.New("the answer is not an object")
	}
	whole.SetGroupVersionKind(served.GroupVersionKind)
	o := &Object{Type: served, Digest: workload.Digest(whole), Template: delivery.Encode(render.Template(whole))}
	whole.SetManagedFields(nil)
	o.JSON = delivery.Encode(whole)
	o.ObjectMeta = metav1.ObjectMeta{
		Namespace: whole.GetNamespace(), Name: whole.GetName(), UID: whole.GetUID(),
		ResourceVersion: whole.GetResourceVersion(), Generation: whole.GetGeneration(),
		CreationTimestamp: whole.GetCreationTimestamp(), DeletionTimestamp: whole.GetDeletionTimestamp(),
		Labels: whole.GetLabels(), Annotations: whole.GetAnnotations(),
		Finalizers: whole.GetFinalizers(), OwnerReferences: whole.GetOwnerReferences(),
	}
	delete(o.Annotations, lastApplied)
	return o, nil
}

// objectWatch is a wish to follow one version of a kind. Its mirror is nil while the hub serves no such kind.
type objectWatch struct {
	served  kube.Type
	objects *mirror.Mirror[Object]
	stop    context.CancelFunc
}

// Watch follows the objects of a kind from now on, or from whenever the hub comes to serve it.
func (h *Hub) Watch(gvk schema.GroupVersionKind) { h.objects(gvk) }

// Subscribe has changed hear of a kind's objects whenever they are followed. A kind has one subscriber.
func (h *Hub) Subscribe(kind schema.GroupKind, changed func(mirror.Change[Object])) {
	h.subscribers.Store(kind, changed)
}

func (h *Hub) objects(gvk schema.GroupVersionKind) *mirror.Mirror[Object] {
	h.mu.RLock()
	w := h.watches[gvk]
	h.mu.RUnlock()
	if w == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.watches[gvk] == nil {
			h.watches[gvk] = &objectWatch{}
			h.rewatch(gvk.GroupKind())
		}
		w = h.watches[gvk]
	}
	return w.objects
}

// rewatch brings a kind's watches in line with what the hub serves. The caller holds the lock.
func (h *Hub) rewatch(kind schema.GroupKind) {
	running := map[kube.Type]*objectWatch{}
	for _, w := range h.watches {
		if w.objects != nil && w.served.GroupKind() == kind {
			running[w.served] = w
		}
	}
	needed := map[kube.Type]bool{}
	for gvk := range h.watches {
		if gvk.GroupKind() != kind {
			continue
		}
		served, ok := h.servedType(gvk)
		if !ok {
			h.watches[gvk] = &objectWatch{}
			continue
		}
		if running[served] == nil {
			running[served] = h.startWatch(served)
		}
		h.watches[gvk], needed[served] = running[served], true
	}
	for served, w := range running {
		if !needed[served] {
			// The deletions that came with the type's own may still be on their way.
			time.AfterFunc(stopDelay, w.stop)
		}
	}
}

const stopDelay = 2 * time.Second

func (h *Hub) startWatch(served kube.Type) *objectWatch {
	ctx, stop := context.WithCancel(h.ctx) //nolint:gosec // rewatch calls it
	w := &objectWatch{served: served, stop: stop}
	w.objects = mirror.New(mirror.Options[Object]{
		Resource: served.Resource(), Heartbeat: Heartbeat,
		Digest: func(answer json.RawMessage) (*Object, error) {
			object, err := NewObject(answer, served)
			if err == nil {
				object.mirror = w.objects
			}
			return object, err
		},
		Changed: func(change mirror.Change[Object]) {
			if changed, found := h.subscribers.Load(served.GroupKind()); found {
				changed.(func(mirror.Change[Object]))(change)
			}
			h.options.ObjectChanged(change)
		},
	})
	w.objects.Start(ctx, h.JSON)
	return w
}

// Get returns an object, and follows its kind from now on. Without one, known says whether the hub's objects
// of that kind have been read. Even so, only a live read is evidence that the object is gone.
func (h *Hub) Get(gvk schema.GroupVersionKind, namespace, name string) (object *Object, known bool) {
	objects := h.objects(gvk)
	if objects == nil {
		return nil, true
	}
	known = objects.Synced()
	object = objects.Get(namespace, name)
	return object, known || object != nil
}

// Any returns an object in whichever version is followed already, or nil.
func (h *Hub) Any(key workload.Key) *Object {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for gvk, w := range h.watches {
		if w.objects != nil && gvk.GroupKind() == key.GroupKind {
			if object := w.objects.Get(key.Namespace, key.Name); object != nil {
				return object
			}
		}
	}
	return nil
}

// List returns the objects of a kind in one namespace, or with "" in all, and follows the kind from now on.
func (h *Hub) List(gvk schema.GroupVersionKind, namespace string) (objects []*Object, known bool) {
	all := h.objects(gvk)
	if all == nil {
		return nil, true
	}
	if known = all.Synced(); namespace == "" {
		return all.All(), known
	}
	return all.In(namespace), known
}

// WaitForObjects returns once the objects of every followed kind have been read, or cannot be.
func (h *Hub) WaitForObjects(ctx context.Context) {
	for _, gvk := range h.Watched() {
		objects := h.objects(gvk)
		// One kind that the hub cannot list must not keep the others from being served.
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return objects == nil || objects.Synced() || objects.Health().Err != nil, nil
		})
	}
}

// Watched returns the kinds that are followed.
func (h *Hub) Watched() []schema.GroupVersionKind {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.watches))
}
