package engine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/engine/hubcache"
)

// addFinalizer puts the dialect's finalizer, if it has one, on the hub object before any copy is made. It returns the object as it then is.
func (e *engine) addFinalizer(ctx context.Context, s snapshot, d *decide.Decision) (*hubcache.Object, error) {
	finalizer := s.dialect.Finalizer()
	if finalizer == "" || d.Phase == decide.Deleted || d.Ends(&d.Spec) || slices.Contains(s.object.Finalizers, finalizer) {
		return s.object, nil
	}
	return e.setFinalizers(ctx, s.object, append(slices.Clone(s.object.Finalizers), finalizer))
}

func (e *engine) removeFinalizer(ctx context.Context, s snapshot, finalizer string) error {
	if s.object == nil {
		return nil
	}
	// This pass may have written the object already.
	object, _ := e.hub.Get(s.object.Type.GroupVersionKind, s.key.Namespace, s.key.Name)
	if object == nil || object.UID != s.object.UID || !slices.Contains(object.Finalizers, finalizer) {
		return nil
	}
	_, err := e.setFinalizers(ctx, object, slices.DeleteFunc(slices.Clone(object.Finalizers), func(f string) bool { return f == finalizer }))
	return err
}

// endForegroundDeletion does what admission refused the garbage collector, which would try again only after a long back-off.
func (e *engine) endForegroundDeletion(ctx context.Context, s snapshot) error {
	if s.object == nil || types.UID(s.stored.Annotations[muster.CollectedAnnotation]) != s.object.UID {
		return nil
	}
	return e.removeFinalizer(ctx, s, metav1.FinalizerDeleteDependents)
}

func (e *engine) setFinalizers(ctx context.Context, object *hubcache.Object, finalizers []string) (*hubcache.Object, error) {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": object.ResourceVersion, "finalizers": finalizers}}
	object, err := object.Wrote(e.hub.JSON.Resource(object.Type.Resource(), object.Namespace).Patch(ctx, object.Name, types.MergePatchType, patch))
	if err != nil {
		return nil, fmt.Errorf("set its finalizers: %w", err)
	}
	return object, nil
}
