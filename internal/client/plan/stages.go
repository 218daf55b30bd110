package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/forecast"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

// Rollout says in which stages a workload's revision goes out.
type Rollout struct {
	// Policy is the RolloutPolicy, as "namespace/name".
	Policy   string               `json:"policy,omitempty"`
	Revision int64                `json:"revision"`
	Phase    work.RolloutPhase    `json:"phase"`
	Paused   bool                 `json:"paused,omitempty"`
	Stages   []work.StageProgress `json:"stages"`
}

// rollouts are the hub's RolloutPolicies, and the revisions that its bindings may name.
type rollouts struct {
	policies  []*rollout.Policy
	revisions map[types.NamespacedName]*rollout.Content
}

func (w *world) readRollouts(ctx context.Context) error {
	// Those for the whole hub count even when only one namespace is read.
	for _, namespaces := range [][]string{nil, {muster.SystemNamespace}} {
		var policies *mirror.Mirror[rollout.Policy]
		hubcache.StartMirror(w.hub, &policies, mirror.Options[rollout.Policy]{Resource: muster.RolloutPolicies, Namespaces: namespaces, Digest: rollout.ReadPolicy})
		if err := w.hub.WaitForSync(ctx); err != nil {
			return err
		}
		w.rollouts.policies = append(w.rollouts.policies, policies.All()...)
	}

	shelves := sets.New[query]()
	for key, b := range w.bindings {
		if copies, _ := binding.Copies(b); b.Spec.Rollout != nil {
			shelf := rollout.ShelfOf(key, copies.GroupKind())
			shelves.Insert(query{resource: shelf.Resource, namespace: shelf.Namespace, labels: muster.RevisionOfLabel})
		}
	}
	w.rollouts.revisions = map[types.NamespacedName]*rollout.Content{}
	for q := range shelves {
		items, err := w.lists.read(ctx, q)
		if err != nil {
			return err
		}
		for _, item := range items {
			stored, err := rollout.ReadStored(q.resource, item)
			if err != nil {
				return err
			}
			w.rollouts.revisions[types.NamespacedName{Namespace: q.namespace, Name: stored.Name}] = stored.Content
		}
	}
	return nil
}

func (r *rollouts) policyFor(subject rollout.Subject) *rollout.Policy {
	return rollout.Select(subject, r.policies)
}

func (r *rollouts) load(shelf rollout.Shelf, name string) *rollout.Content {
	return r.revisions[types.NamespacedName{Namespace: shelf.Namespace, Name: name}]
}

// rolloutOf returns nil for a workload that does not go out in stages.
func rolloutOf(o *forecast.Outcome) *Rollout {
	if o.Staging == nil || o.Staging.Rollout == nil {
		return nil
	}
	r := o.Staging.Outline()
	return &Rollout{Policy: r.Policy, Revision: r.Number, Phase: r.Phase, Paused: r.Paused, Stages: r.Stages}
}

// lastGoodIn returns the manifest of a cluster that is known to wait on the last good revision, or nil.
func lastGoodIn(o *forecast.Outcome, entry *work.ClusterStatus) *delivery.Manifest {
	if o.Staging == nil || entry.Reason != string(workload.Waiting) && entry.Reason != string(workload.DispatchSuspended) {
		return nil
	}
	manifest := o.Staging.LastGood(entry.ClusterName)
	if manifest == nil || entry.Revision != "" && entry.Revision != manifest.Revision.Content {
		return nil
	}
	return manifest
}

// stageOf names the stage that is to bring a cluster the revision, if that is under way.
func (r *Rollout) stageOf(cluster string) string {
	if r == nil || r.Phase != work.RolloutProgressing {
		return ""
	}
	if at := slices.IndexFunc(r.Stages, func(s work.StageProgress) bool { return slices.Contains(s.Clusters, cluster) }); at >= 0 {
		return r.Stages[at].Name
	}
	return ""
}

func (p *page) rollout(r *Rollout) {
	if r == nil || r.Policy == "" {
		return
	}
	phase := string(r.Phase)
	if r.Paused {
		phase += ", paused"
	}
	p.line(plain, "  Stages of RolloutPolicy %s (revision %d, %s):", r.Policy, r.Revision, phase)
	for i, stage := range r.Stages {
		parts := []string{some(stage.Clusters, len(stage.Clusters))}
		if stage.Manual && !stage.Approved {
			parts = append(parts, "takes an approval")
		}
		if stage.Soak.Duration > 0 {
			parts = append(parts, fmt.Sprint("soaks for ", stage.Soak.Duration))
		}
		if len(stage.Clusters) == 0 {
			parts = []string{"no cluster, so it is skipped"}
		}
		p.line(plain, "    %d. %s: %s", i+1, stage.Name, strings.Join(parts, "; "))
	}
}
