package policy

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// EveryKind reports whether the selector names no type, and so chooses objects of any.
func (s ResourceSelector) EveryKind() bool { return s.APIVersion == "" && s.Kind == "" }

// NamesInKubeSystem reports whether the selector names one object in kube-system.
func (s ResourceSelector) NamesInKubeSystem() bool {
	return s.Namespace == metav1.NamespaceSystem && s.Name != "" && !s.EveryKind()
}

func (r *review) resourceSelector(path *field.Path, s *ResourceSelector, namespace string) {
	switch {
	case !s.EveryKind():
		r.selectedType(path, s)
	case s.Name != "":
		r.refuse(field.Required(path.Child("kind"), "a name needs its apiVersion and kind"))
	case s.Application == "" && s.LabelSelector == nil:
		r.refuse(field.Required(path.Child("kind"), "give apiVersion and kind, or to select every kind an application or a labelSelector"))
	}
	if namespace != "" && s.Namespace != "" && s.Namespace != namespace {
		r.refuse(field.Invalid(path.Child("namespace"), s.Namespace, "a namespaced policy reaches only its own namespace, "+namespace))
	}
	if s.Name != "" && s.LabelSelector != nil {
		r.warn(path.Child("labelSelector"), "has no effect beside name")
	}
	if s.Name != "" && s.Application != "" {
		r.warn(path.Child("application"), "has no effect beside name")
	}
	r.refuse(metav1validation.ValidateLabelSelector(s.LabelSelector, metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
}

func (r *review) selectedType(path *field.Path, s *ResourceSelector) {
	if version, err := schema.ParseGroupVersion(s.APIVersion); err != nil || version.Version == "" {
		r.refuse(field.Invalid(path.Child("apiVersion"), s.APIVersion, "must be like v1 or apps/v1"))
	}
	switch s.Kind {
	case "":
		r.refuse(field.Required(path.Child("kind"), ""))
	case "*":
		r.warn(path.Child("kind"), "is no wildcard; for every kind, leave out apiVersion and kind, and give an application or a labelSelector")
	}
}

func (r *review) kubeSystem(spec *field.Path, s *PropagationSpec, namespace string) {
	path, named := spec.Child("allowKubeSystem"), slices.ContainsFunc(s.ResourceSelectors, ResourceSelector.NamesInKubeSystem)
	switch {
	case s.AllowKubeSystem && namespace != "":
		r.refuse(field.Forbidden(path, "only a ClusterPropagationPolicy can deliver to kube-system"))
	case s.AllowKubeSystem && !named:
		r.warn(path, "has no effect: no selector has the namespace kube-system, a kind and a name")
	case !s.AllowKubeSystem && named && namespace == "":
		r.warn(path, "is not set, so the objects in kube-system stay on the hub")
	}
}
