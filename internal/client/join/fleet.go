package join

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/client/view"
)

const kubeFedKind = "KubeFedCluster"

// fleet is the hub's Clusters, then its KubeFedClusters, whose name and endpoint have the same form.
type fleet struct {
	members []cluster.Cluster
	// servesCluster is false on a server without the Cluster CRD.
	servesCluster bool
}

func (hub *server) fleet(ctx context.Context) (fleet, error) {
	clusters, err := list[cluster.Cluster](ctx, hub.dynamic.Resource(cluster.Clusters))
	if ignore(err, apierrors.IsNotFound) != nil {
		return fleet{}, fmt.Errorf("list the hub's Clusters: %w", err)
	}
	servesCluster := err == nil
	federated, err := list[cluster.Cluster](ctx, hub.clientFor(kubeFedKind))
	if ignore(err, apierrors.IsNotFound) != nil {
		return fleet{}, fmt.Errorf("list the hub's KubeFedClusters: %w", err)
	}
	return fleet{members: append(clusters, federated...), servesCluster: servesCluster}, nil
}

func (hub *server) clientFor(kind string) dynamic.ResourceInterface {
	if kind == kubeFedKind {
		return hub.dynamic.Resource(kubefed.Clusters).Namespace(kubefed.SystemNamespace)
	}
	return hub.dynamic.Resource(cluster.Clusters)
}

func (f fleet) named(name string) *cluster.Cluster {
	if i := slices.IndexFunc(f.members, func(c cluster.Cluster) bool { return c.Name == name }); i >= 0 {
		return &f.members[i]
	}
	return nil
}

// admit refuses a second name for one cluster, and one name for two.
func (f fleet) admit(name, id, endpoint string) error {
	for _, other := range f.members {
		same := registers(&other, id, endpoint)
		switch {
		case other.Name != name && same:
			return fmt.Errorf("this cluster is already a member, named %s: use that name, or unjoin it first", other.Name)
		case other.Name == name && other.Kind == kubeFedKind:
			return fmt.Errorf("a KubeFedCluster is already named %s: choose another name, or unjoin it first", name)
		case other.Name == name && !same:
			return fmt.Errorf("%s is the name of another cluster, at %s: choose another name, or unjoin it first", name, other.Spec.APIEndpoint)
		}
	}
	return nil
}

// registers reports whether a registration is that of the cluster with this ID. One without an ID has only its endpoint to go by.
func registers(registration *cluster.Cluster, id, endpoint string) bool {
	if registration.Spec.ID != "" {
		return registration.Spec.ID == id
	}
	return strings.TrimSuffix(registration.Spec.APIEndpoint, "/") == strings.TrimSuffix(endpoint, "/")
}

// watchMember yields a member as `muster clusters` shows it, a few times a second, until the limit has passed.
func watchMember(ctx context.Context, hub *rest.Config, name string, limit time.Duration) iter.Seq2[view.Cluster, error] {
	return func(yield func(view.Cluster, error) bool) {
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		for snapshot, err := range (view.Hub{Config: hub, Timeout: requestTimeout}).Watch(limited, view.Query{Parts: view.Clusters}) {
			if err != nil {
				yield(view.Cluster{}, err)
				return
			}
			i := slices.IndexFunc(snapshot.Clusters, func(c view.Cluster) bool { return c.Name == name })
			if i < 0 {
				yield(view.Cluster{}, errors.New("it was deleted meanwhile"))
				return
			}
			if !yield(snapshot.Clusters[i], nil) {
				return
			}
		}
		if ctx.Err() != nil {
			yield(view.Cluster{}, errors.New("interrupted"))
		}
	}
}
