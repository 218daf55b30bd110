// Package page serves a live, read-only page of the fleet on loopback.
package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/view"
)

//go:embed assets
var assets embed.FS

// Options say what a page shows, and where.
type Options struct {
	Source view.Fleet
	// Details are by default read with the source's credentials.
	Details Details
	// Title names the source on the page.
	Title string
	// Namespace is "" for all of them.
	Namespace string
	// Targets narrow the workloads. With none, all are shown.
	Targets []view.Target
	// Port is 0 for any that is free.
	Port uint16
}

// Server is a page that is being served.
type Server struct {
	// URL is the page's address. It holds the token, so whoever has it can read the page.
	URL string

	source  view.Fleet
	details Details
	feed    *feed
	// grouped returns the feed that also has applications, or nil if they cannot be read.
	grouped func() *feed
	ended   chan error
}

// Start returns once the page has something to show, and serves it until ctx ends.
func Start(ctx context.Context, opts Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(opts.Port))))
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page: %w; choose another --port", err)
	}
	feed, err := startFeed(ctx, opts, 0)
	if err != nil {
		listener.Close()
		return nil, err
	}
	// The token is in the path because a cookie would be sent to every other port of this machine too.
	token := rand.Text()
	s := &Server{
		URL: fmt.Sprintf("http://%s/%s/", listener.Addr(), token), source: opts.Source, details: opts.Details,
		feed: feed, grouped: feedOnDemand(ctx, opts, view.Applications), ended: make(chan error, 1),
	}
	if s.details == nil {
		s.details = describe.NewReader(opts.Source)
	}
	server := &http.Server{Handler: guard(token, s.routes()), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() { s.ended <- server.Serve(listener) }()
	return s, nil
}

// Wait blocks until the server stops. The error is nil if its context has ended.
func (s *Server) Wait() error {
	if err := <-s.ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/index.html") })
	mux.Handle("GET /assets/", http.FileServerFS(assets))
	mux.HandleFunc("GET /api/stream", s.stream)
	mux.HandleFunc("GET /api/workload", s.aboutWorkload(detail))
	mux.HandleFunc("GET /api/events", s.aboutWorkload(s.events))
	mux.HandleFunc("GET /api/origin", s.aboutWorkload(s.origin))
	mux.HandleFunc("GET /api/copy", s.aboutWorkload(s.copy))
	mux.HandleFunc("GET /api/log", s.aboutWorkload(s.log))
	return mux
}

func (s *Server) feedFor(r *http.Request) *feed {
	if r.URL.Query().Has("group") {
		return cmp.Or(s.grouped(), s.feed)
	}
	return s.feed
}

// stream sends everything, and from then on what has changed. A slow reader skips frames and holds nobody up.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for feed, sent := s.feedFor(r), new(frame); ; {
		now := feed.latest.Load()
		if _, err := fmt.Fprintf(w, "data: %s\n\n", encode(now.since(sent))); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		sent = now
		select {
		case <-now.outdated:
		case <-r.Context().Done():
			return
		}
	}
}
