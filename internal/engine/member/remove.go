package member

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// remove deletes or releases the binding's copy. It goes by a live read, never by the watch.
func (a attempt) remove(ctx context.Context) (*result, error) {
	done := func(detail string) *result { return &result{delivery: workload.Removing, detail: detail, done: true} }
	answer, err := a.resource.Get(ctx, a.order.Name)
	if kube.IsAbsent(err, a.order.Name) {
		return done(""), nil
	}
	if err != nil {
		return nil, err
	}
	c, err := digestCopy(answer, a.order.GroupVersionKind, a.kind(a.order))
	switch {
	case err != nil:
		return nil, err
	case c.Marks.Owner != a.owner(a.order) || c.optedOut:
		return done(""), nil
	case c.Marks.Source.NewerThan(a.order.Source):
		return done("the copy is newer than its binding, as after a restore of the hub"), nil
	case a.order.Goal == Release || c.uid == a.order.HubNamespace:
		return done(""), a.release(ctx, c)
	case c.deleting:
		return &result{delivery: workload.Removing, detail: "the copy is being deleted, and waits for its finalizers"}, nil
	}

	if held, err := a.dependents(ctx); err != nil {
		return nil, err
	} else if held != "" {
		return done(held), a.release(ctx, c)
	}
	if err := a.resource.Delete(ctx, c.Name, metav1.Preconditions{UID: &c.uid}); err != nil && !kube.IsAbsent(err, c.Name) {
		return nil, err
	}
	if _, err := a.resource.Get(ctx, c.Name); kube.IsAbsent(err, c.Name) {
		return done(""), nil
	}
	return &result{delivery: workload.Removing}, nil
}

func (a attempt) release(ctx context.Context, c *Copy) error {
	labels, annotations := map[string]any{muster.HubLabel: nil, kubeFedManagedLabel: nil}, map[string]any{muster.OmittedAnnotation: nil}
	for name := range c.Marks.Annotations() {
		annotations[name] = nil
	}
	patch := map[string]any{"metadata": map[string]any{"uid": c.uid, "labels": labels, "annotations": annotations}}
	_, err := a.resource.Patch(ctx, c.Name, types.MergePatchType, patch)
	return err
}

// dependents names an object that deleting the copy would take with it: a namespace's contents, or a CRD's objects.
func (a attempt) dependents(ctx context.Context) (string, error) {
	if a.order.Cascade {
		return "", nil
	}
	var held []kube.Type
	namespace := ""
	switch a.order.GroupKind() {
	case schema.GroupKind{Kind: "Namespace"}:
		namespace = a.order.Name
		for _, versions := range a.member.Status().Types {
			if versions[0].Namespaced && versions[0].Kind != "Event" {
				held = append(held, versions[0])
			}
		}
	case apiextensionsv1.Kind("CustomResourceDefinition"):
		crd, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](a.resource.Get(ctx, a.order.Name))
		if err != nil {
			return "", err
		}
		for _, version := range crd.Spec.Versions {
			if version.Served {
				kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
				held = []kube.Type{{GroupVersionKind: kind, Plural: crd.Spec.Names.Plural}}
			}
		}
	}
	for _, served := range held {
		if name, err := a.firstUserObject(ctx, served, namespace); err != nil || name != "" {
			return fmt.Sprintf("deleting it would also delete %s %s", served.Kind, name), err
		}
	}
	return "", nil
}

// firstUserObject names an object of the type that somebody made, and that is not on its way out.
func (a attempt) firstUserObject(ctx context.Context, served kube.Type, namespace string) (string, error) {
	options := metav1.ListOptions{Limit: 100}
	for {
		page, err := a.client.Resource(served.Resource(), namespace).List(ctx, options)
		if err != nil {
			return "", fmt.Errorf("look for %s that would be deleted with it: %w", served.Plural, err)
		}
		for _, item := range page.Items {
			object, err := kube.Decode[metav1.PartialObjectMetadata](item, nil)
			if err != nil {
				return "", err
			}
			if object.DeletionTimestamp == nil && (namespace == "" || !isSystemObject(served.Kind, object)) {
				return object.Name, nil
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return "", nil
		}
	}
}

// isSystemObject reports whether the cluster itself put an object in its namespace, or derived it from another one there.
func isSystemObject(kind string, object *metav1.PartialObjectMetadata) bool {
	return len(object.OwnerReferences) > 0 ||
		kind == "ServiceAccount" && object.Name == "default" ||
		kind == "ConfigMap" && object.Name == "kube-root-ca.crt" ||
		kind == "Endpoints" && object.Labels["endpoints.kubernetes.io/managed-by"] != ""
}
