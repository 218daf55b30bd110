package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// limits reads the namespaces one by one, since a namespace's users may get it and may not list them all.
func (w *world) limits(ctx context.Context) func(string) workload.ClusterLimit {
	known := map[string]workload.ClusterLimit{}
	for _, d := range w.documents {
		if d.served.GroupKind() == namespaceKind && d.action != None {
			known[d.GetName()] = workload.ClusterLimitOf(d.applied.GetAnnotations())
		}
	}
	namespaces := w.lists.client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"), "")
	return func(name string) workload.ClusterLimit {
		if _, read := known[name]; !read {
			known[name] = workload.ClusterLimit{}
			switch namespace, err := kube.Decode[corev1.Namespace](namespaces.Get(ctx, name)); {
			case err == nil:
				known[name] = workload.ClusterLimitOf(namespace.Annotations)
			case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
				w.lists.fail(fmt.Errorf("read the namespace %s on the hub: %w", name, err))
			}
		}
		return known[name]
	}
}
