package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// stopTimeout is how long a hub or member may take over a clean stop.
const stopTimeout = 10 * time.Second

// Freeze suspends the named cluster's process: it accepts connections and never answers.
func (f *Fleet) Freeze(name string) error { return f.signal(name, syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (f *Fleet) Thaw(name string) error { return f.signal(name, syscall.SIGCONT) }

// Cut takes the named member off the network. It keeps running.
func (f *Fleet) Cut(ctx context.Context, name string) error { return Cut(ctx, f.dir, name) }

// Restore undoes Cut.
func (f *Fleet) Restore(ctx context.Context, name string) error { return Restore(ctx, f.dir, name) }

// Kill ends the named cluster's process with SIGKILL.
func (f *Fleet) Kill(name string) error {
	c, err := f.child(name)
	if err == nil {
		c.kill()
	}
	return err
}

// Stop ends the named cluster's process with SIGTERM, and fails unless it exits cleanly within 10 s.
func (f *Fleet) Stop(name string) error {
	c, err := f.child(name)
	if err != nil {
		return err
	}
	if err := c.signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-c.exited:
		if c.exitErr != nil {
			return c.exitError()
		}
		return nil
	case <-time.After(stopTimeout):
		c.kill()
		return fmt.Errorf("%s did not stop within %s of SIGTERM", name, stopTimeout)
	}
}

// Start runs the named cluster again, at its address and with its data, and returns once it is ready.
// It does nothing to one that runs.
func (f *Fleet) Start(ctx context.Context, name string) error {
	c, err := f.child(name)
	if err != nil {
		return err
	}
	if !c.running() {
		if err := c.launch(f.group); err != nil {
			return err
		}
	}
	return c.awaitReady(ctx)
}

// Heal undoes every fault, in every cluster.
func (f *Fleet) Heal(ctx context.Context) error {
	for _, c := range slices.Backward(f.children) {
		if err := errors.Join(f.Start(ctx, c.name), f.Thaw(c.name)); err != nil {
			return err
		}
		if c.name == Hub {
			continue
		}
		if err := f.Restore(ctx, c.name); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) signal(name string, signal syscall.Signal) error {
	c, err := f.child(name)
	if err != nil {
		return err
	}
	return c.signal(signal)
}
