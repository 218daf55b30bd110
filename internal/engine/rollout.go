package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// rolloutMemo is what the engine keeps in mind of a workload that is staged, or lately was.
type rolloutMemo struct {
	watch rollout.Watch
	// salt lasts until its revision is recorded, so that a second try finds that revision stored already.
	salt string
	// tidy is true while the hub holds no revision that the binding has let go.
	tidy bool
}

// rollOut carries the plan out, in stages if a RolloutPolicy selects the workload.
func (d *dispatch) rollOut(ctx context.Context, input desired.Input) error {
	copies := d.workload.Type.GroupKind()
	policy := d.rollouts.policyFor(rollout.Subject{Key: d.key, Copies: copies, Labels: d.object.Labels})
	if policy == nil && d.stored.Spec.Rollout == nil && d.memo.rollout == nil {
		return d.carryOut(ctx)
	}
	if d.memo.rollout == nil {
		d.memo.rollout = &rolloutMemo{salt: rand.Text()}
	}
	m, shelf := d.memo.rollout, rollout.ShelfOf(d.key, copies)
	staging := rollout.Stage(rollout.Input{
		Input: input, Desired: new(d.plan), Policy: policy, Object: d.spec.Resource, Binding: d.previous, Salt: m.salt, Watch: &m.watch,
		Load: func(name string) *rollout.Content { return d.rollouts.load(shelf, name) },
	})
	if staging.Store != nil {
		m.tidy = false
		if err := d.rollouts.store(ctx, shelf, staging.Store, staging.Rollout.Number, d.spec.Resource); err != nil {
			return d.holdUnstored(ctx, err)
		}
	}

	d.plan.Copies, d.spec.Rollout = staging.Copies, staging.Rollout
	if staging.Rollout != nil {
		d.staging = staging
	}
	d.unrecorded = d.takeRequests() || !wire.Equal(d.stored.Spec.Rollout, staging.Rollout)
	m.tidy = m.tidy && !d.unrecorded
	if err := d.carryOut(ctx); err != nil {
		return err
	}
	if staging.Store != nil {
		m.salt = rand.Text()
	}
	if !wire.Equal(d.stored.Spec.Rollout, staging.Rollout) {
		d.lookAgain(0) // the gates that this pass has recorded are for the next to act on
	}
	return d.tidyUp(ctx, shelf)
}

// tidyUp deletes the revisions that the binding no longer names.
func (d *dispatch) tidyUp(ctx context.Context, shelf rollout.Shelf) error {
	if m := d.memo.rollout; !m.tidy {
		if err := d.rollouts.prune(ctx, shelf, d.stored.Spec.Rollout); err != nil {
			return err
		}
		m.tidy = true
	}
	if d.stored.Spec.Rollout == nil {
		d.memo.rollout = nil
	}
	return nil
}

// holdUnstored is the pass of a workload whose new revision the hub has not taken. Nothing is written to any member.
func (d *dispatch) holdUnstored(ctx context.Context, err error) error {
	if apierrors.IsAlreadyExists(err) {
		d.memo.rollout.salt = rand.Text()
	}
	refused := apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
	if !refused {
		return fmt.Errorf("store its revision: %w", err)
	}
	verdict := muster.Degraded.Because("RevisionNotStored", "the hub refuses to store the new revision, so no cluster gets it: %s",
		delivery.Redact(err.Error(), delivery.Decode(d.workload.Template)))
	d.plan.Verdict, d.spec.Rollout = &verdict, d.stored.Spec.Rollout
	for i := range d.plan.Copies {
		d.plan.Copies[i].Suspended = "the new revision is not stored"
	}
	const retry = 30 * time.Second
	d.lookAgain(retry)
	return d.carryOut(ctx)
}

// takeRequests takes the users' requests off the binding, for the write that records them to remove. It reports whether there were any.
func (d *dispatch) takeRequests() bool {
	rest := maps.Clone(d.stored.Annotations)
	maps.DeleteFunc(rest, func(key, _ string) bool { return slices.Contains(muster.RolloutRequests, key) })
	if len(rest) == len(d.stored.Annotations) {
		return false
	}
	d.stored = new(*d.stored)
	d.stored.Annotations = rest
	return true
}

// report sums up the observations. Unless they are only a look before a commit, a staged rollout moves on by them.
func (d *dispatch) report(commit bool) workload.Report {
	report := status.Report(d.observations, d.plan.Verdict)
	if d.staging == nil {
		return report
	}
	if !commit {
		var again time.Duration
		if d.spec.Rollout, again = d.staging.Advance(report, d.unsure); again > 0 {
			d.lookAgain(again)
		}
	}
	d.staging.Explain(d.spec.Rollout, d.observations)
	if verdict := d.staging.Verdict(d.spec.Rollout); verdict != nil {
		return status.Report(d.observations, verdict)
	}
	return status.Report(d.observations, d.plan.Verdict)
}
