package engine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// hold puts the dialect's finalizer, if it has one, on the hub object before any copy is made.
func (p *pass) hold(ctx context.Context) error {
	finalizer := p.dialect.Finalizer()
	if finalizer == "" || slices.Contains(p.object.Finalizers, finalizer) {
		return nil
	}
	return p.setFinalizers(ctx, append(slices.Clone(p.object.Finalizers), finalizer))
}

// finish ends a workload that has no binding, and lets its hub object go.
func (p *pass) finish(ctx context.Context) error {
	p.over = true
	p.dependencies.arrived(p.key, nil, p.wakeAll)
	finalizer := p.dialect.Finalizer()
	if p.object == nil || !slices.Contains(p.object.Finalizers, finalizer) {
		return nil
	}
	return p.setFinalizers(ctx, slices.DeleteFunc(slices.Clone(p.object.Finalizers), func(f string) bool { return f == finalizer }))
}

func (p *pass) setFinalizers(ctx context.Context, finalizers []string) error {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": p.object.ResourceVersion, "finalizers": finalizers}}
	object, err := p.object.Wrote(p.hub.JSON.Resource(p.object.Type.Resource(), p.key.Namespace).Patch(ctx, p.key.Name, types.MergePatchType, patch))
	if err != nil {
		return fmt.Errorf("set its finalizers: %w", err)
	}
	p.object = object
	return nil
}
