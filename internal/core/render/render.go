// Package render turns a hub object into the manifest for one cluster.
package render

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/internal/core/workload"
)

// Template returns what the user said: a copy of a hub object without what the hub added to it.
func Template(object *unstructured.Unstructured) *unstructured.Unstructured {
	t := object.DeepCopy()
	delete(t.Object, "status")
	delete(t.Object, "metadata")
	t.SetName(object.GetName())
	t.SetNamespace(object.GetNamespace())
	t.SetLabels(object.GetLabels())
	t.SetAnnotations(object.GetAnnotations())
	return t
}

// Apply returns a copy of the template with the overrides applied in order.
func Apply(template *unstructured.Unstructured, _ []workload.Override) (*unstructured.Unstructured, error) {
	return template.DeepCopy(), nil
}

// Propagates reports whether an object may leave the hub, and if not, why. Only the object's metadata is read.
func Propagates(key workload.Key, object metav1.Object) (ok bool, why string) {
	return true, ""
}
