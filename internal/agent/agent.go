// Package agent runs in a member that the hub cannot dial. It dials the hub, and carries the hub's requests to the
// member's API server under a credential that stays here.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/hub/gateway"
)

const (
	requestTimeout = 15 * time.Second
	// retryPeriod, and up to as much again, passes between tries. It is well within the time that a new leader waits for agents.
	retryPeriod = 500 * time.Millisecond
)

// Options configure an agent.
type Options struct {
	// Name is that of the member's Cluster.
	Name string
	// Hubs are the URLs of the hub's replicas, or of a load balancer that passes TLS through.
	Hubs []string
	// Pin identifies the hub's CA.
	Pin string
	// Token enrols the agent, unless it has done so already.
	Token string
	// Member reaches the member's API server.
	Member *rest.Config
	// Secret is where, in the member, the agent keeps its key and certificate.
	Secret types.NamespacedName
}

func (o *Options) validate() error {
	if len(validation.IsDNS1123Label(o.Name)) > 0 {
		return fmt.Errorf("%q cannot name a member: use the name that `muster enroll` was given", o.Name)
	}
	if !regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString(o.Pin) {
		return errors.New("--ca-pin must be sha256: and 64 hexadecimal digits, as `muster enroll` prints it")
	}
	if !regexp.MustCompile(`^\w*$`).MatchString(o.Token) {
		return errors.New("--token must be letters and digits, as `muster enroll` prints it")
	}
	var err error
	o.Hubs, err = gateway.HubURLs(o.Hubs)
	return err
}

type agent struct {
	Options
	hub   hub
	store store
}

// Run keeps a tunnel to the hub's leader until ctx ends, or the hub refuses the agent.
func Run(ctx context.Context, o Options) error {
	if err := o.validate(); err != nil {
		return err
	}
	proxy, err := newProxy(o.Member)
	if err != nil {
		return fmt.Errorf("the member's kubeconfig: %w", err)
	}
	config := rest.CopyConfig(o.Member)
	config.Timeout = requestTimeout
	member, err := kubernetes.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("the member's kubeconfig: %w", err)
	}
	system, err := member.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("learn which cluster is at %s: %w", config.Host, err)
	}

	a := &agent{Options: o, hub: hub{urls: o.Hubs, pin: o.Pin, name: o.Name, memberID: string(system.UID)}}
	a.store.client, a.store.name = member.CoreV1(), o.Secret
	if err := a.enroll(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.keepRenewing(ctx) })
	group.Go(func() error { return a.stayConnected(ctx, proxy) })
	return group.Wait()
}

func (a *agent) stayConnected(ctx context.Context, proxy http.Handler) error {
	for {
		var session *yamux.Session
		err := retry(ctx, "cannot connect to the hub", isRefusal, func() (err error) {
			session, err = a.hub.connect(ctx, a.store.current().pair)
			return err
		})
		if err != nil {
			return err
		}
		slog.Info("connected to the hub", "cluster", a.Name)
		server := &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute, ErrorLog: debugLog()}
		stop := context.AfterFunc(ctx, func() { _ = session.Close() })
		err = server.Serve(session)
		stop()
		_ = server.Close()
		if err := pause(ctx, wait.Jitter(retryPeriod/5, 1)); err != nil {
			return err
		}
		slog.Warn("lost the connection to the hub", "error", err)
	}
}

// retry tries until it succeeds, meets a final error or ctx ends. It logs a failure at once, and then now and again.
func retry(ctx context.Context, failure string, final func(error) bool, try func() error) error {
	const reminder = 30 * time.Second
	var logged time.Time
	for {
		err := try()
		if err == nil || final(err) {
			return err
		}
		if time.Since(logged) > reminder && ctx.Err() == nil {
			logged = time.Now()
			slog.Warn(failure+"; trying again", "error", err)
		}
		if err := pause(ctx, wait.Jitter(retryPeriod, 1)); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}
