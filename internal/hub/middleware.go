package hub

import (
	"net/http"

	genericserver "k8s.io/apiserver/pkg/server"
)

// Middleware wraps the whole API, authentication included, to serve something else on its port. It is given the server's CA.
type Middleware func(api http.Handler, caPEM []byte) http.Handler

func (f Middleware) addTo(config *genericserver.Config, caPEM []byte) {
	if f == nil {
		return
	}
	chain := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler { return f(chain(api, c), caPEM) }
}
