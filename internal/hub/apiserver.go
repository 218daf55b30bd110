package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/filters"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/compatibility"
	aggregator "k8s.io/kube-aggregator/pkg/apiserver"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"

	"muster.dev/muster/internal/hub/backup"
	"muster.dev/muster/internal/version"
)

const (
	// readyCheck is the part of /readyz that waits for the work that Server.Run runs.
	readyCheck = "muster"
	rolesCheck = "poststarthook/" + rbacrest.PostStartHookName
	// slowStart is how often a start that takes long says so.
	slowStart = time.Minute
)

// apiServer is kube-apiserver, assembled but not yet running.
type apiServer struct {
	run      func(context.Context) error
	handler  http.Handler
	loopback *rest.Config
	tokens   tokens
	ready    atomic.Bool
}

func (s *Server) newAPIServer(ctx context.Context, opts Options, listener net.Listener) (*apiServer, error) {
	flags, err := s.apiServerOptions(ctx, opts, listener)
	if err != nil {
		return nil, fmt.Errorf("API server flags: %w", err)
	}
	config, err := app.NewConfig(flags)
	if err != nil {
		return nil, fmt.Errorf("configuring the API server: %w", err)
	}

	core := config.KubeAPIs.ControlPlane.Generic
	a := &apiServer{loopback: rest.CopyConfig(core.LoopbackClientConfig), tokens: newTokens(EngineUser, HousekeepingUser)}
	core.LoopbackClientConfig.WarningHandler = rest.NoWarnings{}
	for _, generic := range []*genericserver.Config{core, &config.ApiExtensions.GenericConfig.Config, &config.Aggregator.GenericConfig.Config} {
		generic.EffectiveVersion = releaseVersion{generic.EffectiveVersion}
		a.tokens.addTo(&generic.Authentication)
		if opts.Role == Hub {
			s.store.admitUnlessFull(opts.StoreLimits).addTo(generic)
			AdmitFunc(s.store.admitDefinition).addTo(generic)
			generic.AdmissionControl = admission.NewChainHandler(generic.AdmissionControl, dropBindingManagedFields{admission.NewHandler(admission.Create)})
		}
		opts.Admit.addTo(generic)
	}
	addRoute(&config.Aggregator.GenericConfig.Config, opts.Route)
	opts.Middleware.addTo(&config.Aggregator.GenericConfig.Config, s.CACert())
	config.Aggregator.GenericConfig.AddReadyzChecks(healthz.NamedCheck(readyCheck, func(*http.Request) error {
		if !a.ready.Load() {
			return errors.New("starting")
		}
		return nil
	}))
	if opts.Role == Hub {
		disableClusterControllers(config)
		allowLongBackups(&config.Aggregator.GenericConfig.Config)
		boundAliases(&config.Aggregator.GenericConfig.Config)
		allowSteering(&config.Aggregator.GenericConfig.Config)
		serveListFields(&config.Aggregator.GenericConfig.Config, &config.ApiExtensions.ExtraConfig.CRDRESTOptionsGetter)
	}

	completed, err := config.Complete()
	if err != nil {
		return nil, err
	}
	assemble := app.CreateServerChain
	if opts.Role == Hub {
		assemble = s.assembleHub
	}
	chain, err := assemble(completed)
	if err != nil {
		return nil, fmt.Errorf("assembling the API server: %w", err)
	}
	if err := wrapPostStartHooks(chain.GenericAPIServer, withoutDeadline); err != nil {
		return nil, err
	}
	prepared, err := chain.PrepareRun()
	if err != nil {
		return nil, err
	}
	a.run, a.handler = prepared.Run, chain.GenericAPIServer.Handler
	return a, nil
}

// assembleHub chains the three servers that make up kube-apiserver. Upstream's function for that keeps the first out of reach.
func (s *Server) assembleHub(config app.CompletedConfig) (*aggregator.APIAggregator, error) {
	allowAnyClusterIP(config)
	core := config.KubeAPIs.ControlPlane.Generic
	last := genericserver.NewEmptyDelegateWithCustomHandler(notfoundhandler.New(core.Serializer, filters.NoMuxAndDiscoveryIncompleteKey))
	custom, err := config.ApiExtensions.New(last)
	if err != nil {
		return nil, err
	}
	definitions := custom.Informers.Apiextensions().V1().CustomResourceDefinitions()
	if err := definitions.Informer().SetTransform(withoutConversion); err != nil {
		return nil, err
	}
	builtIn, err := config.KubeAPIs.New(custom.GenericAPIServer)
	if err != nil {
		return nil, err
	}
	chain, err := controlplane.CreateAggregatorServer(config.Aggregator, builtIn.ControlPlane.GenericAPIServer, definitions, true, groupPriorities)
	if err != nil {
		return nil, err
	}
	chain.GenericAPIServer.Handler.NonGoRestfulMux.UnlistedHandle(backup.Path, s.backupHandler(core.Authorization.Authorizer))
	return chain, nil
}

func (s *Server) apiServerOptions(ctx context.Context, opts Options, listener net.Listener) (options.CompletedOptions, error) {
	o := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, set := range o.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	args := s.commonArgs()
	if opts.Role == Hub {
		args = slices.Concat(args, storeOnlyArgs(), s.tuningArgs())
		o.Admission.GenericAdmission.DefaultOffPlugins = disabledAdmissionPlugins()
	} else {
		args = append(args, "--service-cluster-ip-range=10.96.0.0/16")
	}
	if err := flags.Parse(append(args, opts.APIServerArgs...)); err != nil {
		return options.CompletedOptions{}, err
	}
	if flags.NArg() > 0 {
		return options.CompletedOptions{}, fmt.Errorf("%q is not of the form --name=value", flags.Arg(0))
	}
	o.SecureServing.Listener = listener
	o.SecureServing.BindPort = listener.Addr().(*net.TCPAddr).Port
	for _, name := range []string{"etcd-servers", "etcd-servers-overrides", "etcd-prefix"} {
		if flags.Changed(name) {
			return options.CompletedOptions{}, fmt.Errorf("--%s would hide objects from backups; give muster's own --etcd-servers or --etcd-prefix", name)
		}
	}
	s.store.connect(&o.Etcd.StorageConfig)
	// A sandbox's members keep the path that real clusters have.
	if opts.Role == Hub && s.store.embedded != nil {
		s.store.embedded.bypassGRPC()
	}

	if err := o.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return options.CompletedOptions{}, err
	}
	completed, err := o.Complete(ctx)
	if err != nil {
		return completed, err
	}
	return completed, errors.Join(completed.Validate()...)
}

func (s *Server) commonArgs() []string {
	keys := s.keys
	return []string{
		"--tls-cert-file=" + s.dir.servingCert(),
		"--tls-private-key-file=" + s.dir.servingKey(),
		"--client-ca-file=" + keys.path(caCertFile),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + keys.path(tokenKeyFile),
		"--service-account-signing-key-file=" + keys.path(tokenKeyFile),
		"--encryption-provider-config=" + keys.path(encryptionFile),
		"--authorization-mode=RBAC",
		"--anonymous-auth=false",
		"--allow-privileged",
		// There is no pod network: nothing is advertised to it, and a call to a Service fails at once for want of endpoints.
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--enable-aggregator-routing",
		// These write a lease for each replica, and route between replicas of different releases.
		"--feature-gates=APIServerIdentity=false,UnknownVersionInteroperabilityProxy=false",
		// Open watches and idle connections would otherwise hold a stop up for a minute.
		"--shutdown-watch-termination-grace-period=1s",
		"--shutdown-send-retry-after",
	}
}

// configFor reaches the server as one of the users in a.tokens.
func (a *apiServer) configFor(user string) *rest.Config {
	return &rest.Config{
		Host:               a.loopback.Host,
		Transport:          inProcess{a.handler},
		BearerToken:        a.tokens[user],
		QPS:                -1,
		DisableCompression: true,
		WarningHandler:     rest.NoWarnings{},
	}
}

// awaitReadyz waits until /readyz passes, but for the excluded checks.
func (s *Server) awaitReadyz(ctx context.Context, excluded ...string) error {
	slow := time.NewTicker(slowStart)
	defer slow.Stop()
	client, err := discovery.NewDiscoveryClientForConfig(s.Config())
	if err != nil {
		return err
	}
	request := client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
	for _, check := range excluded {
		request.Param("exclude", check)
	}
	for {
		err := request.Do(ctx).Error()
		if err == nil {
			return nil
		}
		select {
		case err := <-s.failed:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-slow.C:
			slog.Warn("the API server is still starting; it may lack CPU, and -v=1 shows its log")
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// releaseVersion reports the release of Kubernetes, which upstream's own builds set with linker flags.
type releaseVersion struct{ compatibility.EffectiveVersion }

func (v releaseVersion) Info() *apiversion.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = version.Get().Kubernetes, ""
	return info
}
