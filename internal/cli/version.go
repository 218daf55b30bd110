package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/version"
)

func newVersionCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of muster and of the Kubernetes that it embeds",
		Example: "  muster version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := version.Get()
			switch output {
			case "":
				_, err := fmt.Fprintf(streams.Out, "muster %s (Kubernetes %s, %s, %s)\n", info.Version, info.Kubernetes, info.Go, info.Platform)
				return err
			case "json":
				return json.NewEncoder(streams.Out).Encode(info)
			default:
				return fmt.Errorf("unknown output format %q; use json", output)
			}
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "output format: json")
	return cmd
}
