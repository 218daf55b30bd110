package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/kube/token"
)

func newJoinCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub, member kubeconfigFlags
	var noWait bool
	var authority string
	var lifetime time.Duration
	options := join.Options{Progress: ProgressTo(streams.ErrOut)}
	cmd := &cobra.Command{
		Use:   "join NAME --cluster-kubeconfig FILE",
		Short: "Add a cluster to the fleet",
		Long: `Add a cluster to the fleet.

Join makes a service account in the cluster and gives the hub a short-lived
token for it, which the hub renews. Your own credential is used once and never
stored. Joining again replaces a token that has expired or been revoked: labels,
place, namespaces and the token's lifetime stay as they are if you leave them out.`,
		Example: `  muster join west --cluster-kubeconfig west.kubeconfig
  muster join east --cluster-context east --labels env=prod --region us-east-1
  muster join edge --cluster-kubeconfig edge.kubeconfig --namespaces shop,billing`,
		Args:              oneMemberName,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if !member.given() {
				return errors.New("say which cluster joins, with --cluster-kubeconfig or --cluster-context")
			}
			if options.Wait <= 0 {
				return errors.New("--timeout must be positive; --no-wait skips the wait")
			}
			if noWait {
				options.Wait = 0
			}
			if cmd.Flags().Changed("token-lifetime") {
				options.TokenLifetime = &lifetime
			}
			if authority != "" {
				if options.CABundle, err = readCertificates(authority, streams); err != nil {
					return err
				}
			}
			options.Name = args[0]
			if options.Hub, options.Member, err = hubAndMember(hub, member); err != nil {
				return err
			}
			joined, err := join.Join(cmd.Context(), options)
			if err != nil {
				return err
			}
			outcome := "is ready, running Kubernetes " + text.Plain(joined.Version)
			if noWait {
				outcome = "is registered; `muster clusters` shows when it is ready"
			}
			_, err = fmt.Fprintln(streams.Out, options.Name, outcome)
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	member.add(cmd, "cluster-", "the cluster that joins")
	flags := cmd.Flags()
	flags.StringVar(&options.Endpoint, "endpoint", "", "`URL` at which the hub reaches the cluster, if not the one in its kubeconfig")
	flags.StringToStringVar(&options.Labels, "labels", nil, "labels for policies to select the cluster by, as `KEY=VALUE,...`")
	flags.StringVar(&options.Provider, "provider", "", "the cluster's cloud provider")
	flags.StringVar(&options.Region, "region", "", "the cluster's region")
	flags.StringSliceVar(&options.Zones, "zones", nil, "the zones that the cluster spans")
	flags.StringSliceVar(&options.Namespaces, "namespaces", nil, `give the hub rights in only these namespaces, and create them ("" lifts the limit)`)
	flags.DurationVar(&lifetime, "token-lifetime", token.DefaultLifetime, "life of the hub's tokens, at least 10m; 0 gives it one that never expires")
	flags.BoolVar(&options.UseExecPlugin, "use-exec-plugin", false, "have the hub run the exec plugin of the cluster's kubeconfig, in place of a service account")
	flags.StringVar(&authority, "certificate-authority", "", "`FILE` of the CA that the hub is to trust, if not the one in the cluster's kubeconfig")
	flags.DurationVar(&options.Wait, "timeout", 30*time.Second, "how long to wait for the cluster to be ready")
	flags.BoolVar(&noWait, "no-wait", false, "do not wait for the cluster to be ready")
	return cmd
}

func oneMemberName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give the member's name, as in `%s west`", cmd.CommandPath())
	}
	return nil
}

// ProgressTo returns a function that prints each step of long work on a line.
func ProgressTo(w io.Writer) func(string) {
	return func(step string) { _, _ = fmt.Fprintln(w, text.Plain(step)) }
}
