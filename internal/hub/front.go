package hub

import (
	"net/http"

	genericserver "k8s.io/apiserver/pkg/server"
)

// FrontFunc wraps the whole API, authentication included, to serve something else on its port. It is given the server's CA.
type FrontFunc func(api http.Handler, caPEM []byte) http.Handler

func (f FrontFunc) addTo(config *genericserver.Config, caPEM []byte) {
	if f == nil {
		return
	}
	chain := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler { return f(chain(api, c), caPEM) }
}
