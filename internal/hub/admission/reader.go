package admission

import (
	"context"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// MaxMembers keeps a binding, which has an entry for each member, within what the store takes.
const MaxMembers = 1000

const nearMaxMembers = MaxMembers - 20

var registrations = []schema.GroupVersionResource{cluster.Clusters, kubefed.Clusters}

// Reader reads the hub for the checks, which are installed before there is a hub to read. It writes only notes on bindings.
type Reader struct {
	clients atomic.Pointer[hubcache.Clients]
}

// Connect points the reader at the hub.
func (r *Reader) Connect(config *rest.Config) error {
	clients, err := hubcache.Dial(config)
	if err == nil {
		r.clients.Store(&clients)
	}
	return err
}

var errStarting = apierrors.NewTooManyRequests("the hub is starting", 1)

func (r *Reader) types(ctx context.Context) (kube.Types, error) {
	clients := r.clients.Load()
	if clients == nil {
		return nil, errStarting
	}
	return kube.Discover(ctx, clients.Typed.DiscoveryClient)
}

// binding returns a workload's binding, or nil.
func (r *Reader) binding(ctx context.Context, key workload.Key) (*work.ResourceBinding, error) {
	clients := r.clients.Load()
	if clients == nil {
		return nil, errStarting
	}
	resource, _ := work.BindingsIn(key.Namespace)
	for _, name := range []string{key.BindingName(), key.HashedBindingName()} {
		switch b, err := kube.Decode[work.ResourceBinding](clients.JSON.Resource(resource, key.Namespace).Get(ctx, name)); {
		case err == nil && workload.KeyOfBinding(b) == key:
			return b, nil
		case err != nil && !apierrors.IsNotFound(err):
			return nil, apierrors.NewInternalError(fmt.Errorf("read its binding, so try again: %w", err))
		}
	}
	return nil, nil
}

func (r *Reader) annotate(ctx context.Context, b *work.ResourceBinding, key, value string) error {
	return r.patch(ctx, b, map[string]any{"metadata": map[string]any{"annotations": map[string]string{key: value}}})
}

func (r *Reader) patch(ctx context.Context, b *work.ResourceBinding, patch map[string]any) error {
	resource, _ := work.BindingsIn(b.Namespace)
	_, err := r.clients.Load().JSON.Resource(resource, b.Namespace).Patch(ctx, b.Name, types.MergePatchType, patch)
	return err
}

func (r *Reader) roomForMember(ctx context.Context) error {
	clients := r.clients.Load()
	if clients == nil {
		return errStarting
	}
	// An exact count waits for the server's cache to catch up, which is worth it only near the limit.
	members, err := countMembers(ctx, clients, metav1.ListOptions{ResourceVersion: "1", ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan})
	if err != nil || members >= nearMaxMembers {
		members, err = countMembers(ctx, clients, metav1.ListOptions{})
	}
	if err == nil && members >= MaxMembers {
		return fmt.Errorf("the hub has %d members, which is its limit; unjoin one, or run a second hub", members)
	}
	return err
}

func countMembers(ctx context.Context, clients *hubcache.Clients, options metav1.ListOptions) (members int64, err error) {
	options.Limit = 1
	for _, resource := range registrations {
		// One that is outside KubeFed's namespace registers nothing, and must not use up the room.
		namespace := ""
		if resource == kubefed.Clusters {
			namespace = kubefed.SystemNamespace
		}
		page, err := clients.JSON.Resource(resource, namespace).List(ctx, options)
		if err != nil && !apierrors.IsNotFound(err) {
			return 0, fmt.Errorf("counting the members: %w", err)
		}
		members += int64(len(page.Items)) + ptr.Deref(page.RemainingItemCount, 0)
	}
	return members, nil
}
