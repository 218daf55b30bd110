package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/page"
	"muster.dev/muster/internal/client/view"
)

type uiCommand struct {
	genericiooptions.IOStreams
	from  sourceFlags
	rules rulesFlag
	page  page.Options
}

func newUICommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &uiCommand{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "ui [TYPE[,TYPE...]]",
		Short: "Serve a live page of the fleet on this machine",
		Long: `Serve a live, read-only page of the fleet on 127.0.0.1, and print its address.

It shows what muster status shows, read with your kubeconfig and your rights: every
namespace, or your context's if you may not list them all. The address holds a token
that changes with each start.`,
		Example:           "  muster ui\n  muster ui -n shop --port 8080\n  muster ui --contexts east,west",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: c.from.completeTypes,
		RunE: func(cmd *cobra.Command, args []string) error {
			return UnlessInterrupted(cmd.Context(), c.run(cmd.Context(), args))
		},
	}
	c.from.add(cmd)
	c.rules.addTo(cmd.Flags())
	cmd.Flags().StringVarP(&c.page.Namespace, "namespace", "n", "", "show this namespace only")
	cmd.Flags().Uint16Var(&c.page.Port, "port", 0, "port to serve on (default any that is free)")
	return readingTheFleet(cmd)
}

func (c *uiCommand) run(ctx context.Context, args []string) (err error) {
	if c.page.Targets, err = view.ParseTargets(args); err != nil {
		return err
	}
	if c.page.Source, err = c.from.judgedBy(&c.rules); err != nil {
		return err
	}
	c.page.Title = c.title()
	confined := c.page.Namespace == "" && c.page.Source.Confined(ctx)
	if confined {
		c.page.Namespace = c.from.defaultNamespace()
		fmt.Fprintf(c.ErrOut, "You may not list all namespaces, so the page shows %q. Choose another with -n.\n", c.page.Namespace)
	}
	server, err := page.Start(ctx, c.page)
	if err != nil {
		return err
	}
	fmt.Fprintln(c.ErrOut, "Serving the page until Ctrl-C, at:")
	fmt.Fprintln(c.Out, server.URL)
	return server.Wait()
}

// title names the hub by its context.
func (c *uiCommand) title() string {
	if c.from.direct() {
		return "contexts, no hub"
	}
	raw, _ := c.from.kubeconfig.loader().RawConfig() // it has been read once already
	return cmp.Or(c.from.kubeconfig.context, raw.CurrentContext, "hub")
}
