package agent

import (
	"errors"
	"log"
	"log/slog"
	"net/http"
	"net/http/httputil"

	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"

	"muster.dev/muster/internal/hub/gateway"
	"muster.dev/muster/internal/kube"
)

// newProxy sends each request to the member's API server, whatever host it names, with the agent's credential.
func newProxy(member *rest.Config) (http.Handler, error) {
	target, _, err := rest.DefaultServerUrlFor(member)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(member)
	if err != nil {
		return nil, err
	}
	upgrading, err := kube.UpgradingTransport(member)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Transport: transports{transport, upgrading},
		ErrorLog:  debugLog(),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header = kube.ForwardedHeader(r.In.Header) // so the hub cannot choose a user
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusUnauthorized {
				return errors.New("it rejects the agent's credential")
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			w.Header().Set(gateway.AgentErrorHeader, "true")
			http.Error(w, "the agent cannot use its API server: "+err.Error(), http.StatusBadGateway)
		},
	}, nil
}

// transports send exec and port-forward, which switch protocols, on connections of their own.
type transports struct{ plain, upgrading http.RoundTripper }

func (t transports) RoundTrip(r *http.Request) (*http.Response, error) {
	if httpstream.IsUpgradeRequest(r) {
		return t.upgrading.RoundTrip(r)
	}
	return t.plain.RoundTrip(r)
}

// debugLog takes net/http's complaints, which each watch that the hub ends would cause.
func debugLog() *log.Logger { return slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug) }
