package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/kube"
)

// object is the metadata of any object in a member.
type object = metav1.PartialObjectMetadata

// eachObject lists the objects of a type page by page, for as long as visit returns true.
func (s *session) eachObject(ctx context.Context, served kube.Type, namespace string, visit func(*object, json.RawMessage) bool) error {
	options := metav1.ListOptions{Limit: 250}
	for {
		page, err := s.client.Resource(served.Resource(), namespace).List(ctx, options)
		if err != nil {
			return fmt.Errorf("list %s: %w", served.Plural, err)
		}
		for _, item := range page.Items {
			o, err := kube.Decode[object](item, nil)
			if err != nil {
				return fmt.Errorf("list %s: %w", served.Plural, err)
			}
			o.Kind, o.ManagedFields = served.Kind, nil
			if !visit(o, item) {
				return nil
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return nil
		}
	}
}

// servedAs returns a version of a kind that the member serves. It fails if discovery cannot tell whether there is one.
func (s *session) servedAs(kind schema.GroupKind) (served kube.Type, found bool, err error) {
	status := s.member.Status()
	if versions := status.Types[kind]; len(versions) > 0 {
		return versions[0], true, nil
	}
	if !status.Lacks(kind) {
		err = fmt.Errorf("discovery does not say whether %s is served", kind)
	}
	return served, false, err
}

func kindOfOwner(owner *metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// getOwner reads the owner of an object in a namespace. It returns nil for one that is gone.
func (s *session) getOwner(ctx context.Context, owner *metav1.OwnerReference, namespace string) (*object, error) {
	served, found, err := s.servedAs(kindOfOwner(owner))
	if !found {
		return nil, err
	}
	if !served.Namespaced {
		namespace = ""
	}
	o, err := kube.Decode[object](s.client.Resource(served.Resource(), namespace).Get(ctx, owner.Name))
	switch {
	case kube.IsAbsent(err, owner.Name), err == nil && o.UID != owner.UID:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read %s %s: %w", owner.Kind, owner.Name, err)
	}
	return o, nil
}

// related describes an object to the gate.
func (s *session) related(o *object) decide.Related {
	options, owner := s.member.options, delivery.ReadMarks(o.Labels, o.Annotations).Owner
	related := decide.Related{Kind: o.Kind, Name: o.Name, Leaving: o.DeletionTimestamp != nil}
	if owner.Hub == options.Hub && options.Host.Claims(owner.Binding, s.member.name) {
		related.Binding = owner.Binding
		related.Leaving = related.Leaving || options.Host.Leaves(owner.Binding, s.member.name)
	}
	return related
}

// contents returns what deleting a Namespace or a CRD would take with it, up to the first object that settles the matter.
func (a attempt) contents(ctx context.Context) (contents []decide.Related, err error) {
	held, namespace, err := a.contentTypes(ctx)
	settled := false
	for i := 0; i < len(held) && err == nil && !settled; i++ {
		err = a.eachObject(ctx, held[i], namespace, func(o *object, _ json.RawMessage) bool {
			vanishing := o.DeletionTimestamp != nil && !slices.Contains(o.Finalizers, metav1.FinalizerOrphanDependents)
			if vanishing || namespace != "" && a.isSystemObject(held[i].GroupKind(), o) {
				return true
			}
			related := a.related(o)
			contents = append(contents, related)
			settled = related.Binding == "" && !related.Leaving
			return !settled
		})
	}
	return contents, err
}

func (a attempt) contentTypes(ctx context.Context) (held []kube.Type, namespace string, err error) {
	if a.order.GroupKind() == decide.NamespaceKind {
		status := a.member.Status()
		if len(status.Undiscovered) > 0 {
			return nil, "", fmt.Errorf("discovery of %s fails, so the namespace's objects cannot all be listed", status.Undiscovered[0])
		}
		// In a fixed order, so that each try names the same object.
		for _, served := range status.Types.Sorted() {
			if served.Namespaced && served.Kind != "Event" && served == status.Types[served.GroupKind()][0] {
				held = append(held, served)
			}
		}
		return held, a.order.Name, nil
	}
	crd, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](a.resource.Get(ctx, a.order.Name))
	if err != nil {
		return nil, "", err
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			return []kube.Type{{GroupVersionKind: kind, Plural: crd.Spec.Names.Plural}}, "", nil
		}
	}
	return nil, "", errors.New("the definition serves no version, so its objects cannot be listed")
}

// isSystemObject reports whether every cluster puts an object in its namespaces, or derives it from another one there.
func (s *session) isSystemObject(kind schema.GroupKind, o *object) bool {
	switch {
	case kind == decide.ClaimKind:
		return false
	case len(o.OwnerReferences) > 0:
		// An owner in the namespace is judged in its place. One outside it would outlive the namespace, and miss the object.
		types := s.member.Status().Types
		return !slices.ContainsFunc(o.OwnerReferences, func(owner metav1.OwnerReference) bool {
			versions := types[kindOfOwner(&owner)]
			return len(versions) == 0 || !versions[0].Namespaced
		})
	case kind.Group != "":
		return false
	}
	return kind.Kind == "ServiceAccount" && o.Name == "default" ||
		kind.Kind == "ConfigMap" && o.Name == "kube-root-ca.crt" ||
		kind.Kind == "Endpoints" && o.Labels["endpoints.kubernetes.io/managed-by"]+o.Annotations[corev1.EndpointsLastChangeTriggerTime] != ""
}
