package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiproxy "k8s.io/apimachinery/pkg/util/proxy"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/kube"
)

// link is the proxy's way to one member. It shares no connection with the engine, which a user's streams must not crowd.
type link struct {
	member string
	route  fleet.Route
	server *url.URL

	transport http.RoundTripper
	// direct carries upgrades, unless they must pass an HTTP proxy, which apimachinery's handler cannot do. Then tunnelled does.
	direct    apiproxy.UpgradeRequestRoundTripper
	tunnelled http.RoundTripper
}

func newLink(member string, route fleet.Route, means fleet.Means) (*link, error) {
	config, err := route.Config(means)
	if err != nil {
		return nil, err
	}
	l, err := connect(member, config)
	if err == nil {
		l.route = route
	}
	return l, err
}

func connect(member string, config *rest.Config) (l *link, err error) {
	l = &link{member: member}
	config.DisableCompression = true // the user's client says whether it wants any
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: 2 * patience}).DialContext
	} else {
		config.Wrap(withoutKeepAlive)
	}
	if config.Proxy == nil {
		config.Proxy = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	if l.server, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if l.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	through, err := config.Proxy(&http.Request{URL: l.server})
	switch {
	case err != nil:
	case through != nil:
		l.tunnelled, err = kube.UpgradingTransport(config)
	default:
		l.direct, err = directUpgrades(config)
	}
	return l, err
}

// withoutKeepAlive is for an agent. A new stream costs little, and an idle one may lead to a replica that no longer leads.
func withoutKeepAlive(next http.RoundTripper) http.RoundTripper {
	if transport, ok := next.(*http.Transport); ok {
		transport.DisableKeepAlives = true
	}
	return next
}

func directUpgrades(config *rest.Config) (apiproxy.UpgradeRequestRoundTripper, error) {
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	connection := &http.Transport{
		// Given none, apimachinery would trust any certificate.
		TLSClientConfig: cmp.Or(trust, &tls.Config{MinVersion: tls.VersionTLS12}),
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := config.Dial(ctx, network, address)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() }) // the handler would wait on after the user has left
			}
			return conn, err
		},
	}
	credential, err := rest.HTTPWrappersForConfig(config, apiproxy.MirrorRequest)
	return apiproxy.NewUpgradeRequestRoundTripper(connection, credential), err
}

// close leaves the requests in flight alone.
func (l *link) close() { utilnet.CloseIdleConnectionsFor(l.transport) }
