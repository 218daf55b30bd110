package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/sandbox"
)

// bench is one run. Its objects are in namespaces of its own.
type bench struct {
	options
	results *table
	// fleet is nil when the hub is the user's.
	fleet     *sandbox.Fleet
	hub       *server
	members   []*server
	namespace string
	close     func()

	oneWrite, direct time.Duration
	idle             float64
}

// server is the hub or a member.
type server struct {
	name   string
	config *rest.Config
	hubcache.Clients
	// seen follows the Deployments in the run's namespace.
	seen *observer
}

func dial(name string, config *rest.Config, err error) (*server, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	clients, err := hubcache.Dial(config)
	return &server{name: name, config: config, Clients: clients}, err
}

func setUp(ctx context.Context, o options, results *table) (*bench, error) {
	b := &bench{options: o, results: results, namespace: "bench-" + strings.ToLower(rand.Text()[:6]), close: func() {}}
	var err error
	if o.hub == "" {
		err = b.startFleet(ctx)
	} else {
		err = b.dialFleet(ctx)
	}
	if err != nil {
		b.close()
	}
	return b, err
}

func (b *bench) dialFleet(ctx context.Context) (err error) {
	load := func(name, file string) (*server, error) {
		config, err := clientcmd.BuildConfigFromFlags("", file)
		return dial(name, config, err)
	}
	if b.hub, err = load("hub", b.options.hub); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b.memberFiles)) {
		member, err := load(name, b.memberFiles[name])
		if err != nil {
			return err
		}
		b.members = append(b.members, member)
	}
	b.close = func() {
		for _, s := range append(b.members, b.hub) {
			for _, namespace := range []string{b.namespace, b.directNamespace()} {
				_ = s.Typed.CoreV1().Namespaces().Delete(context.WithoutCancel(ctx), namespace, metav1.DeleteOptions{}) // not every server has both
			}
		}
	}
	return nil
}

// startFleet starts the members first, so that the hub's start is timed on a quiet machine.
func (b *bench) startFleet(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return err
	}
	b.close = func() { os.RemoveAll(dir) }
	if b.binary == "" {
		progress("Building muster")
		b.binary = filepath.Join(dir, "muster")
		build := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "muster.dev/muster/cmd/muster") //nolint:gosec // the path is the run's own
		if build.Stderr = os.Stderr; build.Run() != nil {
			return fmt.Errorf("cannot build muster; run this in its checkout, or give -muster")
		}
	}
	if err := b.measureStart(ctx, filepath.Join(dir, "alone")); err != nil {
		return err
	}

	options := sandbox.Options{Binary: b.binary, Dir: filepath.Join(dir, "fleet"), Members: sandbox.Members(b.options.members)}
	if b.shared > 0 {
		options.Members, options.HubArgs = sandbox.Members(1), []string{"--silence-after=" + silenceFor(b.shared).String()}
	}
	if b.revisionHistory {
		options.HubArgs = append(options.HubArgs, "--revision-history")
	}
	for i := range options.Members {
		options.Members[i].Bare = true
	}
	progress("Starting a hub and %d members", len(options.Members))
	if b.fleet, err = sandbox.Start(ctx, options); err != nil {
		return err
	}
	b.close = func() { b.fleet.Close(); os.RemoveAll(dir) }

	for _, name := range append(b.fleet.Members(), sandbox.Hub) {
		config, err := b.fleet.Config(name)
		if b.hub, err = dial(name, config, err); err != nil {
			return err
		}
		if name != sandbox.Hub {
			b.members = append(b.members, b.hub)
		}
	}
	if b.shared > 0 {
		return nil
	}
	return b.fleet.Join(ctx, b.fleet.Members()...)
}

func (b *bench) measureStart(ctx context.Context, dir string) error {
	progress("Timing the first start of a hub")
	started := time.Now()
	alone, err := sandbox.Start(ctx, sandbox.Options{Binary: b.binary, Dir: dir})
	if err != nil {
		return err
	}
	b.results.add("Start until ready", "%.1f s", time.Since(started).Seconds())
	alone.Close()
	return nil
}

func (b *bench) directNamespace() string { return b.namespace + "-direct" }

func (s *server) createNamespace(ctx context.Context, name string) error {
	_, err := hubcache.Ensure(ctx, s.Typed.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return err
}
