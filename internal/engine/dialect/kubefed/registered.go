package kubefed

import (
	"context"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/kube"
)

// Registered is the fleet.Lookup for a KubeFedCluster.
func Registered(ctx context.Context, hub *kube.Client, name string) (*fleet.Registration, error) {
	c, err := kube.Decode[kubefed.KubeFedCluster](hub.Resource(kubefed.Clusters, kubefed.SystemNamespace).Get(ctx, name))
	return new(Dialect).registration(c), err
}
