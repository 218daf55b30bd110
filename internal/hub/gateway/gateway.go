package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

// requestTimeout bounds a request, but not the tunnel that it opens.
const requestTimeout = 15 * time.Second

// Gateway receives agents for as long as this replica leads the engine, and sends them on otherwise.
type Gateway struct {
	// CertLifetime is how long an agent's certificate is valid.
	CertLifetime time.Duration
	// PeerAddress is the HOST:PORT at which other replicas reach this one. It is empty where there are none.
	PeerAddress string

	leaderTerm atomic.Pointer[leaderTerm]
}

// leaderTerm is one term as the leader. Its tunnels end with it.
type leaderTerm struct {
	clients      hubcache.Clients
	certLifetime time.Duration
	ended        <-chan struct{}
	// watchIsLive reports whether a revocation would be noticed.
	watchIsLive func() bool
	links       *links
	// relayToken is what another replica must show to reach an agent.
	relayToken string
}

// Open receives agents until ctx ends, and returns the way to their members.
func (g *Gateway) Open(ctx context.Context, clients hubcache.Clients) fleet.AgentDialer {
	t := &leaderTerm{clients: clients, certLifetime: g.CertLifetime, ended: ctx.Done(), links: newLinks(), relayToken: rand.Text()}
	changed := func(change mirror.Change[metav1.PartialObjectMetadata]) {
		t.links.recheck(strings.TrimPrefix(change.Name.Name, secretPrefix))
	}
	clusters := mirror.Start(ctx, clients.JSON, mirror.Options[metav1.PartialObjectMetadata]{
		Resource: cluster.Clusters, Changed: changed, Heartbeat: hubcache.Heartbeat,
	})
	secrets := mirror.Start(ctx, clients.JSON, mirror.Options[metav1.PartialObjectMetadata]{
		Resource: corev1.SchemeGroupVersion.WithResource("secrets"), Namespaces: []string{muster.SystemNamespace},
		Changed: changed, Heartbeat: hubcache.Heartbeat,
	})
	t.watchIsLive = func() bool { return ctx.Err() == nil && clusters.Synced() && secrets.Synced() }
	g.leaderTerm.Store(t)
	if g.PeerAddress != "" {
		go t.announce(ctx, g.PeerAddress)
	}
	return t.links.dial
}

// Middleware answers agents, who are no users of the API, and passes every other request on to it.
func (g *Gateway) Middleware(api http.Handler, caPEM []byte) http.Handler {
	agents := http.NewServeMux()
	agents.HandleFunc("GET "+CAPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(caPEM) })
	agents.Handle("POST "+EnrollPath+"{name}", g.whileLeading((*leaderTerm).enroll))
	agents.Handle("POST "+RenewPath+"{name}", g.whileLeading((*leaderTerm).renew))
	agents.Handle("GET "+ConnectPath+"{name}", g.whileLeading((*leaderTerm).connect))
	agents.Handle("GET "+relayPath+"{name}/{cluster}", g.whileLeading((*leaderTerm).relay))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix) {
			agents.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

func (g *Gateway) whileLeading(handle func(*leaderTerm, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		t := g.leaderTerm.Load()
		if t == nil || !t.watchIsLive() {
			http.Error(w, "this replica does not lead the engine", http.StatusMisdirectedRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(requestTimeout)) // both versions of HTTP have it
		r.Body = http.MaxBytesReader(w, r.Body, LargestMessage)

		err := handle(t, w, r.WithContext(ctx))
		if refused, ok := errors.AsType[refusal](err); ok {
			slog.Warn("refused an agent", "from", r.RemoteAddr, "why", refused)
			http.Error(w, refused.Error(), http.StatusForbidden)
		} else if err != nil {
			slog.Warn("cannot answer an agent", "from", r.RemoteAddr, "error", err)
			http.Error(w, "the hub cannot answer now; its log says why", http.StatusServiceUnavailable)
		}
	}
}
