package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/engine"
	"muster.dev/muster/internal/engine/hubcache"
)

func newControllerCommand() *cobra.Command {
	var (
		host   func() (*rest.Config, error)
		tuning engineFlags
		listen string
	)
	cmd := &cobra.Command{
		Use:   "controller --apis kubefed[,karmada]",
		Short: "Run the engine against an API server that exists",
		Long: `Run the engine against an API server that exists, such as KubeFed's host cluster.

It upgrades the CRDs in place and keeps every stored object. Several may run:
one holds the lease and works. In a pod it needs no --kubeconfig.`,
		Example: "  muster controller --kubeconfig host.kubeconfig --apis kubefed --listen :8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(tuning.apis) == 0 || slices.ContainsFunc(tuning.apis, func(api string) bool { return !slices.Contains(allAPIs, api) }) {
				return fmt.Errorf("--apis is %q, and must name one or both of %s", strings.Join(tuning.apis, ","), strings.Join(allAPIs, " and "))
			}
			options, err := tuning.options()
			if err != nil {
				return err
			}
			config, err := host()
			if err != nil {
				return err
			}
			if err := checkHost(cmd.Context(), config, slices.Contains(tuning.apis, kubeFedAPI)); err != nil {
				return cli.UnlessInterrupted(cmd.Context(), err)
			}
			return cli.UnlessInterrupted(cmd.Context(), control(cmd.Context(), config, options, listen))
		},
	}
	host = cli.AddKubeconfigFlags(cmd, "the API server")
	cmd.Flags().StringSliceVar(&tuning.apis, "apis", nil, "the APIs to install and act on: kubefed, karmada or both")
	cmd.Flags().StringVar(&listen, "listen", "", "`HOST:PORT` to serve /livez, /readyz and /metrics on, in plain HTTP (default none)")
	tuning.addTo(cmd.Flags())
	return cmd
}

// checkHost fails early where the server does not answer, or KubeFed still runs and would undo each of muster's writes.
func checkHost(ctx context.Context, config *rest.Config, asKubeFed bool) error {
	const kubeFedManager = "kubefed-controller-manager"
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	clients, err := hubcache.Dial(config)
	if err != nil {
		return err
	}
	if _, err := clients.Typed.ServerVersionWithContext(ctx); err != nil {
		return fmt.Errorf("reach the API server: %w", err)
	}
	manager, err := clients.Typed.AppsV1().Deployments(kubefed.SystemNamespace).Get(ctx, kubeFedManager, metav1.GetOptions{})
	if asKubeFed && err == nil && ptr.Deref(manager.Spec.Replicas, 1) > 0 {
		return fmt.Errorf("KubeFed still runs here; stop it with `kubectl -n %s scale deployment %s --replicas 0`", kubefed.SystemNamespace, kubeFedManager)
	}
	return nil
}

func control(ctx context.Context, config *rest.Config, options engine.Options, listen string) error {
	var ready atomic.Bool
	if listen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		probes := &http.Server{Handler: probeHandler(&ready), ReadHeaderTimeout: 10 * time.Second}
		defer probes.Close()
		go func() {
			if err := probes.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				slog.Error("stopped serving the probes", "error", err)
			}
		}()
		slog.Info("serving probes and metrics", "address", listener.Addr().String())
	}
	return engine.Run(ctx, config, options, func() {
		ready.Store(true)
		slog.Info("controller is ready", "server", config.Host)
	})
}

func probeHandler(ready *atomic.Bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", legacyregistry.Handler())
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
