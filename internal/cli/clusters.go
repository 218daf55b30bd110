package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
)

func newClustersCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var from sourceFlags
	out := display{IOStreams: streams, table: terminal.Clusters, empty: func(*view.Snapshot) string {
		return "The fleet has no members. `muster join` adds one."
	}}
	cmd := &cobra.Command{
		Use:               "clusters",
		Short:             "List the members, and say why any is not ready",
		Example:           "  muster clusters -o wide\n  muster clusters --all-contexts    # no hub needed",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := from.source()
			if err := errors.Join(cobra.NoArgs(cmd, args), out.validate(), err); err != nil {
				return err
			}
			_, err = out.show(cmd.Context(), source, view.Query{Parts: view.Clusters})
			return err
		},
	}
	from.add(cmd)
	out.add(cmd)
	return readingTheFleet(cmd)
}
