package harness

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/sandbox"
)

// saved is a Cluster or a Node as it was when the fleet was new.
type saved struct {
	client dynamic.ResourceInterface
	object unstructured.Unstructured
}

func (f *Fleet) save(ctx context.Context) error {
	for _, name := range f.clusters() {
		resource := corev1.SchemeGroupVersion.WithResource("nodes")
		if name == sandbox.Hub {
			resource = cluster.Clusters
		}
		config, err := f.Config(name)
		if err != nil {
			return err
		}
		client, err := dynamic.NewForConfig(config)
		if err != nil {
			return err
		}
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, object := range list.Items {
			object.SetUID("")
			object.SetResourceVersion("")
			object.SetManagedFields(nil)
			f.pristine = append(f.pristine, saved{client.Resource(resource), object})
		}
	}
	return nil
}

// Reset undoes every fault, puts the Clusters and Nodes back as they were, and waits until each member is Ready.
func (f *Fleet) Reset(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := f.Heal(ctx); err != nil {
		return err
	}
	for _, s := range f.pristine {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return s.restore(ctx) }); err != nil {
			return fmt.Errorf("putting back %s %s: %w", s.object.GetKind(), s.object.GetName(), err)
		}
	}
	return f.Join(ctx, f.Members()...)
}

func (s saved) restore(ctx context.Context) error {
	object := s.object.DeepCopy()
	current, err := s.client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = s.client.Create(ctx, object, metav1.CreateOptions{})
		return err
	} else if err != nil {
		return err
	}
	object.SetResourceVersion(current.GetResourceVersion())
	object.SetFinalizers(current.GetFinalizers())
	if current, err = s.client.Update(ctx, object, metav1.UpdateOptions{}); err != nil || object.GetKind() != "Node" {
		return err
	}
	object.SetResourceVersion(current.GetResourceVersion())
	_, err = s.client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}
