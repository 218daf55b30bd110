package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"muster.dev/muster/internal/client/prune"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/text"
)

// exitNotPruned says that some copy that was to be deleted is not.
const exitNotPruned = 1

type pruneCommand struct {
	workloadFlags
	genericiooptions.IOStreams

	clusters    []string
	yes, dryRun bool
	timeout     time.Duration
	format      string
}

func newPruneCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &pruneCommand{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "prune [TYPE[/NAME]...]",
		Short: "List retained copies, and delete those that you confirm",
		Long: `List retained copies, and delete those that you confirm.

A copy is retained when its cluster stops being a target and deleting it would
lose data, or break something that stays. Pruning deletes it, data and all.
That takes the rights to patch the binding and to delete the hub object, and
without a terminal --yes. Namespaces and CRDs go last. Each copy ends as one of:

  Deleted  it is no longer in its cluster
  Gone     muster no longer holds it, and cannot tell how that came about
  Left     it stays unmanaged: it holds other objects, or its cluster has left
  Refused  it has become wanted again, or you lack the right
  Pending  the request stands, and outlives the command: the member is silent,
           delivery is suspended, or a finalizer or a user holds the copy

Exit codes: 0 when every copy that you confirmed is deleted; 1 when one is not;
2 when nothing was asked because of a bad flag, no answer or no engine.`,
		Example: `  muster prune -A --dry-run
  muster prune -n shop
  muster prune pvc/data --cluster west --yes`,
		ValidArgsFunction: c.complete,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.from.kubeconfig.add(cmd, "", "the hub")
	c.add(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&c.clusters, "cluster", nil, "only the copies in the cluster of this `NAME`; may be repeated")
	flags.BoolVarP(&c.yes, "yes", "y", false, "delete every copy that is listed, without asking")
	flags.BoolVar(&c.dryRun, "dry-run", false, "only list the copies")
	flags.DurationVar(&c.timeout, "timeout", 2*time.Minute, "how long to wait for the copies to be deleted")
	flags.DurationVar(&c.from.timeout, "request-timeout", DefaultRequestTimeout, "how long the hub has to answer")
	flags.StringVarP(&c.format, "output", "o", "", "`FORMAT`: json")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", completeMembers(&c.from.kubeconfig)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp)))
	// An empty variable in a script must not widen the choice to every cluster or every object.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for name, empty := range map[string]bool{"cluster": len(c.clusters) == 0, "selector": c.selector == "", "namespace": c.namespace == ""} {
			if empty && flags.Changed(name) {
				return exitError{exitCannotRead, fmt.Errorf("--%s is empty", name)}
			}
		}
		return nil
	}
	return readingTheFleet(cmd)
}

func (c *pruneCommand) run(ctx context.Context, args []string) error {
	switch {
	case c.format != "" && c.format != "json":
		return fmt.Errorf("-o takes json, not %q", c.format)
	case c.timeout <= 0 || c.from.timeout <= 0:
		return errors.New("--timeout and --request-timeout must be positive")
	}
	if err := c.parse(args); err != nil {
		return err
	}
	config, err := c.from.kubeconfig.restConfig()
	if err != nil {
		return err
	}
	hub := view.Hub{Config: config, Timeout: c.from.timeout}
	copies, err := c.find(ctx, hub)
	if err != nil {
		return err
	}
	if len(copies) == 0 || c.dryRun {
		return c.print(copies)
	}
	if copies, err = c.confirm(ctx, copies); err != nil {
		return err
	}
	if len(copies) > 0 {
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		if err := prune.Run(limited, hub, copies, ProgressTo(c.ErrOut)); err != nil {
			return err
		}
	}
	return errors.Join(c.print(copies), shortfall(copies))
}

func (c *pruneCommand) find(ctx context.Context, hub view.Hub) ([]*prune.Copy, error) {
	c.query.Parts |= view.Clusters
	s, err := view.Read(ctx, hub, c.query)
	if err != nil {
		return nil, err
	}
	if len(s.NotFound) > 0 {
		return nil, fmt.Errorf("%s not found (in namespace %s)", strings.Join(s.NotFound, ", "), c.query.Namespace)
	}
	if err := prune.CheckChoice(s, c.query, c.clusters); err != nil {
		return nil, err
	}
	say := ProgressTo(c.ErrOut)
	if s.Stale != "" {
		say("warning: this list is stale: " + s.Stale)
	}
	if why := s.BlindSpot(); why != "" {
		say("warning: this list may be incomplete: " + why)
	}
	copies := prune.Find(s, c.clusters)
	switch {
	case len(copies) > 0:
	case c.allNamespaces || c.query.Named():
		say("No retained copies found.")
	default:
		say(fmt.Sprintf("No retained copies found in namespace %s. -A looks in every namespace.", c.query.Namespace))
	}
	return copies, nil
}

// confirm returns the copies that the user wants deleted.
func (c *pruneCommand) confirm(ctx context.Context, copies []*prune.Copy) ([]*prune.Copy, error) {
	if c.yes {
		return copies, nil
	}
	// The question and what it is about must be seen together, wherever the output goes.
	if err := c.printTable(c.ErrOut, copies); err != nil {
		return nil, err
	}
	if !printers.IsTerminal(c.In) {
		return nil, errors.New("there is no terminal to ask at: give --yes to delete these copies, or --dry-run only to list them")
	}
	return choose(ctx, c.In, c.ErrOut, copies)
}

func (c *pruneCommand) print(copies []*prune.Copy) error {
	if c.format == "" {
		return c.printTable(c.Out, copies)
	}
	encoded, err := terminal.JSON(struct {
		Copies []*prune.Copy `json:"copies"`
	}{append([]*prune.Copy{}, copies...)})
	if err == nil {
		_, err = io.WriteString(c.Out, encoded)
	}
	return err
}

// printTable shows why the copies are retained, or once they have outcomes, those.
func (c *pruneCommand) printTable(w io.Writer, copies []*prune.Copy) error {
	if len(copies) == 0 {
		return nil
	}
	rows := [][]string{{"NAMESPACE", "NAME", "CLUSTER", "REASON", "MESSAGE"}}
	for _, each := range copies {
		row := []string{cmp.Or(each.Namespace, "-"), each.Ref(), each.Cluster, each.Reason, each.Message}
		if each.Outcome != "" {
			rows[0][3], row[3], row[4] = "OUTCOME", string(each.Outcome), each.Detail
		}
		rows = append(rows, row)
	}
	table := printers.GetNewTabWriter(w)
	for _, row := range rows {
		if !c.allNamespaces {
			row = row[1:]
		}
		for i := range row {
			row[i] = text.Plain(row[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush reports a broken stream
	}
	return table.Flush()
}

// shortfall is the error of a run that has not deleted all that it was to.
func shortfall(copies []*prune.Copy) error {
	left := slices.DeleteFunc(slices.Clone(copies), (*prune.Copy).Succeeded)
	if len(left) == 0 {
		return nil
	}
	why := fmt.Sprintf("%d of %d copies are not deleted", len(left), len(copies))
	if len(copies) == 1 {
		why = "the copy is not deleted"
	}
	if slices.ContainsFunc(left, func(c *prune.Copy) bool { return c.Outcome == prune.Pending }) {
		why += "; a Pending request stands, and is carried out when it can be, unless the copy is wanted again first"
	}
	return exitError{exitNotPruned, errors.New(why)}
}
