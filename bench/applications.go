package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

// applicationOf puts ten of the benchmark's Deployments in each application, by all but the last digit of their names.
func applicationOf(name string) string { return name[:len(name)-1] }

// measureApplications times the whole command, from the start of its process.
func (b *bench) measureApplications(ctx context.Context) error {
	if b.fleet == nil {
		return nil
	}
	progress("Timing muster apps")
	const runs = 7
	count := (b.workloads+9)/10 + 1 // the probe is an application too
	before, err := b.usage()
	if err != nil {
		return err
	}
	profiled := b.startProfile(ctx, "apps", runs*time.Second)
	var took, ownCPU [runs]time.Duration
	for i := range runs {
		if took[i], ownCPU[i], err = b.timeApplications(ctx, count); err != nil {
			return err
		}
	}
	after, err := b.usage()
	b.results.add(fmt.Sprintf("muster apps -A, for %d applications, median", count), "%.2f s, at most %.2f s; CPU: %.2f s, and %.2f s of the hub's",
		median(took[:]).Seconds(), slices.Max(took[:]).Seconds(), median(ownCPU[:]).Seconds(), (after.cpu-before.cpu).Seconds()/runs)
	return errors.Join(err, profiled())
}

// timeApplications fails unless the command lists that many applications as Healthy.
func (b *bench) timeApplications(ctx context.Context, want int) (took, cpu time.Duration, err error) {
	command := exec.CommandContext(ctx, b.binary, "apps", "-A", "--kubeconfig", b.fleet.Kubeconfig()) //nolint:gosec // the run's own binary
	command.Stderr = os.Stderr
	started := time.Now()
	table, err := command.Output()
	if took = time.Since(started); err != nil {
		return 0, 0, fmt.Errorf("muster apps: %w", err)
	}
	if healthy := bytes.Count(table, []byte(" Healthy\n")); healthy != want {
		return 0, 0, fmt.Errorf("muster apps lists %d Healthy applications, not %d", healthy, want)
	}
	return took, command.ProcessState.UserTime() + command.ProcessState.SystemTime(), nil
}
