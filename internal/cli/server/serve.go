package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/cli/server/heap"
	"muster.dev/muster/internal/engine"
	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/hub/admission"
	"muster.dev/muster/internal/hub/gateway"
)

const shortestCertLifetime = 10 * time.Second

func newServeCommand() *cobra.Command {
	var (
		options = hub.Options{StoreLimits: hub.StoreLimits{Quota: 8 << 30, Reserve: 256 << 20}}
		tuning  engineFlags
		proxy   proxyFlags
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a hub",
		Long: `Run a hub: a Kubernetes API server, its store and muster's engine, in one process.

Once the hub is ready, it writes admin.kubeconfig in its data folder.

With --etcd-servers several replicas serve one hub, and one of them leads the engine.`,
		Example: "  muster serve --data-dir /var/lib/muster --listen 0.0.0.0:6443 --tls-san hub.example.com",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.DataDir, err = dirOrDefault(options.DataDir, "hub", "--data-dir"); err != nil {
				return err
			}
			if options.CertLifetime < shortestCertLifetime {
				return fmt.Errorf("--cert-lifetime is %s, and must be at least %s", options.CertLifetime, shortestCertLifetime)
			}
			return cli.UnlessInterrupted(cmd.Context(), serve(cmd.Context(), options, &tuning, &proxy))
		},
	}
	flags := cmd.Flags()
	addStorageFlags(flags, &options.DataDir, &options.Storage)
	flags.Var((*byteSize)(&options.StoreLimits.Quota), "store-quota", "size of the embedded store past which users' writes are refused")
	flags.Var((*byteSize)(&options.StoreLimits.Reserve), "disk-reserve", "free space on the embedded store's disk below which users' writes are refused")
	flags.DurationVar(&options.CertLifetime, "cert-lifetime", hub.DefaultCertLifetime, "life of the serving certificate, the admin's and agents', which are renewed after a third of it")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:6443", "HOST:PORT to serve on")
	flags.StringSliceVar(&options.SANs, "tls-san", nil, "further name or address by which clients know the hub")
	flags.StringArrayVar(&options.APIServerArgs, "apiserver-arg", nil, "kube-apiserver flag, as --name=value; may be repeated")
	flags.BoolVar(&tuning.revisionHistory, "revision-history", false, "keep the ReplicaSets and ControllerRevisions that Helm 3's --wait and kubectl rollout undo read")
	flags.Int64Var(&tuning.limits.Workloads, "max-workloads", 20_000, "number of workloads at which new ones are refused; 0 is no limit")
	flags.Int64Var(&tuning.limits.Copies, "max-copies", 100_000, "number of copies in all members at which new workloads are refused; 0 is no limit")
	tuning.addTo(flags)
	proxy.addTo(flags)
	return cmd
}

func serve(ctx context.Context, options hub.Options, tuning *engineFlags, proxy *proxyFlags) error {
	engineOptions, err := tuning.options()
	if err != nil {
		return err
	}
	if options.Route, err = proxy.route(); err != nil {
		return err
	}
	proxy.proxy.ExecPlugins = engineOptions.ExecPlugins
	engineOptions.Alone = !options.Storage.External()
	var reader admission.Reader
	engineOptions.Previewer = &engine.Previewer{}
	options.Admit = admitFunc(&reader, engineOptions.Previewer)
	go heap.Pace(ctx)
	agents := &gateway.Gateway{CertLifetime: options.CertLifetime}
	options.Middleware, engineOptions.Agents = agents.Middleware, agents.Open
	server, err := hub.Start(ctx, options)
	if err != nil {
		return err
	}
	if err := errors.Join(reader.Connect(server.Config()), proxy.connect(server, options, agents)); err != nil {
		server.Stop()
		return err
	}
	return server.Run(ctx, "hub", func(ctx context.Context, ready func()) error {
		return engine.Run(ctx, server.Config(), engineOptions, ready)
	})
}

// addStorageFlags adds the flags that say where a hub's objects and keys are.
func addStorageFlags(flags *pflag.FlagSet, dataDir *string, storage *hub.Storage) {
	flags.StringVar(dataDir, "data-dir", "", "folder for the hub's store and keys (default ~/.muster/hub)")
	flags.StringVar(&storage.PKIDir, "pki-dir", "", "folder for the keys, which replicas must share (default pki in the data folder)")
	flags.StringSliceVar(&storage.Servers, "etcd-servers", nil, "`URLS` of an etcd to use in place of the embedded one, with commas")
	flags.StringVar(&storage.CAFile, "etcd-cafile", "", "`FILE` of the CA that signed etcd's certificate")
	flags.StringVar(&storage.CertFile, "etcd-certfile", "", "`FILE` of the client certificate for etcd")
	flags.StringVar(&storage.KeyFile, "etcd-keyfile", "", "`FILE` of that certificate's key")
	flags.StringVar(&storage.Prefix, "etcd-prefix", hub.DefaultPrefix, "start of every key in etcd")
}

// byteSize is a flag that takes a Kubernetes quantity.
type byteSize int64

func (*byteSize) Type() string { return "SIZE" }
func (s *byteSize) String() string {
	return resource.NewQuantity(int64(*s), resource.BinarySI).String()
}

func (s *byteSize) Set(text string) error {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.CmpInt64(1<<20) < 0 || size.CmpInt64(1<<60) > 0 {
		return errors.New("want a size of at least 1Mi, such as 512Mi or 8Gi")
	}
	*s = byteSize(size.Value())
	return nil
}

// dirOrDefault returns dir or, if that is empty, the named folder in ~/.muster.
func dirOrDefault(dir, name, flag string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; choose a folder with %s", err, flag)
	}
	return filepath.Join(home, ".muster", name), nil
}
