// Package sandbox runs a hub and members on this machine, as child processes of a muster binary,
// for the demo, the tests and the benchmark.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/internal/client/join"
)

// Hub is the name of the hub, both as a cluster of the fleet and as a context.
const Hub = "hub"

const joinTimeout = 2 * time.Minute

// Options describe a fleet.
type Options struct {
	// Binary is the path of muster.
	Binary string
	// HubBinary, unless empty, runs the hub instead.
	HubBinary string
	// Dir is the fleet's folder. What an earlier fleet left there is discarded.
	Dir     string
	Members []Member
	// HubArgs are further flags for `muster serve`.
	HubArgs []string
	// Progress, unless nil, gets a line for each step of the start.
	Progress io.Writer
}

// Fleet is a hub and its members. None of their processes outlives the one that started them.
// Calls about different clusters may run at the same time.
type Fleet struct {
	dir      string
	lock     io.Closer
	group    *group
	children []*child
}

// Start returns once every cluster is ready. The members have not joined yet.
func Start(ctx context.Context, opts Options) (_ *Fleet, err error) {
	f := &Fleet{}
	if f.dir, err = filepath.Abs(opts.Dir); err != nil {
		return nil, err
	}
	if f.lock, err = claimFolder(f.dir); err != nil {
		return nil, err
	}
	if f.group, err = newGroup(); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	if err := f.start(ctx, opts); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context, opts Options) error {
	if err := f.describe(ctx, opts); err != nil {
		return err
	}
	progress := cmp.Or(opts.Progress, io.Discard)
	fmt.Fprintln(progress, "Starting a hub and its members: real API servers and controllers, simulated nodes. No container runs.")
	for _, c := range f.children {
		if err := c.launch(f.group); err != nil {
			return err
		}
	}
	for _, c := range f.children {
		if err := c.awaitReady(ctx); err != nil {
			return err
		}
		fmt.Fprintf(progress, "  %-8s ready at https://%s\n", c.name, c.address)
	}
	return writeKubeconfig(f.dir, f.children)
}

// describe gives each cluster a folder, an address and a command.
func (f *Fleet) describe(ctx context.Context, opts Options) error {
	for _, member := range append([]Member{{Name: Hub}}, opts.Members...) {
		port, err := reservePort(ctx)
		if err != nil {
			return err
		}
		defer port.Close() // held until every cluster has one, so that no two are alike
		member.Address = port.Addr().String()
		c := &child{name: member.Name, dir: clusterDir(f.dir, member.Name), address: member.Address, log: f.Log(member.Name)}
		f.children = append(f.children, c)
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return err
		}
		if c.name == Hub {
			c.command = append([]string{cmp.Or(opts.HubBinary, opts.Binary), "serve", "--data-dir", c.dir, "--listen", c.address}, opts.HubArgs...)
			continue
		}
		c.command = []string{opts.Binary, MemberCommand, c.dir}
		if err := member.write(c.dir); err != nil {
			return err
		}
	}
	return nil
}

// Join registers the named members with the hub, as `muster join` does, and waits until they are Ready.
func (f *Fleet) Join(ctx context.Context, names ...string) error {
	hub, err := f.Config(Hub)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range names {
		group.Go(func() error {
			member, err := f.Config(name)
			if err != nil {
				return err
			}
			if _, err := join.Join(ctx, join.Options{Name: name, Hub: hub, Member: member, Wait: joinTimeout}); err != nil {
				return fmt.Errorf("joining %s: %w", name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Close kills every cluster. The folder stays.
func (f *Fleet) Close() {
	f.group.close()
	for _, c := range f.children {
		c.kill()
	}
	_ = f.lock.Close()
}

// Members lists the members' names.
func (f *Fleet) Members() (names []string) {
	for _, c := range f.children[1:] {
		names = append(names, c.name)
	}
	return names
}

// Dir is the fleet's folder.
func (f *Fleet) Dir() string { return f.dir }

// Kubeconfig is the path of a kubeconfig with an admin's context for each cluster. The current one is the hub's.
func (f *Fleet) Kubeconfig() string { return kubeconfigPath(f.dir) }

// DirectKubeconfig is the path of a kubeconfig that reaches the named cluster even while it is cut.
// A member's changes with each of its starts.
func (f *Fleet) DirectKubeconfig(name string) string {
	return adminKubeconfig(clusterDir(f.dir, name))
}

// Log is the path of the named cluster's log.
func (f *Fleet) Log(name string) string { return logPath(f.dir, name) }

// Config reaches the named cluster as its admin, with no client rate limit.
func (f *Fleet) Config(name string) (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: f.Kubeconfig()}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: name}).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

// PID is the ID of the named cluster's latest process.
func (f *Fleet) PID(name string) (int, error) {
	c, err := f.child(name)
	if err != nil {
		return 0, err
	}
	return c.process.Pid, nil
}

// Wait blocks until ctx ends, or until a cluster's process does, which it reports.
func (f *Fleet) Wait(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range f.children {
		group.Go(func() error {
			select {
			case <-c.exited:
				return c.exitError()
			case <-ctx.Done():
				return nil
			}
		})
	}
	return group.Wait()
}

func (f *Fleet) child(name string) (*child, error) {
	i := slices.IndexFunc(f.children, func(c *child) bool { return c.name == name })
	if i < 0 {
		return nil, fmt.Errorf("the fleet has no cluster %q", name)
	}
	return f.children[i], nil
}
