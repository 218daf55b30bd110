package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/sandbox"
)

func (b *bench) measureRest(ctx context.Context) error {
	// The hub first gives back the memory of its work. The span is the period of the collections that Go forces.
	const settling, span = 15 * time.Second, 2 * time.Minute
	progress("Watching the hub at rest for %s", span)
	if err := sleep(ctx, settling); err != nil {
		return err
	}
	profiled := b.startProfile(ctx, "rest", span/4)
	before, err := b.usage()
	if err == nil {
		err = errors.Join(sleep(ctx, span), profiled())
	}
	if err != nil {
		return err
	}
	after, err := b.usage()
	b.results.add("At rest", "%.1f%% of a core, %.0f MiB", 100*float64(after.cpu-before.cpu)/float64(span), after.resident)
	return err
}

// applies counts the hub's writes to the members: the driver itself only updates statuses.
func (b *bench) applies(ctx context.Context) (total int, err error) {
	for _, member := range b.members {
		writes, err := b.fleet.Writes(ctx, member.name)
		if err != nil {
			return 0, err
		}
		total += writes["deployments"]
	}
	return total, nil
}

func (b *bench) measureRestart(ctx context.Context) error {
	progress("Killing the hub and starting it again")
	before, err := b.applies(ctx)
	if err == nil {
		err = b.fleet.Kill(sandbox.Hub)
	}
	started := time.Now()
	if err == nil {
		err = b.fleet.Start(ctx, sandbox.Hub)
	}
	if err != nil {
		return err
	}
	b.results.add("Restart until ready", "%.1f s", time.Since(started).Seconds())
	took, err := b.timeEdit(ctx, probe, "restart", b.members)
	if err != nil {
		return err
	}
	b.results.add("One edit right after that", "%.0f ms", milliseconds(took))

	if err := sleep(ctx, 10*time.Second+3*time.Since(started)); err != nil {
		return err
	}
	after, err := b.applies(ctx)
	if err != nil {
		return err
	}
	b.results.add("Writes to members since, that edit aside", "%d", after-before-len(b.members))
	used, err := b.usage()
	b.results.add("Peak memory since", "%.0f MiB", used.peak)
	return err
}

func (b *bench) measureSilence(ctx context.Context) error {
	others, silent := b.members[:len(b.members)-1], b.members[len(b.members)-1]
	progress("Freezing %s, and editing while its copies turn Unknown", silent.name)
	if err := b.fleet.Freeze(silent.name); err != nil {
		return err
	}
	frozenAt := time.Now()
	profiled := b.startProfile(ctx, "silence", 30*time.Second)
	var edits []time.Duration
	for b.hub.seen.ready.Load() > 0 {
		took, err := b.timeEdit(ctx, probe, "silence-"+strconv.Itoa(len(edits)), others)
		if err == nil {
			err = sleep(ctx, 500*time.Millisecond)
		}
		if edits = append(edits, took); err != nil {
			return err
		}
	}
	b.results.add("A member freezes, until no hub object reads ready", "%.1f s", time.Since(frozenAt).Seconds())
	b.results.add("One edit meanwhile", "median %.0f ms, slowest %.0f ms", milliseconds(median(edits)), milliseconds(slices.Max(edits)))
	if err := errors.Join(b.awaitUnknownBindings(ctx, frozenAt), profiled(), b.fleet.Thaw(silent.name)); err != nil {
		return err
	}
	return b.hub.seen.awaitReady(ctx, "the hub", b.workloads+1)
}

// awaitUnknownBindings goes by the hub's metric, which follows the bindings, and costs less to read.
func (b *bench) awaitUnknownBindings(ctx context.Context, frozenAt time.Time) error {
	for all := fmt.Appendf(nil, "\nmuster_workloads{state=\"Unknown\"} %d\n", b.workloads+1); ; {
		text, err := b.metrics(ctx)
		if bytes.Contains(text, all) {
			b.results.add("A member freezes, until every binding reads Unknown", "%.0f s", time.Since(frozenAt).Seconds())
			return nil
		}
		if err := errors.Join(err, sleep(ctx, 2*time.Second)); err != nil {
			return err
		}
	}
}

// measureSilenceShown runs `muster status` as soon as a member is not ready, and fails unless every workload then reads Unknown.
func (b *bench) measureSilenceShown(ctx context.Context) error {
	silent := b.members[len(b.members)-1]
	progress("Freezing %s again, and reading the status", silent.name)
	if err := b.fleet.Freeze(silent.name); err != nil {
		return err
	}
	frozenAt := time.Now()
	for !strings.Contains(b.output(ctx, "clusters"), "False") {
		if err := sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	if unknown := strings.Count(b.output(ctx, "status", "-n", b.namespace), " Unknown "); unknown != b.workloads+1 {
		return fmt.Errorf("muster status shows %d workloads as Unknown, not %d", unknown, b.workloads+1)
	}
	b.results.add("A member freezes, until muster status has printed all as Unknown", "%.1f s", time.Since(frozenAt).Seconds())
	return b.fleet.Thaw(silent.name)
}

func (b *bench) output(ctx context.Context, args ...string) string {
	out, _ := exec.CommandContext(ctx, b.binary, append(args, "--request-timeout=1m", "--kubeconfig", b.fleet.Kubeconfig())...).Output() //nolint:gosec // the run's own binary
	return string(out)
}

// measureUnmanagedPods keeps a workload unready, so that the hub looks for its pods among the others all the while.
func (b *bench) measureUnmanagedPods(ctx context.Context) error {
	member := b.members[0]
	b.setDriving(false, "")
	if _, err := b.timeEdit(ctx, probe, "pods", b.members); err != nil {
		return err
	}
	before, err := b.usage()
	if err != nil {
		return err
	}
	progress("Creating %d pods in %s", b.pods, member.name)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	if _, err := hubcache.Ensure(ctx, member.Typed.CoreV1().ServiceAccounts(b.namespace), account); err != nil {
		return err
	}
	err = inParallel(ctx, b.pods, func(ctx context.Context, i int) error {
		template := deployment(fmt.Sprintf("stranger-%d", i)).Spec.Template
		template.Name = template.Labels["app"]
		if i > 0 && i%10000 == 0 {
			progress("  %d", i)
		}
		pods := member.Typed.CoreV1().Pods(b.namespace)
		pod, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		// The hub's watch sees only pods that have started, and looks closer at those that have restarted.
		pod.Status.Phase = corev1.PodRunning
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Ready: true, RestartCount: int32(i % 2)}}
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	})
	if err == nil {
		err = sleep(ctx, 15*time.Second)
	}
	if err != nil {
		return err
	}
	after, err := b.usage()
	b.results.add(fmt.Sprintf("Memory before and after %d unmanaged pods", b.pods), "%.0f MiB, %.0f MiB", before.resident, after.resident)
	return err
}
