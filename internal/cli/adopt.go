package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"muster.dev/muster/internal/client/adopt"
	"muster.dev/muster/internal/client/view"
)

type adoptCommand struct {
	genericiooptions.IOStreams
	previewFlags

	member                kubeconfigFlags
	from                  string
	force, dryRun, noWait bool
	wait                  time.Duration
}

func newAdoptCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &adoptCommand{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "adopt TYPE/NAME --from CLUSTER",
		Short: "Bring a running workload under the hub, without restarting a pod",
		Long: `Bring a running workload under the hub, without restarting a pod.

Adopt copies the object to the hub, with a policy that keeps it in that one
cluster. From then on, deleting it on the hub deletes it in the cluster.

Exit codes: 0 when it is adopted and Healthy; 1 when it is on the hub but the
wait ended otherwise; 2 when it was refused, and the cluster is untouched.`,
		Example: `  muster adopt deploy/web --from west -n shop
  muster adopt svc/web --from west --cluster-context west --dry-run > web.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.add(cmd)
	c.member.add(cmd, "cluster-", "the cluster, to read it without the hub's stored credential")
	flags := cmd.Flags()
	flags.StringVar(&c.from, "from", "", "the member `CLUSTER` in which it runs")
	flags.BoolVar(&c.dryRun, "dry-run", false, "check, and print the manifests instead of creating them")
	flags.BoolVar(&c.force, "force", false, "take it although it bears the marks of Karmada, KubeFed, Argo CD, Flux or another hub")
	flags.DurationVar(&c.wait, "timeout", 2*time.Minute, "how long to wait for it to be Healthy; 0 is for ever")
	flags.BoolVar(&c.noWait, "no-wait", false, "do not wait for it to be Healthy")
	return readingTheFleet(cmd)
}

func (c *adoptCommand) run(ctx context.Context, args []string) error {
	targets, err := view.ParseTargets(args)
	switch {
	case err != nil:
		return err
	case len(targets) != 1 || targets[0].Name == "" || c.from == "":
		return errors.New("name one object and its cluster, as in `muster adopt deploy/web --from west`")
	case c.wait < 0:
		return errors.New("--timeout cannot be negative")
	}
	options := adopt.Options{Type: targets[0].Type, Name: targets[0].Name, Cluster: c.from, Force: c.force}
	if options.Options, err = c.options(); err != nil {
		return err
	}
	if _, options.Member, err = hubAndMember(c.hub, c.member); err != nil {
		return err
	}
	adoption, err := adopt.Prepare(ctx, options)
	if err != nil {
		return err
	}
	progress := ProgressTo(c.ErrOut)
	for _, note := range adoption.Notes {
		progress("note: " + note)
	}
	if c.dryRun {
		return printManifests(c.Out, adoption)
	}
	if err := adoption.Create(ctx, progress); err != nil || c.noWait {
		return err
	}
	if err := c.await(ctx, options, targets); err != nil {
		return exitError{exitNotHealthy, fmt.Errorf("it is on the hub, where deleting it would delete it in %s too; %w", c.from, err)}
	}
	progress(fmt.Sprintf("adopted %s; deleting it on the hub now deletes it in %s", adoption.Key, c.from))
	return nil
}

// await does what `muster status --wait` does.
func (c *adoptCommand) await(ctx context.Context, options adopt.Options, targets []view.Target) error {
	status := &statusCommand{timeout: c.wait}
	status.query = view.Query{Parts: view.Workloads, Namespace: options.Namespace, Targets: targets}
	status.display = display{IOStreams: c.IOStreams, table: status.table, empty: status.empty}
	options.Hub.Timeout = 0 // it would end the watches
	return status.await(ctx, view.Hub{Config: options.Hub, Timeout: c.timeout})
}

func printManifests(w io.Writer, adoption *adopt.Adoption) error {
	printer := &printers.YAMLPrinter{}
	for _, object := range adoption.Manifests() {
		if err := printer.PrintObj(object, w); err != nil {
			return err
		}
	}
	return nil
}
