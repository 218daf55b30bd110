package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"muster.dev/muster/internal/sandbox"
)

const mebibyte = 1 << 20

// usage is what the hub's process has taken.
type usage struct {
	// resident and peak are in MiB.
	resident, peak float64
	cpu            time.Duration
}

func (b *bench) usage() (usage, error) {
	pid, err := b.fleet.PID(sandbox.Hub)
	if err != nil {
		return usage{}, err
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, fmt.Errorf("measure the hub's process, which takes Linux: %w", err)
	}
	status, statusErr := process.NewStatus()
	stat, statErr := process.Stat()
	return usage{
		resident: float64(status.VmRSS) / mebibyte, peak: float64(status.VmHWM) / mebibyte,
		cpu: time.Duration(stat.CPUTime() * float64(time.Second)),
	}, errors.Join(statusErr, statErr)
}

// startProfile profiles the hub and a member for a while. The function that it returns waits for that.
func (b *bench) startProfile(ctx context.Context, phase string, d time.Duration) func() error {
	var group errgroup.Group
	if b.profile == "" {
		return group.Wait
	}
	for role, s := range map[string]*server{"hub": b.hub, "member": b.members[0]} {
		save := func(kind, path string) error {
			data, err := s.Typed.RESTClient().Get().RequestURI("/debug/pprof/" + path).DoRaw(ctx)
			if err != nil {
				return fmt.Errorf("profile %s: %w", s.name, err)
			}
			return errors.Join(os.MkdirAll(b.profile, 0o750), os.WriteFile(filepath.Join(b.profile, phase+"-"+role+"-"+kind+".prof"), data, 0o600))
		}
		group.Go(func() error {
			return errors.Join(save("cpu", fmt.Sprintf("profile?seconds=%.0f", d.Seconds()+1)), save("heap", "heap"))
		})
	}
	return group.Wait
}

func (b *bench) metrics(ctx context.Context) ([]byte, error) {
	return b.hub.Typed.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
}
