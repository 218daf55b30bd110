package enroll

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/kubefed"
)

const kubeFedKind = "KubeFedCluster"

// fleet is the hub's Clusters, then its KubeFedClusters, whose name, endpoint and conditions have the same form.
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

// whyNotReady is empty for a member that is ready as it is now registered.
func whyNotReady(registration *cluster.Cluster) string {
	ready := meta.FindStatusCondition(registration.Status.Conditions, cluster.ConditionReady)
	switch {
	case ready == nil, ready.ObservedGeneration != 0 && ready.ObservedGeneration < registration.Generation:
		return "the engine has not tried it yet"
	case ready.Status == metav1.ConditionTrue:
		return ""
	}
	return ready.Reason + ": " + ready.Message
}
