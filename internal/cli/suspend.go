package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/engine/hubcache"
)

func newSuspendCommand(streams genericiooptions.IOStreams) *cobra.Command {
	return switchingDelivery(streams, true, "Delivery is suspended. `muster plan` shows what is held back, and `muster resume` lets it go on.", &cobra.Command{
		Use:     "suspend",
		Example: "  muster suspend",
		Short:   "Stop the hub from writing to any member",
		Long:    "Stop the hub from writing to any member. It goes on taking changes and reporting status.",
	})
}

func newResumeCommand(streams genericiooptions.IOStreams) *cobra.Command {
	return switchingDelivery(streams, false, "Delivery goes on.", &cobra.Command{
		Use:     "resume",
		Example: "  muster plan && muster resume",
		Short:   "Let a suspended or restored hub write to its members",
		Long: "Let a suspended or restored hub write to its members. Run `muster plan` first, to see what it will change.\n" +
			"It also takes up again the copies that the hub had left to another with the same identity.",
	})
}

func switchingDelivery(streams genericiooptions.IOStreams, suspended bool, done string, cmd *cobra.Command) *cobra.Command {
	var flags kubeconfigFlags
	flags.add(cmd, "", "the hub")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := flags.restConfig()
		if err != nil {
			return err
		}
		config.Timeout = 30 * time.Second
		clients, err := hubcache.Dial(config)
		if err != nil {
			return err
		}
		if err := clients.Suspend(cmd.Context(), suspended); apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is not a muster hub; choose the hub with --context or --kubeconfig", config.Host)
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprintln(streams.Out, done)
		return err
	}
	return cmd
}
