// Command bench measures the whole path of a workload against real API servers. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

type options struct {
	workloads, members, samples    int
	shared, pods                   int
	disturb, rest, revisionHistory bool
	binary, profile                string
	hub                            string
	memberFiles                    map[string]string
}

func main() {
	o := options{memberFiles: map[string]string{}}
	flag.IntVar(&o.workloads, "workloads", 1000, "number of Deployments")
	flag.IntVar(&o.members, "members", 3, "number of members, each an API server of its own")
	flag.IntVar(&o.samples, "samples", 51, "number of tries behind each median")
	flag.BoolVar(&o.disturb, "disturb", false, "also measure a restart of the hub, and a member that goes silent")
	flag.BoolVar(&o.rest, "rest", false, "also measure the hub at rest, for two minutes")
	flag.BoolVar(&o.revisionHistory, "revision-history", false, "start the hub with --revision-history")
	flag.IntVar(&o.pods, "pods", 0, "also measure the hub's memory with this many unmanaged pods in a member")
	flag.IntVar(&o.shared, "shared-members", 0, "measure a fleet of this many members instead, which share one API server behind a proxy")
	flag.StringVar(&o.binary, "muster", "", "muster binary to run (default: build it)")
	flag.StringVar(&o.profile, "profile", "", "folder for CPU and heap profiles of the hub and a member")
	flag.StringVar(&o.hub, "hub-kubeconfig", "", "measure this hub instead of starting one")
	flag.Func("member-kubeconfig", "`NAME=FILE` of a member of that hub, which must run no Deployment controller; may be repeated", func(value string) error {
		name, file, ok := strings.Cut(value, "=")
		if o.memberFiles[name] = file; !ok {
			return errors.New("want NAME=FILE")
		}
		return nil
	})
	flag.Parse()
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var results table
	err := run(ctx, o, &results)
	stop()
	results.print()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, results *table) error {
	switch {
	case o.workloads < 1 || o.members < 1 || o.samples < 1:
		return errors.New("-workloads, -members and -samples must be at least 1")
	case (o.hub == "") != (len(o.memberFiles) == 0):
		return errors.New("give -hub-kubeconfig and -member-kubeconfig together")
	case o.hub != "" && (o.disturb || o.rest || o.pods > 0 || o.shared > 0 || o.revisionHistory):
		return errors.New("-disturb, -rest, -pods, -revision-history and -shared-members need a hub that the benchmark starts itself")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	b, err := setUp(ctx, o, results)
	if err != nil {
		return err
	}
	defer b.close()

	steps := []func(context.Context) error{b.measureIdle, b.measureBaselines, b.measureBurst, b.measureLatencies, b.measureApplications}
	if o.rest {
		steps = append(steps, b.measureRest)
	}
	if o.disturb {
		steps = append(steps, b.measureRestart, b.measureSilence, b.measureSilenceShown)
	}
	if o.pods > 0 {
		steps = append(steps, b.measureUnmanagedPods)
	}
	if o.shared > 0 {
		steps = []func(context.Context) error{b.measureIdle, b.measureLargeFleet}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

type table struct {
	mu   sync.Mutex
	rows [][2]string
}

func (t *table) add(what, format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, [2]string{what, fmt.Sprintf(format, args...)})
}

func (t *table) print() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, row := range t.rows {
		fmt.Fprintf(out, "%s\t%s\n", row[0], row[1])
	}
	out.Flush()
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
