package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/agent"
)

func newAgentCommand() *cobra.Command {
	var (
		member  kubeconfigFlags
		options agent.Options
		secret  string
	)
	cmd := &cobra.Command{
		Use:   "agent NAME --hub URL --ca-pin PIN [--token TOKEN]",
		Short: "Connect a member to a hub that cannot dial it",
		Long: `Connect a member to a hub that cannot dial it.

The agent dials the hub, and carries the hub's requests to the member's API server
with its own credential: a kubeconfig's, or in a pod its service account's.
'muster enroll' prints its command line.`,
		Example:           "  muster agent edge --hub https://hub.example.com:6443 --ca-pin \"$PIN\" --token \"$TOKEN\"",
		Args:              oneMemberName,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Name = args[0]
			if options.Secret.Namespace, options.Secret.Name, _ = strings.Cut(secret, "/"); options.Secret.Namespace == "" || options.Secret.Name == "" {
				return fmt.Errorf("--secret is %q, and must be NAMESPACE/NAME", secret)
			}
			if options.Member, err = member.restConfig(); err != nil {
				return fmt.Errorf("the member's kubeconfig: %w", err)
			}
			return UnlessInterrupted(cmd.Context(), agent.Run(cmd.Context(), options))
		},
	}
	member.add(cmd, "", "the member")
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Hubs, "hub", nil, "`URLS` of the hub or its replicas, with commas")
	flags.StringVar(&options.Pin, "ca-pin", "", "`PIN` of the hub's certificate authority")
	flags.StringVar(&options.Token, "token", "", "`TOKEN` to enrol with; it is not needed again")
	flags.StringVar(&secret, "secret", muster.SystemNamespace+"/muster-agent", "`NAMESPACE/NAME` of the member's Secret in which the agent keeps its key")
	return cmd
}
