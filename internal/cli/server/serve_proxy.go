package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/pflag"

	"muster.dev/muster/internal/engine/dialect/karmada"
	"muster.dev/muster/internal/engine/dialect/kubefed"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/hub/gateway"
	"muster.dev/muster/internal/hub/proxy"
)

// proxyFlags set up a hub's cluster proxy.
type proxyFlags struct {
	proxy       proxy.Proxy
	peerAddress string
}

func (f *proxyFlags) addTo(flags *pflag.FlagSet) {
	flags.IntVar(&f.proxy.Streams, "proxy-streams", proxy.DefaultStreams,
		"most watches, followed logs, shells and forwarded ports that one user may have open through the cluster proxy")
	flags.StringVar(&f.peerAddress, "peer-address", "",
		"`HOST:PORT` at which other replicas reach this one, to proxy to its agents (default from --listen and the default route)")
}

// route checks the flags, and returns a proxy that is yet to be connected.
func (f *proxyFlags) route() (hub.Route, error) {
	if f.proxy.Streams < 1 {
		return nil, errors.New("--proxy-streams must be at least 1")
	}
	if _, _, err := net.SplitHostPort(f.peerAddress); f.peerAddress != "" && err != nil {
		return nil, fmt.Errorf("--peer-address is not a HOST:PORT: %w", err)
	}
	f.proxy.Lookups = []fleet.Lookup{karmada.Registered, kubefed.Registered}
	return &f.proxy, nil
}

// connect must come before the engine opens the gateway.
func (f *proxyFlags) connect(server *hub.Server, options hub.Options, agents *gateway.Gateway) error {
	clients, err := hubcache.Dial(server.Config())
	if err != nil {
		return err
	}
	if options.Storage.External() {
		agents.PeerAddress = cmp.Or(f.peerAddress, gateway.PeerAddress(options.Listen, server.Config().Host))
	}
	f.proxy.Connect(clients, agents.Dialer(clients, server.CACert()))
	return nil
}
