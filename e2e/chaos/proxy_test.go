//go:build long

package chaos

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// mode is how a member's proxy treats the hub.
type mode int

const (
	passing mode = iota
	dropping
	throttling
	failing
	// losingAnswers carries writes out, and then says that they failed.
	losingAnswers
	babbling
	expiring
	hanging
	// hangingDiscovery has no aggregated discovery, as before Kubernetes 1.30, and never describes the group of Notes.
	hangingDiscovery
	// plainDiscovery only lacks it.
	plainDiscovery
	throttlingWatches
)

// proxy stands between the hub and a member. It injects faults, and sees every deletion before the member does.
type proxy struct {
	*httptest.Server
	forward  *httputil.ReverseProxy
	deleting func(name string)
	// lists counts those of Deployments, and discoveries the reads of their group.
	lists, discoveries atomic.Int64

	mu    sync.Mutex
	mode  mode
	token string
	// endWatches is closed to end the watches that are open.
	endWatches chan struct{}
}

func newProxy(config *rest.Config, deleting func(name string)) (*proxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &proxy{deleting: deleting, token: rand.Text(), endWatches: make(chan struct{})}
	p.forward = &httputil.ReverseProxy{Transport: transport, FlushInterval: -1, ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Authorization")
	}}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2, p.Config.ErrorLog = true, quiet
	p.StartTLS()
	return p, nil
}

func (p *proxy) set(mode mode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mode = mode; mode == dropping || mode == expiring || mode == hanging {
		close(p.endWatches)
		p.endWatches = make(chan struct{})
	}
}

func (p *proxy) rotate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = rand.Text()
}

func (p *proxy) state() (mode, string, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.mode, p.token, p.endWatches
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mode, token, endWatches := p.state()
	watching, often := r.URL.Query().Has("watch"), mathrand.IntN(3) > 0
	if !watching && r.URL.Path == "/apis/apps/v1/deployments" {
		p.lists.Add(1)
	} else if r.URL.Path == "/apis/apps/v1" {
		p.discoveries.Add(1)
	}
	switch {
	case mode == dropping:
		panic(http.ErrAbortHandler)
	case r.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, "who are you?", http.StatusUnauthorized)
	case mode == throttling && often:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "slow down", http.StatusTooManyRequests)
	case mode == failing && often:
		http.Error(w, "broken", http.StatusInternalServerError)
	case mode == babbling && often && (strings.Contains(r.URL.Path, "/namespaces/") || r.URL.Path == "/api"):
		http.NotFound(w, r) // as a load balancer says it, which is no evidence that an object or a type is gone
	case mode == babbling && often:
		_, _ = io.WriteString(w, `{"items": "<html>`)
	case mode == expiring && watching:
		_, _ = io.WriteString(w, `{"type":"ERROR","object":{"kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
	case mode == hanging && watching:
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case mode == hangingDiscovery && r.URL.Path == "/apis/"+notes.GroupVersion().String():
		<-r.Context().Done()
	case mode == throttlingWatches && watching:
		http.Error(w, "slow down", http.StatusTooManyRequests)
	case (mode == hangingDiscovery || mode == plainDiscovery) && (r.URL.Path == "/api" || r.URL.Path == "/apis"):
		r.Header.Set("Accept", "application/json")
		p.pass(w, r, mode, endWatches)
	default:
		p.pass(w, r, mode, endWatches)
	}
}

func (p *proxy) pass(w http.ResponseWriter, r *http.Request, mode mode, endWatches <-chan struct{}) {
	if r.Method == http.MethodDelete {
		p.deleting(path.Base(r.URL.Path))
	}
	if mode == losingAnswers && r.Method != http.MethodGet {
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "timed out", http.StatusGatewayTimeout)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		select {
		case <-endWatches:
			cancel()
		case <-ctx.Done():
		}
	}()
	p.forward.ServeHTTP(w, r.WithContext(ctx))
}
