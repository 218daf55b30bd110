package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/drain"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

func newCordonCommand(streams genericiooptions.IOStreams) *cobra.Command {
	return cordoning(streams, true, "%s is cordoned. It keeps what it runs; `muster drain %[1]s` moves that away.\n", &cobra.Command{
		Use:     "cordon NAME",
		Short:   "Keep a member from gaining workloads",
		Example: "  muster cordon west",
	})
}

func newUncordonCommand(streams genericiooptions.IOStreams) *cobra.Command {
	return cordoning(streams, false, "%s takes workloads again. `muster rebalance %[1]s` moves back what was drained.\n", &cobra.Command{
		Use:     "uncordon NAME",
		Short:   "Let a member take workloads again",
		Example: "  muster uncordon west",
	})
}

func cordoning(streams genericiooptions.IOStreams, cordoned bool, done string, cmd *cobra.Command) *cobra.Command {
	var flags kubeconfigFlags
	flags.add(cmd, "", "the hub")
	cmd.Args, cmd.ValidArgsFunction = oneMemberName, completeMembers(&flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.restConfig()
		if err != nil {
			return err
		}
		config.Timeout = DefaultRequestTimeout
		_, member, err := findMember(cmd.Context(), config, args[0])
		if err != nil {
			return err
		}
		var cordon muster.Cordon
		if cordoned {
			cordon = cmp.Or(member.Cordon, muster.Cordoned)
		}
		if err := member.Set(cmd.Context(), cordon); err != nil {
			return err
		}
		_, err = fmt.Fprintf(streams.Out, done, member.Name)
		return err
	}
	return cmd
}

func findMember(ctx context.Context, config *rest.Config, name string) (*kube.Client, *drain.Member, error) {
	clients, err := hubcache.Dial(config)
	if err != nil {
		return nil, nil, err
	}
	member, err := drain.Find(ctx, clients.JSON, name)
	return clients.JSON, member, err
}
