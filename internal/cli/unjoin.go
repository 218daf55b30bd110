package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/core/text"
)

func newUnjoinCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var hub, member kubeconfigFlags
	options := join.UnjoinOptions{Progress: ProgressTo(streams.ErrOut)}
	cmd := &cobra.Command{
		Use:   "unjoin NAME",
		Short: "Take a cluster out of the fleet",
		Long: `Take a cluster out of the fleet.

By default nothing is asked of the cluster, so this works when it is gone for
good. Its copies keep running, and unjoin lists them.`,
		Example: `  muster unjoin west
  muster unjoin west --delete-copies --cluster-kubeconfig west.kubeconfig`,
		Args:              oneMemberName,
		ValidArgsFunction: completeMembers(&hub),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Timeout <= 0 {
				return errors.New("--timeout must be positive")
			}
			options.Name = args[0]
			if options.Hub, options.Member, err = hubAndMember(hub, member); err != nil {
				return err
			}
			departure, err := join.Unjoin(cmd.Context(), options)
			if err != nil {
				return err
			}
			_, err = io.WriteString(streams.Out, describeDeparture(options.Name, departure))
			return err
		},
	}
	hub.add(cmd, "", "the hub")
	member.add(cmd, "cluster-", "the cluster, to remove the hub's service account from it")
	cmd.Flags().BoolVar(&options.DeleteCopies, "delete-copies", false, "first delete everything that muster delivered to the cluster")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 5*time.Minute, "how long to wait for the copies to be deleted")
	return cmd
}

func describeDeparture(name string, departure join.Departure) string {
	var b strings.Builder
	if departure.Registered {
		fmt.Fprintf(&b, "%s has left the fleet.\n", name)
	} else {
		fmt.Fprintf(&b, "%s had already left the fleet.\n", name)
	}
	if len(departure.Copies) > 0 {
		fmt.Fprintf(&b, "\nLeft in %s, and no longer managed:\n", name)
		for _, key := range departure.Copies {
			fmt.Fprintf(&b, "  %s\n", text.Plain(key.String()))
		}
	}
	account := muster.SystemNamespace + "/" + departure.Account
	switch {
	case departure.AccountRemoved:
		fmt.Fprintf(&b, "\nRemoved service account %s from %s.\n", account, name)
	case departure.Account != "":
		fmt.Fprintf(&b, "\nService account %s is still in %s. To remove it:\n  muster unjoin %[2]s --cluster-kubeconfig FILE\n", account, name)
	}
	return b.String()
}
