package hub

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericserver "k8s.io/apiserver/pkg/server"

	"muster.dev/muster/internal/core/text"
)

// boundAliases refuses a request whose YAML would fill the hub's memory. It comes after authentication.
func boundAliases(config *genericserver.Config) {
	chain := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler {
		return chain(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.Body != nil && strings.Contains(strings.ToLower(req.Header.Get("Content-Type")), "yaml") {
				body, err := io.ReadAll(io.LimitReader(req.Body, c.MaxRequestBodyBytes+1))
				if err == nil {
					err = new(text.Aliases).Add(body)
				}
				if err != nil {
					responsewriters.ErrorNegotiated(apierrors.NewBadRequest("the request cannot be read: "+err.Error()), c.Serializer, schema.GroupVersion{}, w, req)
					return
				}
				req.Body = io.NopCloser(bytes.NewReader(body)) // the API refuses one that is too long
			}
			api.ServeHTTP(w, req)
		}), c)
	}
}
