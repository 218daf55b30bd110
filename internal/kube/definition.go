package kube

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// TypesDefinedBy returns nothing for an object that is no readable CustomResourceDefinition.
func TypesDefinedBy(object *unstructured.Unstructured) (types []Type) {
	var crd apiextensionsv1.CustomResourceDefinition
	isDefinition := object.GroupVersionKind().GroupKind() == apiextensionsv1.Kind("CustomResourceDefinition")
	if !isDefinition || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd) != nil {
		return nil
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			types = append(types, Type{
				GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
				Plural:           crd.Spec.Names.Plural, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			})
		}
	}
	return types
}
