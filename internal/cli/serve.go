package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster.dev/muster/internal/engine"
	"muster.dev/muster/internal/server"
)

func newServeCommand() *cobra.Command {
	var (
		options server.Options
		tuning  engineFlags
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a hub",
		Long: `Run a hub: a Kubernetes API server, its store and muster's engine, in one process.

Once the hub is ready, it writes admin.kubeconfig in its data folder.`,
		Example: "  muster serve --data-dir /var/lib/muster --listen 0.0.0.0:6443 --tls-san hub.example.com",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.DataDir, err = dirOrDefault(options.DataDir, "hub", "--data-dir"); err != nil {
				return err
			}
			options.Admit = admitFunc()
			return unlessInterrupted(cmd.Context(), serve(cmd.Context(), options, &tuning))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.DataDir, "data-dir", "", "folder for the hub's store and keys (default ~/.muster/hub)")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:6443", "HOST:PORT to serve on")
	flags.StringSliceVar(&options.SANs, "tls-san", nil, "further name or address by which clients know the hub")
	flags.StringArrayVar(&options.APIServerArgs, "apiserver-arg", nil, "kube-apiserver flag, as --name=value; may be repeated")
	tuning.addTo(flags)
	return cmd
}

func serve(ctx context.Context, options server.Options, tuning *engineFlags) error {
	engineOptions, err := tuning.options()
	if err != nil {
		return err
	}
	engineOptions.Alone = true
	hub, err := server.Start(ctx, options)
	if err != nil {
		return err
	}
	return hub.Run(ctx, "hub", func(ctx context.Context, ready func()) error {
		return engine.Run(ctx, hub.Config(), engineOptions, ready)
	})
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

// unlessInterrupted drops the error that a signal causes in a command for which a signal is the normal end.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}
