// Package proxy serves each member's API on the hub, at the path of Karmada's cluster proxy.
//
// A request goes on under the hub's own credential, so the hub alone decides who may make it.
package proxy

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
)

// The annotations that the proxy adds to an audit event.
const (
	requestAnnotation  = "proxy.muster.dev/request"
	decisionAnnotation = "proxy.muster.dev/decision"
)

// Proxy reads the hub anew for each request, so that every replica can serve one, and none acts on what was revoked.
type Proxy struct {
	// Streams limits those of one user.
	Streams int
	// Lookups find a member, one for each dialect.
	Lookups []fleet.Lookup
	// ExecPlugins are those of the engine.
	ExecPlugins fleet.ExecPlugins

	hub               atomic.Pointer[hub]
	streams, requests counter
	links             sync.Map // a member's name to its *link
}

type hub struct {
	hubcache.Clients
	agents fleet.AgentDialer
}

// Connect gives the proxy its way to the hub and to agents. Until then it answers that the hub is starting.
func (p *Proxy) Connect(clients hubcache.Clients, agents fleet.AgentDialer) {
	p.hub.Store(&hub{clients, agents})
}

// Takes reports whether a request is for the proxy. The API server counts all of those as long-running.
func (*Proxy) Takes(info *request.RequestInfo) bool {
	return info.Subresource == cluster.ProxySubresource && strings.HasPrefix(info.Path+"/", cluster.ProxyPath(info.Name)+"/")
}

// Handler serves the requests that the proxy takes. They must have been authenticated.
func (p *Proxy) Handler(rights authorizer.Authorizer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		allowed := func(needed right) bool {
			decision, _, _ := rights.Authorize(r.Context(), needed)
			return decision == authorizer.DecisionAllow
		}
		if err := p.serve(w, r, info.Name, allowed); err != nil {
			writeError(w, r, err)
		}
	})
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, member string, allowed func(right) bool) error {
	ctx, hub := r.Context(), p.hub.Load()
	if hub == nil {
		return apierrors.NewServiceUnavailable("the hub is starting")
	}
	c, err := newCall(r, member)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	audit.AddAuditAnnotation(ctx, requestAnnotation, describe(c.asked))
	if err := hub.checkSwitch(ctx); err != nil {
		return err
	}
	if c.isReview() {
		return answerReview(w, c, member, allowed)
	}
	if err := decide(member, c.asked, allowed); err != nil {
		audit.AddAuditAnnotation(ctx, decisionAnnotation, "forbid")
		return failure(http.StatusForbidden, metav1.StatusReasonForbidden, "%v", err)
	}
	audit.AddAuditAnnotation(ctx, decisionAnnotation, "allow")

	user, open, limit, what := c.asked.User.GetName(), &p.requests, mostRequests, "requests"
	if c.isStream() {
		open, limit, what = &p.streams, p.Streams, "watches, followed logs, shells and forwarded ports"
	}
	if !open.acquire(user, limit) {
		return failure(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests,
			"user %q has %d %s open through the hub's proxy, which is the limit; close some", user, limit, what)
	}
	defer open.release(user)

	to, err := p.exchangeWith(ctx, hub, member, c.limitedBy(allowed))
	if err == nil {
		to.forward(w, c.Request)
	}
	return err
}

func (h *hub) checkSwitch(ctx context.Context) error {
	settings, err := h.Typed.CoreV1().ConfigMaps(muster.SystemNamespace).Get(ctx, muster.HubConfigMap, metav1.GetOptions{})
	switch {
	case err != nil:
		return apierrors.NewServiceUnavailable("cannot read whether the hub's proxy is on: " + err.Error())
	case settings.Data[hubcache.ProxyKey] != "true":
		return failure(http.StatusForbidden, metav1.StatusReasonForbidden,
			`the hub's cluster proxy is off; its admin turns it on with: kubectl -n %s patch configmap %s -p '{"data":{%q:"true"}}'`,
			muster.SystemNamespace, muster.HubConfigMap, hubcache.ProxyKey)
	}
	return nil
}

// exchangeWith keeps a member's connections for as long as its address and credential stay the same.
func (p *Proxy) exchangeWith(ctx context.Context, hub *hub, member, namespace string) (exchange, error) {
	var registration *fleet.Registration
	var err error
	if len(validation.IsDNS1123Subdomain(member)) == 0 {
		if registration, err = fleet.Find(ctx, hub.JSON, member, p.Lookups); err != nil {
			return exchange{}, unreachable(member, err)
		}
	}
	if registration == nil {
		p.forget(member)
		return exchange{}, failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the hub has no member %q; `muster clusters` lists them", member)
	}
	if err := hub.checkLimit(ctx, namespace, &registration.Cluster); err != nil {
		return exchange{}, err
	}
	route, err := registration.Route(ctx, hub.Clients)
	if err != nil {
		return exchange{}, unreachable(member, err)
	}
	known, _ := p.links.Load(member)
	l, ok := known.(*link)
	if !ok || !reflect.DeepEqual(l.route, route) {
		p.forget(member)
		if l, err = newLink(member, route, fleet.Means{Agents: hub.agents, Plugins: p.ExecPlugins}); err != nil {
			return exchange{}, unreachable(member, err)
		}
		p.links.Store(member, l)
	}
	if registration.Stored.Unreachable() {
		return exchange{l, patienceWithSilent}, nil
	}
	return exchange{l, patience}, nil
}

func (p *Proxy) forget(member string) {
	if old, ok := p.links.LoadAndDelete(member); ok {
		old.(*link).close()
	}
}

func failure(code int32, reason metav1.StatusReason, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	if !strings.Contains(r.Header.Get("Accept"), "g=apidiscovery.k8s.io") {
		responsewriters.ErrorNegotiated(err, scheme.Codecs.WithoutConversion(), schema.GroupVersion{Version: "v1"}, w, r)
		return
	}
	// Discovery is kubectl's first request. Of its errors client-go shows only plain text, and only with these two codes.
	code := http.StatusBadGateway
	if apierrors.IsForbidden(err) {
		code = http.StatusForbidden
	}
	http.Error(w, err.Error(), code)
}
