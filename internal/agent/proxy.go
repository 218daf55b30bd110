package agent

import (
	"errors"
	"log"
	"log/slog"
	"net/http"
	"net/http/httputil"

	"k8s.io/client-go/rest"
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
	return &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  debugLog(),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// Leaving out the rest keeps the hub from choosing a user, or upgrading to a shell.
			r.Out.Header = http.Header{}
			for _, name := range []string{"Accept", "Accept-Encoding", "Content-Type", "If-None-Match", "User-Agent"} {
				r.Out.Header[name] = r.In.Header[name]
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusUnauthorized {
				return errors.New("it rejects the agent's credential")
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the agent cannot use its API server: "+err.Error(), http.StatusBadGateway)
		},
	}, nil
}

// debugLog takes net/http's complaints, which each watch that the hub ends would cause.
func debugLog() *log.Logger { return slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug) }
