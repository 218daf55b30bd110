// Package harness runs end-to-end tests against the built binary and real API servers. e2e/README.md describes its use.
package harness

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"muster.dev/muster/internal/sandbox"
)

const (
	// patience bounds every wait for a condition. It is generous because machines are shared.
	patience     = 90 * time.Second
	startTimeout = 4 * time.Minute
	// parallelScripts is well above the number of cores, since scripts mostly wait.
	parallelScripts = "10"
)

// Fleet is a sandbox whose members have joined.
type Fleet struct {
	*sandbox.Fleet
	programs programs
	// pristine holds the objects that a script may change and the next one relies on.
	pristine []saved
}

// shared is the fleet of the whole test package.
var shared struct {
	once  sync.Once
	fleet *Fleet
	err   error
}

// Main is the body of a test package's TestMain. It builds the programs, runs the tests and removes the shared fleet.
// Under -short it runs nothing.
func Main(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if !given {
		_ = flag.Set("test.parallel", parallelScripts)
	}
	if _, err := build(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if fleet := shared.fleet; fleet != nil {
		fleet.Close()
		if code == 0 {
			_ = os.RemoveAll(fleet.Dir())
		} else {
			fmt.Fprintln(os.Stderr, "the fleet's logs and data are in", fleet.Dir())
		}
	}
	os.Exit(code)
}

// Binary is the path of muster.
func Binary(tb testing.TB) string {
	tb.Helper()
	return mustBuild(tb).muster
}

// Kubectl is the path of kubectl.
func Kubectl(tb testing.TB) string {
	tb.Helper()
	return mustBuild(tb).kubectl
}

func mustBuild(tb testing.TB) programs {
	tb.Helper()
	paths, err := built()
	if err != nil {
		tb.Fatal(err)
	}
	return paths
}

// Shared returns the package's fleet of a hub, east, west and north, which starts on first use. It needs Main.
func Shared(tb testing.TB) *Fleet {
	tb.Helper()
	shared.once.Do(func() {
		opts := sandbox.Options{Members: sandbox.Members(3), HubArgs: []string{"--revision-history"}} // as in the demo
		if opts.Dir, shared.err = os.MkdirTemp("", "muster-e2e-"); shared.err == nil {                //nolint:usetesting // it outlives the test
			shared.fleet, shared.err = start(tb.Context(), opts)
		}
	})
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	return shared.fleet
}

// New starts a fleet that ends with the test. It fills in opts.Binary and opts.Dir.
func New(tb testing.TB, opts sandbox.Options) *Fleet {
	tb.Helper()
	opts.Dir = tb.TempDir()
	fleet, err := start(tb.Context(), opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		fleet.Close()
		// The folder goes with the test, and with it the only word of why a hub ended.
		if tb.Failed() {
			log, _ := os.ReadFile(fleet.Log(sandbox.Hub))
			tb.Logf("the hub's log:\n%s", log)
		}
	})
	return fleet
}

func start(ctx context.Context, opts sandbox.Options) (_ *Fleet, err error) {
	f := &Fleet{}
	if f.programs, err = built(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	opts.Binary = f.programs.muster
	if f.Fleet, err = sandbox.Start(ctx, opts); err != nil {
		return nil, err
	}
	if err = f.Join(ctx, f.Members()...); err == nil {
		err = f.save(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// clusters lists the hub and the members.
func (f *Fleet) clusters() []string { return append([]string{sandbox.Hub}, f.Members()...) }
