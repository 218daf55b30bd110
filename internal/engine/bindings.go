package engine

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// bindings reads and writes the bindings of both scopes, as one type.
type bindings struct {
	client                    *kube.Client
	namespaced, clusterScoped *mirror.Mirror[work.ResourceBinding]
}

func (b *bindings) watch(h *hubcache.Hub, changed func(mirror.Change[work.ResourceBinding])) {
	b.client = h.JSON
	options := mirror.Options[work.ResourceBinding]{Resource: work.ResourceBindings, Changed: changed, Digest: digestBinding}
	hubcache.StartMirror(h, &b.namespaced, options)
	options.Resource = work.ClusterResourceBindings
	hubcache.StartMirror(h, &b.clusterScoped, options)
}

func digestBinding(answer json.RawMessage) (*work.ResourceBinding, error) {
	b, err := kube.Decode[work.ResourceBinding](answer, nil)
	if err == nil {
		b.ManagedFields = nil
	}
	return b, err
}

func (b *bindings) in(namespace string) *mirror.Mirror[work.ResourceBinding] {
	if namespace == "" {
		return b.clusterScoped
	}
	return b.namespaced
}

func (b *bindings) byID(id string) *work.ResourceBinding {
	namespace, name := binding.SplitID(id)
	return b.in(namespace).Get(namespace, name)
}

func (b *bindings) all() []*work.ResourceBinding {
	return slices.Concat(b.namespaced.All(), b.clusterScoped.All())
}

// of returns a workload's binding, or nil.
func (b *bindings) of(key workload.Key) *work.ResourceBinding {
	for _, name := range []func() string{key.BindingName, key.HashedBindingName} {
		if found := b.in(key.Namespace).Get(key.Namespace, name()); found != nil && workload.KeyOfBinding(found) == key {
			return found
		}
	}
	return nil
}

// blank returns the binding that a workload would get. It has no resource version, which marks it as not yet stored.
func (b *bindings) blank(key workload.Key) *work.ResourceBinding {
	name := key.BindingName()
	if b.in(key.Namespace).Get(key.Namespace, name) != nil {
		name = key.HashedBindingName()
	}
	return &work.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}
}

// store creates or updates a binding, and holds it with the finalizer.
func (b *bindings) store(ctx context.Context, next work.ResourceBinding) (*work.ResourceBinding, error) {
	if next.DeletionTimestamp == nil && !slices.Contains(next.Finalizers, muster.BindingFinalizer) {
		// On a binding that Karmada left, its finalizer and owner would outlive its controllers.
		next.Finalizers, next.OwnerReferences = []string{muster.BindingFinalizer}, nil
	}
	return b.put(ctx, next)
}

func (b *bindings) put(ctx context.Context, next work.ResourceBinding) (*work.ResourceBinding, error) {
	gvr, kind := work.BindingsIn(next.Namespace)
	resource := b.client.Resource(gvr, next.Namespace)
	next.TypeMeta = metav1.TypeMeta{APIVersion: gvr.GroupVersion().String(), Kind: kind}
	if next.ResourceVersion == "" {
		return b.in(next.Namespace).Wrote(resource.Create(ctx, next))
	}
	// One empty entry has the server stop tracking managed fields, which an object with a single writer has no use for.
	next.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	return b.in(next.Namespace).Wrote(resource.Update(ctx, next.Name, next))
}

// drop lets a binding go.
func (b *bindings) drop(ctx context.Context, stored *work.ResourceBinding) error {
	if stored.ResourceVersion == "" {
		return nil
	}
	var err error
	if slices.Contains(stored.Finalizers, muster.BindingFinalizer) {
		released := *stored
		// A hub's garbage collector does not follow bindings, and so would never lift its own two.
		released.Finalizers = slices.DeleteFunc(slices.Clone(stored.Finalizers), func(f string) bool {
			return f == muster.BindingFinalizer || f == metav1.FinalizerDeleteDependents || f == metav1.FinalizerOrphanDependents
		})
		stored, err = b.put(ctx, released)
	}
	if err == nil && stored.DeletionTimestamp == nil {
		gvr, _ := work.BindingsIn(stored.Namespace)
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &stored.UID, ResourceVersion: &stored.ResourceVersion}}
		err = b.client.Resource(gvr, stored.Namespace).Delete(ctx, stored.Name, options) //nolint:forbidigo // on the hub
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
