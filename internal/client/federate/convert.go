// Package federate does what kubefedctl did: it enables and disables federated types, and makes federated objects of ordinary ones.
package federate

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// Converted is a federated object that places its template in every cluster.
type Converted struct {
	*unstructured.Unstructured
	// Dropped names the original's annotations, which a template cannot carry.
	Dropped []string
}

// Convert returns the federated form of an object, in the given group and version.
func Convert(object *unstructured.Unstructured, into schema.GroupVersion) (Converted, error) {
	key := workload.KeyOf(object)
	if key.Name == "" {
		return Converted{}, errors.New("it has no metadata.name")
	}
	isDefault := key.GroupKind == namespaceKind && key.Name == metav1.NamespaceDefault
	if ok, why := render.Propagates(key, object); !ok && !isDefault {
		return Converted{}, errors.New(why)
	}
	if key.GroupKind == namespaceKind {
		key.Namespace = key.Name
	}

	template := render.Template(object)
	labels, dropped := template.GetLabels(), slices.Sorted(maps.Keys(template.GetAnnotations()))
	if key.GroupKind == namespaceKind {
		delete(labels, corev1.LabelMetadataName)
		delete(template.Object, "spec") // it holds only the cluster's own finalizer
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(template.Object, name)
	}
	if len(labels) > 0 {
		template.SetLabels(labels)
	}
	result := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"template": template.Object, "placement": map[string]any{"clusterSelector": map[string]any{}},
	}}}
	result.SetGroupVersionKind(into.WithKind(kubefed.KindPrefix + key.Kind))
	result.SetNamespace(key.Namespace)
	result.SetName(key.Name)
	return Converted{result, dropped}, nil
}
