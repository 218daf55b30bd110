package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	identity, err := setUp(ctx, clients, options)
	for ; isOverload(err) && ctx.Err() == nil; identity, err = setUp(ctx, clients, options) {
		slog.Warn("the API server is too busy to set the hub up; trying again", "error", err)
		time.Sleep(renewPeriod)
	}
	if options.Identity = identity; err != nil {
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

// setUp makes the hub's own objects, and returns its identity.
func setUp(ctx context.Context, clients hubcache.Clients, options Options) (identity string, err error) {
	definitions, err := definitionsOf(options)
	if err != nil {
		return "", err
	}
	installed := make(chan error, 1)
	go func() { installed <- clients.Install(ctx, definitions...) }()
	identity, err = clients.Establish(ctx, options.Identity)
	for _, d := range options.Dialects() {
		if seeder, seeds := d.(dialect.Seeder); seeds && err == nil {
			err = seeder.Seed(ctx, clients)
		}
	}
	return identity, errors.Join(err, <-installed)
}

// isOverload reports whether a server has failed for want of time. The store's own timeouts come as internal errors.
func isOverload(err error) bool {
	var status apierrors.APIStatus
	return errors.Is(err, context.DeadlineExceeded) ||
		errors.As(err, &status) && (status.Status().Code >= http.StatusInternalServerError || status.Status().Code == http.StatusTooManyRequests)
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
	terms, lease := make(chan context.Context, 1), newReportingLease(clients, options.Previewer)
	var lock resourcelock.Interface = &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: muster.SystemNamespace, Name: muster.EngineLease},
		Client:     lease,
		LockConfig: resourcelock.ResourceLockConfig{Identity: candidate},
	}
	if !options.Alone {
		lock = fence(lock, stopElecting)
	}
	var led atomic.Bool
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: duration, RenewDeadline: renewDeadline, RetryPeriod: period,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) {
				// A lone engine that misses a renewal has lost nothing, unless another turns out to have taken the lease.
				if options.Alone {
					term = electing
				}
				if !led.Swap(true) {
					terms <- term
				}
			},
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				if leader != candidate && leader != "" {
					if ready(); led.Load() {
						stopElecting()
					}
				}
			},
		},
	})
	if err != nil {
		return err
	}

	elected := make(chan struct{})
	go func() {
		defer close(elected)
		for elector.Run(electing); options.Alone && electing.Err() == nil; elector.Run(electing) {
			slog.Warn("missed a renewal of the engine's lease; the hub may lack CPU")
		}
	}()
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
