package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/wire"
)

// storeRetry is how often a revision that the hub refuses is offered again.
const storeRetry = 30 * time.Second

// rolloutMemo is what the engine keeps in mind of a workload that is staged, or lately was.
type rolloutMemo struct {
	watch *rollout.Watch
	// salt lasts until its revision is recorded, so that a second try finds that revision stored already.
	salt string
	// pruned is true while the hub holds no revision that the binding has let go.
	pruned bool
}

func (s snapshot) shelf() rollout.Shelf { return rollout.ShelfOf(s.key, s.copies.GroupKind()) }

func (e *engine) rolloutFacts(s snapshot) decide.RolloutFacts {
	if s.object == nil {
		return decide.RolloutFacts{}
	}
	subject := rollout.SubjectOf(s.key, s.copies.GroupKind(), s.object)
	policy := e.rollouts.policyFor(subject)
	peers := e.peersOf(subject, policy)
	if policy == nil && s.stored.Spec.Rollout == nil && len(peers.Leads) == 0 {
		return decide.RolloutFacts{}
	}
	if s.memo.rollout == nil {
		s.memo.rollout = &rolloutMemo{watch: &rollout.Watch{}, salt: rand.Text()}
	}
	shelf := s.shelf()
	return decide.RolloutFacts{
		Policy: policy, Salt: s.memo.rollout.salt, Watch: *s.memo.rollout.watch, Peers: peers,
		Load: func(name string) *rollout.Content { return e.rollouts.load(shelf, name) },
	}
}

// storeRevision puts a new revision on the hub, where it must be before the binding names it. It says why if the hub refuses.
func (e *engine) storeRevision(ctx context.Context, s snapshot, d *decide.Decision) (refusal string, err error) {
	if d.Staging == nil {
		return "", nil
	}
	m := s.memo.rollout
	m.watch = d.Watch
	m.pruned = m.pruned && d.Staging.Store == nil && wire.Equal(s.stored.Spec.Rollout, d.Spec.Rollout)
	if d.Staging.Store == nil {
		return "", nil
	}
	switch err := e.rollouts.store(ctx, s.shelf(), d.Staging.Store, d.Staging.Rollout.Number, d.Spec.Resource); {
	case err == nil:
		return "", nil
	case apierrors.IsInvalid(err), apierrors.IsRequestEntityTooLargeError(err),
		apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return delivery.Redact(err.Error(), delivery.Decode(s.workload.Template)), nil
	default:
		if apierrors.IsAlreadyExists(err) {
			m.salt = rand.Text()
		}
		return "", fmt.Errorf("store its revision: %w", err)
	}
}

// pruneRevisions deletes the revisions that the binding, as written, no longer names. Those of a deleted object go with it.
func (e *engine) pruneRevisions(ctx context.Context, s snapshot, d *decide.Decision, written *work.ResourceBinding) error {
	m := s.memo.rollout
	if m == nil || d.Phase == decide.Deleted {
		return nil
	}
	if d.Staging != nil && d.Staging.Store != nil {
		m.salt = rand.Text()
	}
	if !m.pruned {
		if err := e.rollouts.prune(ctx, s.shelf(), written.Spec.Rollout); err != nil {
			return err
		}
		m.pruned = true
	}
	if written.Spec.Rollout == nil {
		s.memo.rollout = nil
	}
	return nil
}
