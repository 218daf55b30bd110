// Package join adds members to a hub's fleet and takes them out again.
package join

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/workload"
)

const requestTimeout = 15 * time.Second

// Progress is told of each step. It may be nil.
type Progress func(step string)

func (p Progress) say(format string, args ...any) {
	if p != nil {
		p(fmt.Sprintf(format, args...))
	}
}

// server is an API server that has answered: the hub, or a member under the user's own credential.
type server struct {
	kubernetes.Interface
	dynamic dynamic.Interface
	host    string
	// id is the UID of the kube-system namespace.
	id string
}

func connect(ctx context.Context, role string, config *rest.Config) (*server, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = requestTimeout, -1
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the %s's kubeconfig: %w", role, err)
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the %s's kubeconfig: %w", role, err)
	}
	system, err := typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("this takes an administrator's rights in the %s at %s: %w", role, config.Host, err)
	case err != nil:
		return nil, fmt.Errorf("the %s at %s %w", role, config.Host, view.Explain(err))
	}
	return &server{Interface: typed, dynamic: untyped, host: config.Host, id: string(system.UID)}, nil
}

// accountName names all that Join makes for one member of this hub, but the Cluster itself.
// No two hubs and no two registrations share it, so one can be revoked without the others.
func (hub *server) accountName(member string) string {
	return "muster-" + member + "-" + workload.Hash([]byte(hub.id))[:8]
}

func list[T any](ctx context.Context, client dynamic.ResourceInterface) ([]T, error) {
	found, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	items := make([]T, len(found.Items))
	for i, item := range found.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &items[i]); err != nil {
			return nil, fmt.Errorf("%s %s: %w", item.GetKind(), item.GetName(), err)
		}
	}
	return items, nil
}

func ignore(err error, harmless func(error) bool) error {
	if harmless(err) {
		return nil
	}
	return err
}
