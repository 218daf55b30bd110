package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/drain"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/kube"
)

// exitNotMoved says that some workload stays where it is.
const exitNotMoved = 1

type drainCommand struct {
	genericiooptions.IOStreams
	previewFlags

	// back is true for rebalance.
	back                 bool
	pace                 drain.Pace
	selector, format     string
	dryRun, moveStateful bool
}

func newDrainCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &drainCommand{IOStreams: streams}
	cmd := c.command(&cobra.Command{
		Use:   "drain NAME",
		Short: "Cordon a member, and move its workloads to others",
		Long: `Cordon a member, and move its workloads to others, a few at a time.

Replicas leave only as their replacements become available. A workload that
cannot move keeps running, and is listed with the reason. An interrupted drain
goes on where it stopped when you run it again.

Exit codes: 0 when nothing that runs pods or holds data is left; 1 when
something is; 2 on an error or an interruption.`,
		Example: "  muster drain west --dry-run\n  muster drain west --max-in-flight 20",
	})
	cmd.Flags().BoolVar(&c.moveStateful, "move-stateful", false, "also move workloads that use claims; the claims stay behind, and the new copies start empty")
	return cmd
}

func newRebalanceCommand(streams genericiooptions.IOStreams) *cobra.Command {
	return (&drainCommand{IOStreams: streams, back: true}).command(&cobra.Command{
		Use:   "rebalance NAME",
		Short: "Move back the workloads that were drained from a member",
		Long: `Place afresh the workloads that were drained from a member, a few at a time.

Exit codes: 0 when all have moved; 1 when one has not; 2 on an error or an
interruption.`,
		Example: "  muster uncordon west && muster rebalance west",
	})
}

func (c *drainCommand) command(cmd *cobra.Command) *cobra.Command {
	c.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "only the workloads of this namespace (default all)"
	flags.StringVarP(&c.selector, "selector", "l", "", "only the workloads whose hub objects have these labels")
	flags.BoolVar(&c.dryRun, "dry-run", false, "only show the moves")
	flags.IntVar(&c.pace.InFlight, "max-in-flight", 5, "most workloads that move at a time")
	flags.DurationVar(&c.pace.MoveTimeout, "move-timeout", 10*time.Minute, "how long one workload may take to move")
	flags.StringVarP(&c.format, "output", "o", "", "`FORMAT`: json")
	cmd.ValidArgsFunction = completeMembers(&c.hub)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := oneMemberName(cmd, args); err != nil {
			return err
		}
		return c.run(cmd.Context(), args[0])
	}
	return readingTheFleet(cmd)
}

func (c *drainCommand) drainOptions(name string) (o drain.Options, err error) {
	switch {
	case c.format != "" && c.format != "json":
		return o, fmt.Errorf("-o takes json, not %q", c.format)
	case c.pace.InFlight < 1 || c.pace.MoveTimeout <= 0:
		return o, errors.New("--max-in-flight and --move-timeout must be positive")
	}
	if o.Selector, err = labels.Parse(c.selector); err != nil {
		return o, fmt.Errorf("--selector: %w", err)
	}
	o.Cluster, o.MoveStateful = name, c.moveStateful
	o.Options, err = c.options()
	return o, err
}

func (c *drainCommand) run(ctx context.Context, name string) error {
	options, err := c.drainOptions(name)
	if err != nil {
		return err
	}
	hub, member, err := findMember(ctx, options.Hub, name)
	if err != nil {
		return err
	}
	preview := drain.Preview
	switch {
	case c.back && member.Cordon != "":
		return fmt.Errorf("%s is cordoned, so nothing can move to it; run `muster uncordon %[1]s` first", name)
	case c.back:
		preview = drain.PreviewReturn
	case !c.dryRun:
		// From here on it gains nothing that the preview would miss.
		if err := member.Set(ctx, muster.Draining); err != nil {
			return err
		}
	}
	plan, err := preview(ctx, options)
	if err != nil {
		return err
	}
	c.print(plan.MovesText())
	if !c.dryRun {
		if err := c.move(ctx, hub, member, plan); err != nil {
			return err
		}
	}
	return c.conclude(member, plan)
}

func (c *drainCommand) move(ctx context.Context, hub *kube.Client, member *drain.Member, plan *drain.Plan) error {
	c.pace.Progress = ProgressTo(c.ErrOut)
	if err := plan.Run(ctx, hub, c.pace); err != nil || c.back {
		return err
	}
	if whole := c.namespace == "" && c.selector == ""; whole && len(plan.Stays) == 0 {
		return member.Set(ctx, muster.Drained)
	}
	return member.Set(ctx, muster.Cordoned)
}

func (c *drainCommand) conclude(member *drain.Member, plan *drain.Plan) error {
	c.print(plan.StaysText())
	if !c.dryRun {
		state := map[muster.Cordon]string{"": "in service", muster.Cordoned: "cordoned", muster.Drained: "drained"}[member.Cordon]
		c.print(fmt.Sprintf("\n%s is %s. Moved: %d. Not moved: %d.\n", member.Name, state, len(plan.Moves), len(plan.Stays)))
	}
	if c.format == "json" {
		encoded, err := terminal.JSON(plan)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(c.Out, encoded); err != nil {
			return err
		}
	}
	if len(plan.Stays) > 0 {
		return exitError{code: exitNotMoved}
	}
	return nil
}

func (c *drainCommand) print(text string) {
	if c.format == "" {
		fmt.Fprint(c.Out, text)
	}
}
