package fleet

import (
	"context"
	"net/http"
	"reflect"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// connection is the route that a member has been given. Only the reporter that has the member touches it, atomics aside.
type connection struct {
	route
	// config is nil for a route that is of no use.
	config *rest.Config
	// token follows renewals, which so cost no watch its place.
	token   atomic.Pointer[string]
	renewal atomic.Pointer[renewal]
}

// connect returns a member's connection, or nil when it has just been given a new route, or is yet to learn it.
func (f *Fleet) connect(ctx context.Context, m *Member) *connection {
	to, known := f.routeOf(ctx, m.holder)
	f.mu.Lock()
	current, registered := f.connections[m.Link], f.Snapshot().Member(m.Name)
	switch {
	case !known || registered == nil || registered.Link != m.Link:
		f.mu.Unlock()
		return nil
	case current != nil && (reflect.DeepEqual(current.route, to) || m.Status.Ready && current.takeRenewed(to)):
		f.mu.Unlock()
		return current
	}
	current = &connection{route: to}
	f.connections[m.Link] = current
	f.mu.Unlock()

	access := to.access(f.means)
	if current.config = access.Config; current.config != nil && current.config.BearerToken != "" {
		current.token.Store(&to.Credential.Token)
		current.config.BearerToken = ""
		current.config.Wrap(current.authenticate)
	}
	m.Link.Connect(ctx, access)
	return nil
}

// takeRenewed switches to a route that differs only by a renewal of its token, and reports whether it is one.
func (c *connection) takeRenewed(to route) bool {
	if c.token.Load() == nil || to.Credential == nil || to.Credential.Renewal.Lifetime == 0 || !isBearerToken(to.Credential.Token) {
		return false
	}
	renewed := c.route
	renewed.Credential = new(*c.Credential)
	renewed.Credential.Token, renewed.Credential.Renewal = to.Credential.Token, to.Credential.Renewal
	if !reflect.DeepEqual(renewed, to) {
		return false
	}
	c.route = to
	c.token.Store(&to.Credential.Token)
	return true
}

func (c *connection) authenticate(next http.RoundTripper) http.RoundTripper {
	return bearer{next, func(request *http.Request) (*http.Response, error) {
		return transport.NewBearerAuthRoundTripper(*c.token.Load(), next).RoundTrip(request)
	}}
}

// bearer adds a token that may change. It lets client-go find the transport beneath it.
type bearer struct {
	next http.RoundTripper
	send func(*http.Request) (*http.Response, error)
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) { return b.send(request) }
func (b bearer) WrappedRoundTripper() http.RoundTripper                  { return b.next }
