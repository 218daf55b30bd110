package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
)

// Karmada's label for an object that must not be deleted.
const (
	protectedLabel  = "resourcetemplate.karmada.io/deletion-protected"
	protectedAlways = "Always"
)

func keyOf(request admission.Attributes, object metav1.Object) workload.Key {
	return workload.Key{GroupKind: request.GetKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// admitDeletion refuses to delete a protected object, and records the options that its copies are to be deleted with.
func (r *Reader) admitDeletion(ctx context.Context, request admission.Attributes) error {
	object, err := meta.Accessor(request.GetOldObject())
	if err != nil {
		return nil //nolint:nilerr // there is nothing to delete
	}
	if object.GetLabels()[protectedLabel] == protectedAlways {
		return fmt.Errorf("it is protected from deletion; remove its label %s first", protectedLabel)
	}
	if crd, isDefinition := request.GetOldObject().(*apiextensions.CustomResourceDefinition); isDefinition {
		if err := r.checkNoneProtected(ctx, crd); err != nil {
			return err
		}
	}

	options, _ := request.GetOperationOptions().(*metav1.DeleteOptions)
	propagation := explicitPropagation(options)
	if propagation == "" || request.IsDryRun() {
		return nil
	}
	b, err := r.binding(ctx, keyOf(request, object))
	if b == nil {
		return err
	}
	// A member that is silent may still hold the copy of an earlier object of this name.
	const remembered = 4
	entry := string(object.GetUID()) + "/" + string(propagation)
	entries := slices.DeleteFunc(strings.Split(b.Annotations[muster.DeletionAnnotation], ","), func(old string) bool {
		return old == "" || strings.HasPrefix(old, string(object.GetUID())+"/")
	})
	entries = append(entries[max(len(entries)-remembered, 0):], entry)
	if err := r.annotate(ctx, b, muster.DeletionAnnotation, strings.Join(entries, ",")); err != nil && !apierrors.IsNotFound(err) {
		return apierrors.NewInternalError(fmt.Errorf("record the option %s for its copies, so try again: %w", propagation, err))
	}
	return nil
}

// explicitPropagation is empty for Background, and for a default such as a Job's, which is no option of the request.
func explicitPropagation(options *metav1.DeleteOptions) metav1.DeletionPropagation {
	switch {
	case options == nil:
		return ""
	case ptr.Deref(options.OrphanDependents, false): //nolint:staticcheck // older clients send it
		return metav1.DeletePropagationOrphan
	case ptr.Deref(options.PropagationPolicy, "") == metav1.DeletePropagationBackground:
		return ""
	}
	return ptr.Deref(options.PropagationPolicy, "")
}

// checkNoneProtected stands in for the check on each of a definition's objects, which the API server deletes without admission.
func (r *Reader) checkNoneProtected(ctx context.Context, crd *apiextensions.CustomResourceDefinition) error {
	at := slices.IndexFunc(crd.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool { return v.Served })
	clients := r.clients.Load()
	if at < 0 || clients == nil {
		return nil
	}
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[at].Name, Resource: crd.Spec.Names.Plural}
	page, err := clients.JSON.Resource(resource, "").List(ctx, metav1.ListOptions{LabelSelector: protectedLabel + "=" + protectedAlways, Limit: 1})
	switch {
	case len(page.Items) > 0:
		return fmt.Errorf("one of its objects is protected from deletion; `kubectl get %s -A -l %s` finds it", crd.Name, protectedLabel)
	case apierrors.IsNotFound(err):
		return nil
	}
	return err
}

// holdForegroundDeletion keeps the garbage collector from ending a foreground deletion while members still hold copies.
// It notes that the collector is done, so that the engine can end it in its place.
func (r *Reader) holdForegroundDeletion(ctx context.Context, request admission.Attributes) error {
	waits := func(object any) bool {
		accessor, err := meta.Accessor(object)
		return err == nil && slices.Contains(accessor.GetFinalizers(), metav1.FinalizerDeleteDependents)
	}
	object, err := meta.Accessor(request.GetOldObject())
	if err != nil || !waits(object) || waits(request.GetObject()) {
		return nil //nolint:nilerr // a creation has no old object
	}
	b, err := r.binding(ctx, keyOf(request, object))
	if b == nil || decide.Propagation(b, object.GetUID()) != metav1.DeletePropagationForeground || !decide.AwaitsCopies(b) {
		return err
	}
	if b.Annotations[muster.CollectedAnnotation] != string(object.GetUID()) {
		if err := r.annotate(ctx, b, muster.CollectedAnnotation, string(object.GetUID())); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return fmt.Errorf("its copies in %s are still being deleted", strings.Join(b.Spec.Named(), ", "))
}

// recordPromise has the bindings of a policy that preserves copies say so before it changes or goes, however far behind the engine is.
func (r Rules) recordPromise(ctx context.Context, request admission.Attributes, old *unstructured.Unstructured) error {
	promises, _, _ := unstructured.NestedBool(old.Object, "spec", "preserveResourcesOnDeletion")
	if !promises || request.IsDryRun() || request.GetResource().Group != policy.GroupVersion.Group || r.Previewer == nil {
		return nil
	}
	const patience = 10 * time.Second
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unaware, err := r.Previewer.Promised(reading, editOf(request, old))
	if err != nil || r.Hub.clients.Load() == nil {
		return apierrors.NewTooManyRequests("the hub has yet to read whose copies this policy preserves", 1)
	}
	var writes errgroup.Group
	writes.SetLimit(8)
	for _, b := range unaware {
		writes.Go(func() error {
			if err := r.Hub.patch(ctx, b, map[string]any{"spec": map[string]bool{"preserveResourcesOnDeletion": true}}); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	if err := writes.Wait(); err != nil {
		return apierrors.NewInternalError(fmt.Errorf("record its promise to preserve copies, so try again: %w", err))
	}
	return nil
}

// checkPrune lets a request to prune onto a binding only from a user who could delete the copies by deleting the hub object.
func checkPrune(ctx context.Context, request Request) error {
	clusters := request.Object.GetAnnotations()[muster.PruneAnnotation]
	if clusters == "" || clusters == request.Old.GetAnnotations()[muster.PruneAnnotation] {
		return nil
	}
	ref, _, _ := unstructured.NestedMap(request.Old.Object, "spec", "resource")
	object := unstructured.Unstructured{Object: ref}
	types, err := request.Hub.types(ctx)
	if err != nil {
		return err
	}
	name, _, _ := unstructured.NestedString(ref, "name")
	return request.Require(ctx, "delete", resourceOf(types, object.GroupVersionKind()), request.GetNamespace(), name, "pruning its copies")
}
