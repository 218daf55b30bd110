package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
)

func newTypesCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var from sourceFlags
	query := view.Query{Parts: view.Types}
	out := display{IOStreams: streams, table: terminal.Types, empty: func(*view.Snapshot) string {
		return "No workload or policy names a type yet. Name one, as in `muster types deploy`."
	}}
	cmd := &cobra.Command{
		Use:   "types [TYPE...]",
		Short: "Show which clusters serve which types",
		Long: `Show which clusters serve which types.

With no arguments it shows the types that workloads, propagation policies and
FederatedTypeConfigs name. A cluster that lacks a version lists those it has.
Unknown means that it has never answered, or that discovery of the API group fails
there. A type that it served before stays Present meanwhile.`,
		Example:           "  muster types\n  muster types certificates.cert-manager.io hpa",
		ValidArgsFunction: from.completeTypes,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := from.source()
			if err := errors.Join(out.validate(), err); err != nil {
				return err
			}
			for name := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(args, " "), ",", " ")) {
				query.Targets = append(query.Targets, view.Target{Type: name})
			}
			_, err = out.show(cmd.Context(), source, query)
			return err
		},
	}
	from.add(cmd)
	out.add(cmd)
	cmd.Flags().StringVarP(&query.Namespace, "namespace", "n", "", "look for workloads and policies in this namespace only")
	return readingTheFleet(cmd)
}
