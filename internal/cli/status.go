package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/text"
)

// The exit codes of the commands that read the fleet.
const (
	exitNotHealthy = 1
	exitCannotRead = 2
)

// progressInterval keeps a large rollout from flooding a pipeline's log.
const progressInterval = time.Second

type statusCommand struct {
	workloadFlags
	display display
	rules   rulesFlag
	app     applicationFlags

	wait               bool
	timeout, stableFor time.Duration
}

func newStatusCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &statusCommand{}
	c.display = display{IOStreams: streams, table: c.table, empty: c.empty}
	cmd := &cobra.Command{
		Use:   "status [TYPE[/NAME]...]",
		Short: "Show how workloads are doing in each cluster, and why",
		Long: `Show how workloads are doing in each cluster, and why.

With no name it prints a row per workload; with one, a row per cluster.
With --app or -f it shows a whole application, and whatever of it is not delivered.

Types have kubectl's short names, and deploy/x also finds a FederatedDeployment.
CLUSTERS is Healthy copies over all copies. A silent cluster keeps its last numbers,
which do not count as ready. Past eight clusters, like Healthy rows fold into one.
-o wide unfolds them, and adds generations, rules, overrides and who was passed over.
States are coloured only on a terminal, and never under NO_COLOR.

With no hub, the namespace is that of the first of --contexts, or of the current
context. --all-contexts leaves out hubs, and reads each server once.

Exit codes: 0 when the status was printed, and with --wait when it is Healthy;
1 when a wait ends with something not Healthy; 2 when nothing could be read.`,
		Example: `  muster status -A
  muster status deploy/nginx --watch
  kubectl apply -f nginx.yaml && muster status deploy/nginx --wait --timeout 10m
  muster status --app shop --wait
  muster status -f manifests/ --wait
  muster status deploy/nginx --stable-for 2m
  muster status --contexts east,west -n shop    # no hub needed`,
		ValidArgsFunction: c.complete,
		RunE: func(cmd *cobra.Command, args []string) error {
			c.wait = c.wait || cmd.Flags().Changed("stable-for")
			if !cmd.Flags().Changed("timeout") {
				c.timeout += c.stableFor
			} else if !c.wait {
				return errors.New("--timeout limits --wait; --request-timeout limits a request")
			}
			return c.run(cmd.Context(), args)
		},
	}
	c.from.add(cmd)
	c.add(cmd)
	c.app.add(cmd, &c.workloadFlags)
	c.display.add(cmd)
	c.display.order.add(cmd)
	flags := cmd.Flags()
	c.rules.addTo(flags)
	flags.BoolVar(&c.wait, "wait", false, "wait until the current generation is Healthy everywhere; fail when it is Degraded")
	flags.DurationVar(&c.timeout, "timeout", 5*time.Minute, "how long --wait waits; 0 is for ever")
	flags.DurationVar(&c.stableFor, "stable-for", 0,
		"wait until it has been Healthy for this long, without a break or a container's restart; adds to the default --timeout")
	return readingTheFleet(cmd)
}

// readingTheFleet gives a command's errors their own exit code, so that a pipeline can tell them from bad news.
func readingTheFleet(cmd *cobra.Command) *cobra.Command {
	coded := func(err error) error {
		if err == nil || errors.As(err, new(exitError)) {
			return err
		}
		return exitError{exitCannotRead, err}
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return coded(run(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return coded(cmd.Root().FlagErrorFunc()(cmd, err)) })
	return cmd
}

func (c *statusCommand) run(ctx context.Context, args []string) error {
	if err := errors.Join(c.display.validate(), c.validate(), c.parse(args)); err != nil {
		return err
	}
	if err := c.app.narrow(&c.workloadFlags, c.display.In); err != nil {
		return err
	}
	source, err := c.from.judgedBy(&c.rules)
	if err != nil {
		return err
	}
	if c.wait {
		return c.await(ctx, source)
	}
	snapshot, err := c.display.show(ctx, source, c.query)
	if err == nil && snapshot != nil && len(snapshot.NotFound) > 0 {
		return errors.New(c.empty(snapshot))
	}
	return err
}

func (c *statusCommand) validate() error {
	switch {
	case c.wait && c.display.watch:
		return errors.New("give either --wait or --watch")
	case c.stableFor < 0:
		return errors.New("--stable-for cannot be negative")
	case c.timeout < 0:
		return errors.New("--timeout cannot be negative")
	case c.timeout > 0 && c.timeout <= c.stableFor:
		return errors.New("--timeout must be longer than --stable-for, which it includes")
	}
	return nil
}

func (c *statusCommand) table(s *view.Snapshot, style terminal.Style) string {
	if c.query.OneApplication() {
		return terminal.ApplicationStatus(s, style)
	}
	if c.query.Named() && len(c.query.Targets) == 1 && len(s.Workloads) == 1 {
		return terminal.Copies(s, s.Workloads[0], style)
	}
	style.Namespaces = c.allNamespaces
	return terminal.Workloads(s, style)
}

func (c *statusCommand) empty(s *view.Snapshot) string {
	switch {
	case len(s.NotFound) > 0 && c.query.Namespace == "":
		return strings.Join(s.NotFound, ", ") + " not found" + s.NearestNames()
	case len(s.NotFound) > 0:
		return fmt.Sprintf("%s not found (in namespace %s)%s", strings.Join(s.NotFound, ", "), c.query.Namespace, s.NearestNames())
	case c.allNamespaces:
		return "No workloads found."
	}
	return fmt.Sprintf("No workloads found in namespace %s. -A shows every namespace.", c.query.Namespace)
}

// await reports progress on standard error, and prints the status on which the wait ended.
func (c *statusCommand) await(ctx context.Context, source view.Source) error {
	limited, cancel := ctx, func() {}
	if c.timeout > 0 {
		limited, cancel = context.WithTimeout(ctx, c.timeout)
	}
	defer cancel()
	gate, started := view.Gate{Query: c.query, StableFor: c.stableFor}, time.Now()
	var last *view.Snapshot
	var outcome view.Outcome
	var why, said string
	saidAt := started // an object that was just applied has no binding yet, which is no news
	for snapshot, err := range source.Watch(limited, c.query) {
		if err != nil {
			return err
		}
		last = snapshot
		if outcome, why = gate.Judge(snapshot, time.Since(started)); outcome == view.Passed {
			last, outcome, why = gate.Verify(limited, source, snapshot)
		}
		if outcome != view.Waiting {
			break
		}
		if why != said && why != "" && time.Since(saidAt) >= progressInterval {
			_, _ = fmt.Fprintln(c.display.ErrOut, "waiting:", text.Plain(why))
			said, saidAt = why, time.Now()
		}
	}
	ended := fmt.Sprintf("timed out after %s", c.timeout)
	if ctx.Err() != nil {
		ended = "interrupted"
	}
	if last == nil {
		return fmt.Errorf("%s, before the first answer", ended)
	}
	if err := c.display.print(last); err != nil || outcome == view.Passed {
		return err
	}
	switch {
	case outcome == view.Failed:
	case why == "":
		why = ended + ": the status reads Healthy, but has not yet been confirmed"
	default:
		why = ended + ": " + why
	}
	return exitError{exitNotHealthy, errors.New(why)}
}
