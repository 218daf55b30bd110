package fleet

import (
	"context"
	"net"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// AgentDialer opens a connection to the agent of the Cluster with that name and UID.
type AgentDialer func(ctx context.Context, name string, cluster types.UID) (net.Conn, error)

// Agent identifies the Cluster of a member that dials the hub.
type Agent struct {
	Name    string
	Cluster types.UID
}

// UseAgents gives the fleet its way to Pull members. It must come before Run.
func (f *Fleet) UseAgents(dial AgentDialer) { f.means.Agents = dial }

// config speaks plain HTTP with no credential: the tunnel is encrypted, and the agent adds its own.
func (dial AgentDialer) config(to *Agent) *rest.Config {
	return &rest.Config{
		Host:  "http://" + to.Name,
		Proxy: http.ProxyURL(nil),
		Dial:  func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, to.Name, to.Cluster) },
	}
}
