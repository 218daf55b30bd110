// Package hub embeds the upstream kube-apiserver, etcd and the controllers that keep an API server tidy.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
)

// The users that a server knows from the start. All are in system:masters.
const (
	// AdminUser is the user of admin.kubeconfig.
	AdminUser = "muster-admin"
	// EngineUser is the user of Server.Config.
	EngineUser = "system:muster"
	// HousekeepingUser is the user of the garbage collector, the namespace controller and their like.
	HousekeepingUser = "system:muster:housekeeping"
)

// Role is what a server is for.
type Role int

const (
	// Hub only stores objects: none of them takes effect on it, RBAC and CRDs aside.
	Hub Role = iota
	// Member is an ordinary cluster's API server. It does not wait for the disk, since its data is disposable.
	Member
	// BareMember is an ordinary cluster's API server with no garbage collector, for measurements.
	BareMember
)

// Options configure a server.
type Options struct {
	Role Role
	// DataDir holds the store and the keys, unless Storage has them elsewhere. It is created if need be.
	DataDir string
	Storage Storage
	// StoreLimits, unless zero, limits a hub's embedded store.
	StoreLimits StoreLimits
	// CertLifetime replaces DefaultCertLifetime.
	CertLifetime time.Duration
	// Listen is the HOST:PORT to serve on; port 0 picks a free one.
	Listen string
	// SANs are further names and addresses for the serving certificate.
	SANs []string
	// APIServerArgs are kube-apiserver flags, which override muster's own.
	APIServerArgs []string
	// Admit, unless nil, validates every create, update and delete.
	Admit AdmitFunc
	// Middleware, unless nil, sees every request first.
	Middleware Middleware
	// Route, unless nil, answers the requests that it takes.
	Route Route
}

// Server is a running API server. A process can start only one.
type Server struct {
	dir   *dataDir
	keys  *keys
	store *store
	url   string
	api   *apiServer
	// names are those in the serving certificate.
	names        []string
	certLifetime time.Duration

	failed   chan error
	stops    []func()
	stopOnce sync.Once
}

// Start returns once the API server answers requests. Its /readyz fails until Run's work is ready.
// ctx bounds the start alone: the server runs until Stop.
func Start(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{failed: make(chan error, 1), certLifetime: cmp.Or(opts.CertLifetime, DefaultCertLifetime)}
	if err := s.start(ctx, opts); err != nil {
		s.Stop()
		return nil, explainFullDisk(err)
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts Options) (err error) {
	if s.dir, err = openDataDir(opts.DataDir); err != nil {
		return err
	}
	s.onStop(s.dir.close)
	if opts.Role == Hub && !opts.Storage.External() {
		if err := s.dir.checkStore(); err != nil {
			return err
		}
	}

	listener, err := listen(ctx, opts.Listen)
	if err != nil {
		return err
	}
	s.onStop(func() { _ = listener.Close() })
	address := listener.Addr().(*net.TCPAddr)
	s.url, s.names = localURL(address), servingNames(opts, address)

	// The file's presence says that the server is ready.
	if err := os.Remove(s.kubeconfig()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := s.openStorage(ctx, opts); err != nil {
		return err
	}
	if err := s.writeServingCert(); err != nil {
		return err
	}

	if s.api, err = s.newAPIServer(ctx, opts, listener); err != nil {
		return err
	}
	s.goUntilStop(ctx, "the API server", s.api.run)
	// The wait outlasts ctx, because start-up hooks that are interrupted crash the process. It leaves out the default
	// roles, which take a second or more, and which the users inside the process have no need of.
	if err := s.awaitReadyz(context.WithoutCancel(ctx), readyCheck, rolesCheck); err != nil {
		return err
	}
	if err := s.suspendIfRestored(ctx); err != nil {
		return err
	}
	if s.store.embedded != nil {
		s.goUntilStop(ctx, "the store's maintenance", func(ctx context.Context) error {
			s.store.embedded.maintain(ctx, opts.StoreLimits)
			return nil
		})
	}
	s.goUntilStop(ctx, "housekeeping", func(ctx context.Context) error {
		return runHousekeeping(ctx, s.api.configFor(HousekeepingUser), opts.Role, s.keys)
	})
	return ctx.Err()
}

func (s *Server) openStorage(ctx context.Context, opts Options) (err error) {
	if err := opts.Storage.check(s.dir); err != nil {
		return err
	}
	if s.keys, err = loadKeys(opts.Storage.pki(s.dir)); err != nil {
		return err
	}
	if err := s.keys.renewCA(); err != nil {
		slog.Warn("cannot renew the CA's certificate", "expires", s.keys.ca.NotAfter, "error", err)
	}
	if s.store, err = opts.Storage.open(ctx, s.dir.store(), opts.Role != Member, s.fail); err != nil {
		return err
	}
	s.onStop(s.store.close)
	return errors.Join(s.store.checkFormatAndKey(ctx, s.keys), s.dir.writeFormat())
}

// Config reaches the server as EngineUser, with no client rate limit.
func (s *Server) Config() *rest.Config { return s.api.configFor(EngineUser) }

// CACert is the PEM certificate that clients must trust.
func (s *Server) CACert() []byte { return s.keys.caPEM }

func (s *Server) kubeconfig() string { return KubeconfigPath(s.dir.path) }

// Run runs work until ctx ends or either fails, and then stops the server.
// When work calls ready, /readyz turns good and the admin's kubeconfig is written, with a context of the given name.
func (s *Server) Run(ctx context.Context, name string, work func(ctx context.Context, ready func()) error) error {
	defer s.Stop()
	group, ctx := errgroup.WithContext(ctx)
	ready := make(chan struct{})
	group.Go(func() error { return s.Wait(ctx) })
	group.Go(func() error { return work(ctx, sync.OnceFunc(func() { close(ready) })) })
	group.Go(func() error {
		select {
		case <-ready:
			return s.announce(ctx, name)
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

func (s *Server) announce(ctx context.Context, name string) error {
	s.api.ready.Store(true)
	if err := s.awaitReadyz(ctx); err != nil {
		return err
	}
	if err := s.writeKubeconfig(name); err != nil {
		return err
	}
	slog.Info(name+" is ready", "url", s.url, "kubeconfig", s.kubeconfig())
	s.renewCertificates(ctx, name)
	return nil
}

// Wait blocks until ctx ends, or until a part of the server fails, which it reports.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case err := <-s.failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// Stop ends the parts in the reverse of their starting order, so etcd outlives its clients.
func (s *Server) Stop() {
	s.stopOnce.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			stop()
		}
	})
}

func (s *Server) onStop(stop func()) { s.stops = append(s.stops, stop) }

func (s *Server) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

// goUntilStop runs a part that is meant to last until Stop.
func (s *Server) goUntilStop(ctx context.Context, name string, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			s.fail(fmt.Errorf("%s stopped: %w", name, err))
		}
	})
	s.onStop(func() {
		cancel()
		running.Wait()
	})
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use; stop what listens there, or choose another address with --listen", address)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q, which must be a HOST:PORT of this machine: %w", address, err)
	}
	return listener, nil
}

func localURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return "https://" + address.String()
}
