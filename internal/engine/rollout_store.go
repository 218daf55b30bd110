package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// rollouts follows the hub's RolloutPolicies, and reads and writes its stored revisions.
type rollouts struct {
	client                       *kube.Client
	policies                     *mirror.Mirror[rollout.Policy]
	controllerRevisions, secrets *mirror.Mirror[rollout.Stored]
	linked                       rolloutLinks
}

func (r *rollouts) watch(h *hubcache.Hub, wakeWhere func(func(*interest) bool)) {
	r.client = h.JSON
	hubcache.StartMirror(h, &r.policies, mirror.Options[rollout.Policy]{
		Resource: muster.RolloutPolicies,
		Digest:   rollout.ReadPolicy,
		Changed: func(change mirror.Change[rollout.Policy]) {
			wakeWhere(func(i *interest) bool {
				return slices.ContainsFunc([]*rollout.Policy{change.Old, change.New}, func(p *rollout.Policy) bool {
					return p != nil && (p.Names(i.source) || p.Names(i.copies))
				})
			})
		},
	})
	stored := func(resource schema.GroupVersionResource) mirror.Options[rollout.Stored] {
		return mirror.Options[rollout.Stored]{
			Resource: resource, LabelSelector: muster.RevisionOfLabel,
			Digest: func(answer json.RawMessage) (*rollout.Stored, error) { return rollout.ReadStored(resource, answer) },
		}
	}
	hubcache.StartMirror(h, &r.controllerRevisions, stored(rollout.ControllerRevisions))
	hubcache.StartMirror(h, &r.secrets, stored(rollout.Secrets))
}

func (r *rollouts) policyFor(subject rollout.Subject) *rollout.Policy {
	return rollout.Select(subject, append(r.policies.In(subject.Namespace), r.policies.In(muster.SystemNamespace)...))
}

func (r *rollouts) on(shelf rollout.Shelf) *mirror.Mirror[rollout.Stored] {
	if shelf.Resource == rollout.Secrets {
		return r.secrets
	}
	return r.controllerRevisions
}

func (r *rollouts) load(shelf rollout.Shelf, name string) *rollout.Content {
	if stored := r.on(shelf).Get(shelf.Namespace, name); stored != nil {
		return stored.Content
	}
	return nil
}

func (r *rollouts) store(ctx context.Context, shelf rollout.Shelf, content *rollout.Content, number int64, owner work.ObjectReference) error {
	if r.load(shelf, content.Name()) != nil {
		return nil
	}
	_, err := r.on(shelf).Wrote(r.client.Resource(shelf.Resource, shelf.Namespace).Create(ctx, shelf.Object(content, number, owner)))
	return err
}

// prune deletes the revisions on a shelf that a recorded rollout, which may be nil, does not name.
func (r *rollouts) prune(ctx context.Context, shelf rollout.Shelf, recorded *work.Rollout) error {
	for _, stored := range r.on(shelf).In(shelf.Namespace) {
		named := func(revision work.Revision) bool { return revision.StoredIn == stored.Name }
		if stored.Labels[muster.RevisionOfLabel] != shelf.Label || !strings.HasPrefix(stored.Name, muster.RevisionPrefix) ||
			recorded != nil && (named(recorded.Revision) || slices.ContainsFunc(recorded.History, named)) {
			continue
		}
		options := *metav1.NewPreconditionDeleteOptions(string(stored.UID))
		err := r.client.Resource(shelf.Resource, shelf.Namespace).Delete(ctx, stored.Name, options) //nolint:forbidigo // on the hub
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete an old revision: %w", err)
		}
	}
	return nil
}
