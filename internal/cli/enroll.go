package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/join"
)

func newEnrollCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub kubeconfigFlags
	var output string
	options := join.InviteOptions{Progress: ProgressTo(streams.ErrOut)}
	cmd := &cobra.Command{
		Use:   "enroll NAME",
		Short: "Add a cluster that the hub cannot dial, and print its agent's command line",
		Long: `Add a cluster that the hub cannot dial, and print its agent's command line.

The token in that line works once, and for a short time. Enrolling a member anew
shuts out the agent that it had.`,
		Example:           "  muster enroll edge --hub https://hub.example.com:6443 --labels env=prod",
		Args:              oneMemberName,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if output != "" && output != "json" {
				return fmt.Errorf("unknown output format %q; use json", output)
			}
			options.Name = args[0]
			if options.Hub, _, err = hubAndMember(hub, kubeconfigFlags{}); err != nil {
				return err
			}
			invitation, err := join.Invite(cmd.Context(), options)
			if err != nil {
				return err
			}
			if output == "json" {
				return json.NewEncoder(streams.Out).Encode(invitation)
			}
			options.Progress(fmt.Sprintf("%s is registered. Before %s, run this with its kubeconfig:", invitation.Name, invitation.Expires.Format(time.RFC3339)))
			_, err = fmt.Fprintf(streams.Out, "muster agent %s --hub '%s' --ca-pin %s --token %s\n",
				invitation.Name, strings.Join(invitation.Hubs, ","), invitation.CAPin, invitation.Token)
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.StringSliceVar(&options.HubURLs, "hub", nil, "`URLS` at which the agent reaches the hub or its replicas, if not the one in the kubeconfig")
	flags.DurationVar(&options.TTL, "ttl", time.Hour, "how long the token is valid, up to 24h")
	flags.StringToStringVar(&options.Labels, "labels", nil, "labels for policies to select the cluster by, as `KEY=VALUE,...`")
	flags.StringVar(&options.Provider, "provider", "", "the cluster's cloud provider")
	flags.StringVar(&options.Region, "region", "", "the cluster's region")
	flags.StringSliceVar(&options.Zones, "zones", nil, "the zones that the cluster spans")
	flags.StringSliceVar(&options.Namespaces, "namespaces", nil, `the only namespaces in which the agent has rights ("" lifts the limit)`)
	flags.StringVarP(&output, "output", "o", "", "output format: json")
	return cmd
}
