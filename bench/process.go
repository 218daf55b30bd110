package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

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

// startProfile profiles the hub for about as long as the burst should take. The function that it returns waits for that.
func (b *bench) startProfile(ctx context.Context) func() error {
	if b.profile == "" {
		return func() error { return nil }
	}
	save := func(kind string, seconds int) error {
		request := b.hub.Typed.RESTClient().Get().AbsPath("/debug/pprof", kind)
		if seconds > 0 {
			request = request.Param("seconds", strconv.Itoa(seconds))
		}
		data, err := request.DoRaw(ctx)
		if err != nil {
			return fmt.Errorf("profile the hub: %w", err)
		}
		return errors.Join(os.MkdirAll(b.profile, 0o750), os.WriteFile(filepath.Join(b.profile, kind+".prof"), data, 0o600))
	}
	done := make(chan error, 1)
	go func() { done <- save("profile", int(1.5*b.direct.Seconds())+1) }()
	return func() error { return errors.Join(<-done, save("heap", 0)) }
}
