// Package application says which application a hub object belongs to, by the marks that deployment tools leave on it.
package application

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels and annotations that name an application.
const (
	HelmNameAnnotation      = "meta.helm.sh/release-name"
	HelmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	ArgoTrackingAnnotation  = "argocd.argoproj.io/tracking-id"
	ArgoInstanceLabel       = "argocd.argoproj.io/instance"
	InstanceLabel           = "app.kubernetes.io/instance"
	PartOfLabel             = "app.kubernetes.io/part-of"

	// Flux's labels are these prefixes with "name" and "namespace".
	fluxHelmRelease   = "helm.toolkit.fluxcd.io/"
	fluxKustomization = "kustomize.toolkit.fluxcd.io/"
)

// Tool says whose mark put an object in its application.
type Tool string

// The tools.
const (
	Helm     Tool = "Helm"
	ArgoCD   Tool = "ArgoCD"
	Flux     Tool = "Flux"
	Instance Tool = "instance"
	PartOf   Tool = "part-of"
)

// Tools lists the tools in the order in which their marks decide.
var Tools = []Tool{Helm, ArgoCD, Flux, Instance, PartOf}

// ID identifies an application. Objects with the same ID are parts of one application, whichever tools marked them.
type ID struct {
	// Namespace is that of the Helm release or of Flux's or Argo CD's object, wherever the part itself is. For a plain label
	// it is the part's own. It is empty when the mark gives none, as for most of Argo CD's applications.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (id ID) String() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// Compare orders IDs by namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Mark is an application, as one object's metadata names it.
type Mark struct {
	ID
	Tool Tool `json:"tool"`
}

// Of returns the application that an object's marks name. The first of these decides:
//
//  1. Helm's release annotations
//  2. Argo CD's tracking-id annotation, then its instance label
//  3. Flux's HelmRelease labels, then its Kustomization labels
//  4. the label app.kubernetes.io/instance
//  5. the label app.kubernetes.io/part-of
//
// It reads only the marks: see Exempt and IsHook for objects that carry them and are no parts.
func Of(object metav1.Object) (Mark, bool) {
	labels, annotations, own := object.GetLabels(), object.GetAnnotations(), object.GetNamespace()
	for _, mark := range []Mark{
		{ID{cmp.Or(annotations[HelmNamespaceAnnotation], own), annotations[HelmNameAnnotation]}, Helm},
		{argoID(trackedBy(object)), ArgoCD},
		{argoID(labels[ArgoInstanceLabel]), ArgoCD},
		{ID{cmp.Or(labels[fluxHelmRelease+"namespace"], own), labels[fluxHelmRelease+"name"]}, Flux},
		{ID{cmp.Or(labels[fluxKustomization+"namespace"], own), labels[fluxKustomization+"name"]}, Flux},
		{ID{own, labels[InstanceLabel]}, Instance},
		{ID{own, labels[PartOfLabel]}, PartOf},
	} {
		if mark.Name != "" {
			return mark, true
		}
	}
	return Mark{}, false
}

// trackedBy returns the application in a tracking ID, which reads APP:GROUP/KIND:NAMESPACE/NAME.
// Like Argo CD, it ignores an ID that was copied from an object of another name.
func trackedBy(object metav1.Object) string {
	id := object.GetAnnotations()[ArgoTrackingAnnotation]
	app, rest, _ := strings.Cut(id, ":")
	if !strings.HasSuffix(rest, "/"+object.GetName()) {
		return ""
	}
	return app
}

// argoID reads NAME, or NAMESPACE_NAME for an Application outside Argo CD's own namespace.
func argoID(instance string) ID {
	if namespace, name, found := strings.Cut(instance, "_"); found {
		return ID{namespace, name}
	}
	return ID{Name: instance}
}
