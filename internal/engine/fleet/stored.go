package fleet

import (
	"context"

	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/engine/hubcache"
)

// Stored is the status that the member's registration has on the hub, for those who do not connect to the member.
func (m *Member) Stored() MemberStatus { return m.holder.Stored }

// Config returns the hub's own way to the member, for a caller who may read its credential.
func (m *Member) Config(ctx context.Context, clients hubcache.Clients) (*rest.Config, error) {
	route, err := m.holder.Route(ctx, clients)
	if err != nil {
		return nil, err
	}
	return route.Config(Means{})
}
