package hub

import (
	"fmt"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

// Default applies Kubernetes' own defaulting to a built-in object, in place, and leaves any other object alone.
// The result has the shape that the API server would return, empty structs included.
func Default(object *unstructured.Unstructured) error {
	for _, scheme := range []*runtime.Scheme{legacyscheme.Scheme, extensionsserver.Scheme, aggregatorscheme.Scheme} {
		kind := object.GroupVersionKind()
		if !scheme.Recognizes(kind) {
			continue
		}
		typed, err := scheme.New(kind)
		if err != nil {
			return err
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
			return fmt.Errorf("reading %s %s: %w", kind.Kind, object.GetName(), err)
		}
		scheme.Default(typed)
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err != nil {
			return err
		}
		object.Object = content
		return nil
	}
	return nil
}
