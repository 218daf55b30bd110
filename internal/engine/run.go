package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/metrics"
)

// A leader that cannot renew stops well before another may start.
const (
	leaseDuration = 12 * time.Second
	// contestedLease is shorter, so that the next leader is delivering within 20 s of a crash.
	contestedLease = 10 * time.Second
	renewDeadline  = 8 * time.Second
	renewPeriod    = 2 * time.Second
)

// Run installs muster's APIs on the hub and runs the engine whenever this process holds the lease, until ctx ends.
// It calls ready once: when the engine has read the hub, or another process is found to lead.
func Run(ctx context.Context, config *rest.Config, options Options, ready func()) error {
	clients, err := hubcache.Dial(config)
	if err != nil {
		return err
	}
	definitions, err := definitionsOf(options)
	if err != nil {
		return err
	}
	installed := make(chan error, 1)
	go func() { installed <- clients.Install(ctx, definitions...) }()
	options.Identity, err = clients.Establish(ctx, options.Identity)
	for _, d := range options.Dialects() {
		if seeder, seeds := d.(dialect.Seeder); seeds && err == nil {
			err = seeder.Seed(ctx, clients)
		}
	}
	if err := errors.Join(err, <-installed); err != nil {
		return err
	}

	if options.Previewer != nil {
		options.Previewer.connect(ctx, clients, options)
	}
	ready = sync.OnceFunc(ready)
	for ctx.Err() == nil {
		if err := campaign(ctx, clients, options, ready); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func definitionsOf(options Options) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	all, err := hubcache.Generated(work.GroupVersion.Group, muster.GroupVersion.Group)
	for _, d := range options.Dialects() {
		own, ownErr := d.Definitions()
		all, err = append(all, own...), errors.Join(err, ownErr)
	}
	return all, err
}

// campaign waits for the lease, and leads until it is lost. The lease is given up only after the engine has stopped writing.
func campaign(ctx context.Context, clients hubcache.Clients, options Options, ready func()) error {
	// The one engine of an embedded store always has the same name, and so finds the lease its own after a crash.
	candidate, duration, period := "embedded", leaseDuration, renewPeriod
	if !options.Alone {
		host, _ := os.Hostname() // the random part is what makes it unique
		// A follower looks every period and up to 1.2 more, and may be that late both to see the last renewal and to see it lapse.
		candidate, duration, period = host+"_"+rand.Text()[:8], contestedLease, renewPeriod/2
	}
	electing, stopElecting := context.WithCancel(ctx)
	defer stopElecting()
	terms, lease := make(chan context.Context, 1), newReportingLease(clients)
	var lock resourcelock.Interface = &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: muster.SystemNamespace, Name: muster.EngineLease},
		Client:     lease,
		LockConfig: resourcelock.ResourceLockConfig{Identity: candidate},
	}
	if !options.Alone {
		lock = fence(lock, stopElecting)
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: duration, RenewDeadline: renewDeadline, RetryPeriod: period,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { terms <- term },
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				if leader != candidate && leader != "" {
					ready()
				}
			},
		},
	})
	if err != nil {
		return err
	}

	elected := make(chan struct{})
	go func() { defer close(elected); elector.Run(electing) }()
	select {
	case <-ctx.Done():
		return nil
	case term := <-terms:
		metrics.Leader.Set(1)
		defer metrics.Leader.Set(0)
		err = lead(term, clients, options, lease, ready)
		lost := term.Err() != nil
		stopElecting()
		<-elected
		resign(ctx, clients, candidate)
		if lost {
			if ctx.Err() == nil {
				slog.Warn("lost the engine's lease, and stopped writing")
			}
			return nil
		}
		return fmt.Errorf("start the engine: %w", err)
	}
}

// resign lets the next leader start at once. If it fails, the lease lapses by itself.
func resign(ctx context.Context, clients hubcache.Clients, candidate string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewPeriod)
	defer cancel()
	leases := clients.Typed.CoordinationV1().Leases(muster.SystemNamespace)
	lease, err := leases.Get(ctx, muster.EngineLease, metav1.GetOptions{})
	if err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == candidate {
		lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		slog.Debug("cannot give up the engine's lease", "error", err)
	}
}
