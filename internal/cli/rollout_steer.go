package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/text"
)

// steerTimeout is how long the engine has to catch up with the workload, and then to hear a request.
const steerTimeout = 30 * time.Second

// steering is a command that makes one request of a rollout.
type steering struct {
	rolloutTarget
	genericiooptions.IOStreams
	// revision, unless zero, is the only one that the user means.
	revision int64
	// to, unless zero, is the revision that an undo returns to.
	to int64
	// aboutRevision is true for a request that makes no sense for a part which the lead's present revision leaves as it is.
	aboutRevision bool
	ask           func(*work.Rollout) (rollout.Request, error)
}

func (s *steering) command(verb, short string) *cobra.Command {
	cmd := s.rolloutTarget.command(verb, short, s.run)
	s.aboutRevision = verb == "approve" || verb == "undo"
	if verb != "pause" {
		cmd.Flags().Int64Var(&s.revision, "revision", 0, "refuse unless this `NUMBER` is the present revision")
	}
	return cmd
}

func newApproveCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var stage string
	s := &steering{IOStreams: streams, ask: func(r *work.Rollout) (rollout.Request, error) { return rollout.Approve(r, stage) }}
	cmd := s.command("approve", "Let the present revision into a stage that takes an approval")
	cmd.Flags().StringVar(&stage, "stage", "", "the stage's `NAME` (default the next that lacks an approval)")
	return cmd
}

func newPauseCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := &steering{IOStreams: streams, ask: func(*work.Rollout) (rollout.Request, error) { return rollout.Pause(), nil }}
	return s.command("pause", "Update no further cluster, with this revision or a later one")
}

func newRolloutResumeCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := &steering{IOStreams: streams, ask: rollout.Resume}
	return s.command("resume", "Go on with a paused rollout, or try a failed one again")
}

func newUndoCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := &steering{IOStreams: streams}
	s.ask = func(r *work.Rollout) (rollout.Request, error) { return rollout.Undo(r, s.to) }
	cmd := s.command("undo", "Return every cluster to a good revision at once, and leave the hub object as it is")
	cmd.Flags().Int64Var(&s.to, "to-revision", 0, "the Complete revision's `NUMBER` (default the latest before the present one)")
	return cmd
}

func (s *steering) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	w, err := s.current(ctx)
	if err != nil {
		return err
	}
	if s.revision != 0 && s.revision != w.Rollout.Number {
		return fmt.Errorf("%s is at revision %d, not %d", w.Ref(), w.Rollout.Number, s.revision)
	}
	if len(w.Rollout.Follows) > 0 {
		if w, err = s.leadOf(ctx, w); err != nil {
			return err
		}
	}
	request, err := s.ask(w.Rollout)
	if err != nil {
		return fmt.Errorf("%s: %w", w.Ref(), err)
	}
	after, err := s.hub.Steer(ctx, w, request)
	if err != nil {
		return err
	}
	if after != nil && after.Number != w.Rollout.Number && request != rollout.Pause() {
		return fmt.Errorf("%s went on to revision %d meanwhile, for which the request does not count", w.Ref(), after.Number)
	}
	_, err = fmt.Fprintln(s.Out, text.Plain(w.Ref()+": "+request.Done))
	return err
}

// current returns the workload once its binding describes the latest change, so that a request is for the revision that the user means.
func (s *steering) current(ctx context.Context) (*view.Workload, error) {
	for snapshot, err := range s.hub.Watch(ctx, s.query) {
		if err != nil {
			return nil, err
		}
		if len(snapshot.Workloads) != 1 || snapshot.Workloads[0].Reason != view.ReasonPending {
			return s.staged(snapshot)
		}
	}
	return nil, fmt.Errorf("the engine has yet to act on the latest change to %s: %w", s.query.Targets[0], ctx.Err())
}
