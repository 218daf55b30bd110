package karmada

import (
	"context"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/kube"
)

// Registered is the fleet.Lookup for a Cluster.
func Registered(ctx context.Context, hub *kube.Client, name string) (*fleet.Registration, error) {
	c, err := kube.Decode[cluster.Cluster](hub.Resource(cluster.Clusters, "").Get(ctx, name))
	return new(Dialect).registration(c), err
}
