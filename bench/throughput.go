package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
)

// probe is a workload outside the count, which is edited while the others arrive.
const probe = "probe"

func (b *bench) measureIdle(ctx context.Context) error {
	if b.fleet == nil {
		return nil
	}
	progress("Letting the hub idle")
	if err := sleep(ctx, 10*time.Second); err != nil {
		return err
	}
	used, err := b.usage()
	b.idle = used.resident
	b.results.add("Idle memory", "%.0f MiB", b.idle)
	return err
}

func (b *bench) measureBaselines(ctx context.Context) error {
	progress("Creating %d Deployments straight in each member", b.workloads)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	observers := make([]*observer, len(b.members))
	for i, member := range b.members {
		err := member.createNamespace(ctx, b.directNamespace())
		if err == nil {
			observers[i], err = member.observe(ctx, b.directNamespace(), true)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.name, err)
		}
	}

	started := time.Now()
	var group errgroup.Group
	for i, member := range b.members {
		group.Go(func() error {
			if err := member.create(ctx, b.directNamespace(), b.workloads); err != nil {
				return fmt.Errorf("%s: %w", member.name, err)
			}
			return observers[i].awaitReady(ctx, member.name, b.workloads)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	b.direct = time.Since(started)
	b.results.add("Baseline: direct", "%.2f s", b.direct.Seconds())

	observers[0].idle.Store(true)
	took, err := b.sample(ctx, func(name, value string) (time.Duration, error) {
		started := time.Now()
		err := b.members[0].edit(ctx, b.directNamespace(), name, value)
		return time.Since(started), err
	})
	if err != nil {
		return err
	}
	b.oneWrite = took
	b.results.add("Baseline: one write", "%.1f ms", milliseconds(took))
	return nil
}

// prepare makes the policy, and one workload that shows that the whole path works.
func (b *bench) prepare(ctx context.Context, clusters []string, copiesIn string) (err error) {
	if err := b.hub.createNamespace(ctx, b.namespace); err != nil {
		return err
	}
	everywhere := policy.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policy.GroupVersion.String(), Kind: "PropagationPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: "everywhere"},
		Spec: policy.PropagationSpec{
			ResourceSelectors: []policy.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}},
		},
	}
	if clusters != nil {
		everywhere.Spec.Placement.ClusterAffinity = &policy.ClusterAffinity{ClusterNames: clusters}
	}
	if _, err := b.hub.JSON.Resource(policy.PropagationPolicies, b.namespace).Create(ctx, everywhere); err != nil {
		return fmt.Errorf("create the policy: %w", err)
	}
	for _, member := range b.members {
		if member.seen, err = member.observe(ctx, copiesIn, true); err != nil {
			return err
		}
	}
	if b.hub.seen, err = b.hub.observe(ctx, b.namespace, false); err != nil {
		return err
	}
	if _, err := b.hub.Typed.AppsV1().Deployments(b.namespace).Create(ctx, deployment(probe), metav1.CreateOptions{}); err != nil {
		return err
	}
	return b.hub.seen.awaitReady(ctx, "a first workload", 1)
}

func (b *bench) measureBurst(ctx context.Context) error {
	var clusters []string
	for _, member := range b.members {
		clusters = append(clusters, member.name)
	}
	if err := b.prepare(ctx, clusters, b.namespace); err != nil {
		return err
	}
	progress("Creating %d Deployments on the hub", b.workloads)
	before, err := b.storeRevision(ctx)
	if err != nil {
		return err
	}
	profiled := b.startProfile(ctx, "burst", min(2*b.direct, 40*time.Second))

	started := time.Now()
	var edits []time.Duration
	var group errgroup.Group
	group.Go(func() error { return b.hub.create(ctx, b.namespace, b.workloads) })
	group.Go(func() error {
		for fifth := 1; fifth < 5; fifth++ {
			if err := b.members[0].seen.awaitReady(ctx, b.members[0].name, b.workloads*fifth/5); err != nil {
				return err
			}
			took, err := b.timeEdit(ctx, probe, "burst-"+strconv.Itoa(fifth), b.members)
			if edits = append(edits, took); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	// A hub that sums the replicas would read ready with one member's, so the members are waited for too.
	for _, s := range append(slices.Clone(b.members), b.hub) {
		if err := s.seen.awaitReady(ctx, s.name, b.workloads+1); err != nil {
			return err
		}
	}
	took := time.Since(started)
	b.results.add("First create until the hub shows all ready", "%.2f s, %.2f× direct", took.Seconds(), float64(took)/float64(b.direct))
	b.results.add("One edit in the middle of that, slowest of 4", "%.0f ms", milliseconds(slices.Max(edits)))
	if err := profiled(); err != nil {
		return err
	}
	return b.addCosts(ctx, before)
}

// addCosts reports what the workloads cost the hub, once its last writes have had the time to land.
func (b *bench) addCosts(ctx context.Context, before int64) error {
	if err := sleep(ctx, 3*time.Second); err != nil {
		return err
	}
	after, err := b.storeRevision(ctx)
	if err != nil {
		return err
	}
	b.results.add("Writes to the hub's store per workload", "%.2f", float64(after-before)/float64(b.workloads))
	if b.fleet == nil {
		return nil
	}
	used, err := b.usage()
	b.results.add("Peak memory", "%.0f MiB", used.peak)
	return err
}

// storeRevision counts every write to the hub's store, leases included: each raises the resource version by one.
func (b *bench) storeRevision(ctx context.Context) (int64, error) {
	list, err := b.hub.Typed.AppsV1().Deployments(b.namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(list.ResourceVersion, 10, 64)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
