package kubefed

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/internal/core/render"
)

const misnamedNamespace = "a FederatedNamespace must have the name of the namespace that it is in"

var (
	coreNamespace = schema.GroupKind{Kind: "Namespace"}
	ingressKind   = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	templatePath  = field.NewPath("spec", "template")
)

// written returns the template as the user wrote it, and its labels.
func written(object *federated.Object) (template *unstructured.Unstructured, own map[string]string, errs field.ErrorList) {
	template = &unstructured.Unstructured{Object: map[string]any{}}
	if raw := object.Spec.Template; raw != nil && utiljson.Unmarshal(raw.Raw, &template.Object) != nil {
		errs = append(errs, field.Invalid(templatePath, field.OmitValueType{}, "must be an object"))
	}
	own, _, err := unstructured.NestedNullCoercingStringMap(template.Object, "metadata", "labels")
	if err != nil {
		errs = append(errs, field.Invalid(templatePath.Child("metadata", "labels"), field.OmitValueType{}, "must map keys to strings; put numbers and booleans in quotes"))
	}
	return template, own, errs
}

// templateOf returns the manifest that the copies start from. It has the target's kind and the object's name and namespace, whatever the template says.
func templateOf(object *federated.Object, target schema.GroupVersionKind) (*unstructured.Unstructured, field.ErrorList) {
	template, own, errs := written(object)
	if version := template.GroupVersionKind().GroupVersion(); version.Group == target.Group && version.Version != "" {
		target.Version = version.Version
	} else if template.GetAPIVersion() != "" {
		errs = append(errs, field.Invalid(templatePath.Child("apiVersion"), template.GetAPIVersion(), "must be left out, or in the group of "+target.GroupVersion().String()))
	}
	delete(template.Object, "metadata")
	template.SetGroupVersionKind(target)
	template.SetName(object.Name)
	template.SetLabels(own)
	if target.GroupKind() != coreNamespace {
		template.SetNamespace(object.Namespace)
	}
	if target == ingressKind {
		upgradeIngress(template.Object)
	}
	manifest := render.Template(template)
	manifest.SetLabels(labels.Merge(manifest.GetLabels(), labels.Set{federated.ManagedLabel: "true"}))
	return manifest, errs
}

// Validate judges a federated object before it is stored. The warnings name what is not used as written.
func Validate(object *federated.Object) (warnings []string, errs field.ErrorList) {
	template, _, errs := written(object)
	kind, metadata := strings.TrimPrefix(object.Kind, kubefed.KindPrefix), templatePath.Child("metadata")
	ignored := func(when bool, path *field.Path, why string) {
		if when {
			warnings = append(warnings, fmt.Sprintf("%s is ignored: %s", path, why))
		}
	}
	differs := func(value, from string) bool { return value != "" && value != from }
	ignored(differs(template.GetKind(), kind), templatePath.Child("kind"), "the copies are of the kind "+kind)
	ignored(differs(template.GetName(), object.Name), metadata.Child("name"), "the copies have the federated object's name")
	ignored(differs(template.GetNamespace(), object.Namespace), metadata.Child("namespace"), "the copies are in the federated object's namespace")
	ignored(len(template.GetAnnotations()) > 0, metadata.Child("annotations"), "as in KubeFed, only an override adds annotations")
	ignored(len(template.GetFinalizers()) > 0, metadata.Child("finalizers"), "finalizers are the member's")
	ignored(len(template.GetOwnerReferences()) > 0, metadata.Child("ownerReferences"), "owners are the member's")
	if kind == ingressKind.Kind && !differs(template.GetAPIVersion(), ingressKind.GroupVersion().String()) && upgradeIngress(template.Object) {
		warnings = append(warnings, "spec.template has the backends of networking.k8s.io/v1beta1, and is sent in the form of v1; overrides must use that form's paths")
	}

	if kind == coreNamespace.Kind && object.Name != object.Namespace {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), object.Name, misnamedNamespace))
	}
	errs = append(errs, validation.ValidateLabelSelector(object.Spec.Placement.ClusterSelector,
		validation.LabelSelectorValidationOptions{}, field.NewPath("spec", "placement", "clusterSelector"))...)
	for i, override := range object.Spec.Overrides {
		path := field.NewPath("spec", "overrides").Index(i)
		ignored(override.ClusterName == "", path, "it has no clusterName")
		for j, o := range override.ClusterOverrides {
			if slices.Contains([]string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace", "/metadata/generateName"}, o.Path) {
				errs = append(errs, field.Invalid(path.Child("clusterOverrides").Index(j).Child("path"), o.Path, "an override cannot change an object's apiVersion, kind, namespace or name"))
			}
		}
	}
	return warnings, errs
}

// upgradeIngress rewrites the backends of an Ingress from before v1, field for field as the API server once did.
func upgradeIngress(ingress map[string]any) (changed bool) {
	spec, _ := ingress["spec"].(map[string]any)
	if backend, old := spec["backend"]; old && spec["defaultBackend"] == nil {
		spec["defaultBackend"], changed = backend, true
		delete(spec, "backend")
	}
	changed = upgradeBackend(spec["defaultBackend"]) || changed
	rules, _ := spec["rules"].([]any)
	for _, rule := range rules {
		rule, _ := rule.(map[string]any)
		http, _ := rule["http"].(map[string]any)
		paths, _ := http["paths"].([]any)
		for _, path := range paths {
			if path, _ := path.(map[string]any); upgradeBackend(path["backend"]) {
				if changed = true; path["pathType"] == nil {
					path["pathType"] = string(networkingv1.PathTypeImplementationSpecific)
				}
			}
		}
	}
	return changed
}

func upgradeBackend(value any) bool {
	backend, _ := value.(map[string]any)
	if backend["serviceName"] == nil || backend["service"] != nil {
		return false
	}
	port := map[string]any{"number": backend["servicePort"]}
	if name, named := backend["servicePort"].(string); named {
		port = map[string]any{"name": name}
	}
	backend["service"] = map[string]any{"name": backend["serviceName"], "port": port}
	delete(backend, "serviceName")
	delete(backend, "servicePort")
	return true
}
