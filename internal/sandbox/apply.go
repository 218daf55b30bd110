package sandbox

import (
	"context"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// Apply applies each YAML file at the top of files, which holds one namespaced object, to the hub's default namespace.
func (f *Fleet) Apply(ctx context.Context, files fs.FS) error {
	config, err := f.Config(Hub)
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	names, err := fs.Glob(files, "*.yaml")
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := applyFile(ctx, client, files, name); err != nil {
			return fmt.Errorf("applying %s: %w", name, err)
		}
	}
	return nil
}

func applyFile(ctx context.Context, client dynamic.Interface, files fs.FS, name string) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	var object unstructured.Unstructured
	if err := yaml.Unmarshal(data, &object); err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	// Under kubectl's name, so that the user's own edits meet no conflict.
	_, err = client.Resource(resource).Namespace(metav1.NamespaceDefault).Apply(ctx, object.GetName(), &object, metav1.ApplyOptions{FieldManager: "kubectl"})
	return err
}
