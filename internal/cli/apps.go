package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
)

type appsCommand struct {
	workloadFlags
	display display
}

func newAppsCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &appsCommand{}
	c.display = display{IOStreams: streams, table: c.table, empty: c.empty}
	cmd := &cobra.Command{
		Use:     "apps",
		Aliases: []string{"applications"},
		Short:   "List the hub's applications, and say why any is not Healthy",
		Long: `List the hub's applications, and say why any is not Healthy.

An application is the objects that carry one mark. The first of these decides:
Helm's release, Argo CD's application, Flux's HelmRelease or Kustomization,
the label app.kubernetes.io/instance, the label app.kubernetes.io/part-of.

"muster status --app NAME" shows one, and can wait for it.`,
		Example:           "  muster apps -A\n  muster apps -n shop --watch",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.from.kubeconfig.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.DurationVar(&c.from.timeout, "request-timeout", DefaultRequestTimeout, "how long the hub has to answer")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the namespace, if not the context's")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "every namespace")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", c.completeNamespace))
	c.display.add(cmd)
	return readingTheFleet(cmd)
}

func (c *appsCommand) run(ctx context.Context, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("apps takes no name: `muster status --app %s` shows one application", args[0])
	}
	source, err := c.from.source()
	if err := errors.Join(c.display.validate(), c.parse(nil), err); err != nil {
		return err
	}
	c.query.Parts = view.Applications
	_, err = c.display.show(ctx, source, c.query)
	return err
}

func (c *appsCommand) table(s *view.Snapshot, style terminal.Style) string {
	style.Namespaces = c.allNamespaces
	for i := range s.Applications {
		// Flux keeps its objects in a namespace of its own.
		style.Namespaces = style.Namespaces || s.Applications[i].Namespace != "" && s.Applications[i].Namespace != c.query.Namespace
	}
	return terminal.Applications(s, style)
}

func (c *appsCommand) empty(*view.Snapshot) string {
	const marks = "Helm, Argo CD and Flux mark their objects; label others with app.kubernetes.io/instance."
	if c.allNamespaces {
		return "No applications found. " + marks
	}
	return fmt.Sprintf("No applications found in namespace %s. -A shows every namespace. %s", c.query.Namespace, marks)
}
