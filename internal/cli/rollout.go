package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/workload"
)

func newRolloutCommand(streams genericiooptions.IOStreams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer the staged rollout of a workload",
		Long: `Follow and steer the staged rollout of a workload.

status exits with 0 when the rollout is Complete and Healthy, and with 1 on a failure
or a timeout. A paused rollout still acts on a failure. On resume, a halted revision
goes on from where it stopped, and a rolled-back one starts over.`,
		Example: "  muster rollout status deploy/shop\n  muster rollout approve deploy/shop",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRolloutStatusCommand(streams), newRolloutHistoryCommand(streams))
	cmd.AddCommand(newApproveCommand(streams), newPauseCommand(streams), newRolloutResumeCommand(streams), newUndoCommand(streams))
	return cmd
}

// rolloutTarget is the one workload that a rollout command is about.
type rolloutTarget struct {
	from      sourceFlags
	namespace string

	hub   view.Hub
	query view.Query
}

// command returns a command that calls run once the hub and the query are known.
func (t *rolloutTarget) command(verb, short string, run func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " TYPE/NAME",
		Short:   short,
		Example: "  muster rollout " + verb + " deploy/shop -n shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := t.parse(args); err != nil {
				return err
			}
			t.followApplication(cmd.Context(), cmd.ErrOrStderr())
			return run(cmd.Context())
		},
	}
	t.from.kubeconfig.add(cmd, "", "the hub")
	cmd.Flags().StringVarP(&t.namespace, "namespace", "n", "", "the namespace, if not the context's")
	cmd.Flags().DurationVar(&t.hub.Timeout, "request-timeout", 5*time.Second, "how long the hub has to answer")
	return cmd
}

func (t *rolloutTarget) parse(args []string) (err error) {
	t.query = view.Query{Parts: view.Workloads, Namespace: t.namespace}
	if t.query.Targets, err = view.ParseTargets(args); err != nil {
		return err
	}
	switch {
	case len(t.query.Targets) != 1 || !t.query.Named():
		return errors.New("name one workload, as in deploy/nginx")
	case t.hub.Timeout <= 0:
		return errors.New("--request-timeout must be positive")
	case t.namespace == "":
		t.query.Namespace = t.from.defaultNamespace()
	}
	t.hub.Config, err = t.from.kubeconfig.restConfig()
	return err
}

// staged returns the workload, or says why it has no rollout.
func (t *rolloutTarget) staged(s *view.Snapshot) (*view.Workload, error) {
	switch {
	case len(s.Workloads) == 0:
		return nil, fmt.Errorf("%s not found (in namespace %s)", t.query.Targets[0], t.query.Namespace)
	case len(s.Workloads) > 1:
		return nil, fmt.Errorf("%s names both %s and %s", t.query.Targets[0], s.Workloads[0].Ref(), s.Workloads[1].Ref())
	case s.Workloads[0].Rollout == nil && len(s.Workloads[0].Copies) == 0:
		return nil, fmt.Errorf("no rollout has begun: %s", s.Workloads[0].Summary())
	case s.Workloads[0].Rollout == nil:
		return nil, fmt.Errorf("no RolloutPolicy selects %s; `muster status --wait` follows a change that is not staged", s.Workloads[0].Ref())
	}
	return &s.Workloads[0], nil
}

func (t *rolloutTarget) display(streams genericiooptions.IOStreams, table func(*view.Snapshot, terminal.Style) string) *display {
	return &display{IOStreams: streams, table: table, empty: func(*view.Snapshot) string { return "Waiting for it to appear." }}
}

// once prints the present snapshot.
func (t *rolloutTarget) once(ctx context.Context, d *display) error {
	if err := d.validate(); err != nil {
		return err
	}
	snapshot, err := view.Read(ctx, t.hub, t.query)
	if err == nil {
		_, err = t.staged(snapshot)
	}
	if err != nil {
		return err
	}
	return d.print(snapshot)
}

func newRolloutHistoryCommand(streams genericiooptions.IOStreams) *cobra.Command {
	t := &rolloutTarget{}
	d := t.display(streams, func(s *view.Snapshot, style terminal.Style) string {
		return terminal.History(s, s.Workloads[0].Rollout, style)
	})
	cmd := t.command("history", "List the revisions that are kept, and how each ended", func(ctx context.Context) error { return t.once(ctx, d) })
	d.addFormat(cmd)
	return readingTheFleet(cmd)
}

func newRolloutStatusCommand(streams genericiooptions.IOStreams) *cobra.Command {
	t := &rolloutTarget{}
	d := t.display(streams, func(s *view.Snapshot, style terminal.Style) string {
		if len(s.Workloads) == 0 {
			return ""
		}
		return terminal.Rollout(s.Workloads[0], style)
	})
	var timeout time.Duration
	cmd := t.command("status", "Draw the stages until the rollout ends", func(ctx context.Context) error {
		if !d.watch {
			return t.once(ctx, d)
		}
		return t.watch(ctx, d, timeout)
	})
	cmd.Long = cmd.Short + `.

Exit codes: 0 when the revision is Complete and Healthy everywhere; 1 when it has halted or rolled back,
or the time is up; 2 when nothing could be read, or no RolloutPolicy selects the workload.`
	d.addFormat(cmd)
	cmd.Flags().BoolVarP(&d.watch, "watch", "w", true, "follow the rollout to its end; with --watch=false, print it once")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "how long to follow it (default for ever)")
	return readingTheFleet(cmd)
}

func (t *rolloutTarget) watch(ctx context.Context, d *display, timeout time.Duration) error {
	if timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	if err := d.validate(); err != nil {
		return err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
		defer cancel()
	}
	source := &untilRolledOut{target: t}
	if err := d.printChanges(ctx, source, t.query); err != nil || source.ended {
		return errors.Join(err, source.err)
	}
	return exitError{exitNotHealthy, fmt.Errorf("the rollout has not ended: %w", context.Cause(ctx))}
}

// untilRolledOut is the hub as a source that ends with the rollout.
type untilRolledOut struct {
	target *rolloutTarget
	ended  bool
	// err says how it ended, unless it ended well.
	err error
}

func (u *untilRolledOut) Watch(ctx context.Context, query view.Query) iter.Seq2[*view.Snapshot, error] {
	return func(yield func(*view.Snapshot, error) bool) {
		gate, started := view.Gate{Query: query}, time.Now()
		for snapshot, err := range u.target.hub.Watch(ctx, query) {
			if !yield(snapshot, err) || err != nil {
				return
			}
			outcome, why := gate.Judge(snapshot, time.Since(started))
			if outcome == view.Waiting {
				continue
			}
			w, err := u.target.staged(snapshot)
			if err == nil && isMoving(w) {
				continue
			}
			if u.ended, u.err = true, err; err == nil && outcome == view.Failed {
				u.err = exitError{exitNotHealthy, errors.New(why)}
			}
			return
		}
	}
}

// isMoving reports whether a revision may yet outlast a Degraded copy or fail in its last soak, or a rollback is still being written.
func isMoving(w *view.Workload) bool {
	applying := slices.ContainsFunc(w.Copies, func(c view.Copy) bool { return c.Reason == string(workload.Applying) })
	return w.Rollout.Phase == work.RolloutProgressing || w.Rollout.Phase == work.RolloutRolledBack && applying
}
