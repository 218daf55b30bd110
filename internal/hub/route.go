package hub

import (
	"context"
	"net/http"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericserver "k8s.io/apiserver/pkg/server"
)

// Route takes some requests in place of the API, once they have been authenticated and entered in the audit log.
type Route interface {
	Takes(*request.RequestInfo) bool
	// Handler is reached by every user, and must itself ask the server's authorizer what they may do.
	Handler(authorizer.Authorizer) http.Handler
}

func addRoute(config *genericserver.Config, route Route) {
	if route == nil {
		return
	}
	chain := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler {
		handler, routed := route.Handler(c.Authorization.Authorizer), *c
		routed.Authorization.Authorizer = deferToRoute{c.Authorization.Authorizer, route}
		return chain(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if info, ok := request.RequestInfoFrom(req.Context()); ok && route.Takes(info) {
				handler.ServeHTTP(w, req)
			} else {
				api.ServeHTTP(w, req)
			}
		}), &routed)
	}
}

type deferToRoute struct {
	authorizer.Authorizer
	route Route
}

// Authorize passes the request itself. Whether its user may impersonate another is asked here too, under other verbs.
func (d deferToRoute) Authorize(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	info, ok := request.RequestInfoFrom(ctx)
	if ok && d.route.Takes(info) && a.GetVerb() == info.Verb && a.GetPath() == info.Path {
		return authorizer.DecisionAllow, "left to the handler, which answers 403 if it refuses", nil
	}
	return d.Authorizer.Authorize(ctx, a)
}
