package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/kube"
)

const (
	pollInterval = 200 * time.Millisecond
	// failingPatience outlasts the engine's own try to put replicas that fit nowhere in another cluster.
	failingPatience = time.Minute
)

// Pace bounds a run.
type Pace struct {
	// InFlight is the most workloads that move at a time.
	InFlight int
	// MoveTimeout is how long one may take.
	MoveTimeout time.Duration
	Progress    func(string)
}

// move is one workload on its way.
type move struct {
	*Workload
	// began is zero until the request is on the binding, and failingSince while no destination is Degraded.
	began, failingSince time.Time
	// callingOff is true once the move has been given up.
	callingOff bool
}

// Run makes the plan's moves, until all have ended or ctx does. It outlasts an outage of the hub.
// A move off the member that does not complete is called off, and ends among the stays.
func (p *Plan) Run(ctx context.Context, hub *kube.Client, pace Pace) error {
	waiting, total := p.Moves, len(p.Moves)
	p.Moves = []*Workload{}
	var flying []*move
	var said string
	for len(waiting)+len(flying) > 0 {
		for len(waiting) > 0 && len(flying) < pace.InFlight && (len(flying) == 0 || flying[0].passive == waiting[0].passive) {
			flying, waiting = append(flying, &move{Workload: waiting[0]}), waiting[1:]
		}
		for _, m := range slices.Clone(flying) {
			ended, err := p.advance(ctx, hub, m, pace.MoveTimeout)
			switch {
			case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
				return fmt.Errorf("move %s: %w", m, err)
			case ended:
				flying = slices.DeleteFunc(flying, func(other *move) bool { return other == m })
				pace.Progress(fmt.Sprintf("[%d/%d] %s", total-len(waiting)-len(flying), total, p.record(m.Workload)))
			case err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) && said == "":
				said = "waiting for the hub: " + err.Error()
				pace.Progress(said)
			case err == nil:
				said = ""
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped with %d of %d workloads yet to move; those on their way go on. Run it again to resume", len(waiting)+len(flying), total)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

func (p *Plan) record(w *Workload) string {
	if w.Reason != "" {
		p.Stays = append(p.Stays, w)
		return fmt.Sprintf("%s: %s", w, w.Message)
	}
	p.Moves = append(p.Moves, w)
	return fmt.Sprintf("%s is in %s", w, Shares(w.After))
}

// advance looks once at a move's binding.
func (p *Plan) advance(ctx context.Context, hub *kube.Client, m *move, timeout time.Duration) (ended bool, err error) {
	resource, _ := work.BindingsIn(m.Namespace)
	bindings := hub.Resource(resource, m.Namespace)
	b, err := kube.Decode[work.ResourceBinding](bindings.Get(ctx, m.binding))
	if kube.IsAbsent(err, m.binding) {
		m.After = nil
		return true, nil
	} else if err != nil {
		return false, err
	}
	drained := !p.back && !m.callingOff
	if slices.Contains(muster.DrainedFrom(b.Annotations), p.Cluster) != drained {
		return false, ask(ctx, bindings, b, request(b, p.Cluster, drained))
	}
	now := time.Now()
	if m.began.IsZero() {
		m.began = now
	}
	m.After = b.Spec.Clusters
	late := now.Sub(m.began) > timeout
	if slices.Contains(b.Spec.DrainedFrom, p.Cluster) != drained {
		if late && m.Reason == "" {
			m.stay(Frozen, "the engine has not taken the request in %s; `muster status` says why", timeout)
		}
		return late, nil
	}
	if m.callingOff || p.settle(m, b) {
		return true, nil
	}

	failing := obstacle(b, p.Cluster)
	if failing == nil || failing.State != muster.Degraded {
		m.failingSince = time.Time{}
	} else if m.failingSince.IsZero() {
		m.failingSince = now
	}
	if !late && (m.failingSince.IsZero() || now.Sub(m.failingSince) < failingPatience) {
		return false, nil
	}
	m.stay(NotAvailable, "it has not moved in %s", timeout)
	if failing != nil {
		m.stay(NotAvailable, "its copy in %s is %s: %s", failing.ClusterName, failing.State, failing.Message)
		if failing.Reason == "Unschedulable" {
			m.Reason = NoRoom
		}
	}
	m.callingOff, m.began = drained && isSource(&b.Spec, p.Cluster), time.Time{}
	return !m.callingOff, nil
}

// settle reports whether the engine has done all that it can for a request that it has taken.
func (p *Plan) settle(m *move, b *work.ResourceBinding) bool {
	answers := func(cluster string) bool {
		entry := binding.Entry(b, cluster)
		return entry == nil || entry.LastSeen == nil
	}
	undelivered := slices.ContainsFunc(b.Spec.Clusters, func(t work.TargetCluster) bool {
		entry := binding.Entry(b, t.Name)
		return answers(t.Name) && (entry == nil || !entry.Applied)
	})
	switch retained := b.Spec.RetainedIn(p.Cluster); {
	case b.Spec.WaitingSince != nil, len(b.Spec.GracefulEvictionTasks) > 0 && (p.back || isSource(&b.Spec, p.Cluster)):
		return false
	case p.back || m.passive:
		return !undelivered
	case slices.Contains(b.Spec.Leaving, p.Cluster):
		return !answers(p.Cluster) // a silent member deletes its copy when it returns
	case runsIn(b.Spec.Clusters, p.Cluster):
		m.stay(NoRoom, "the other clusters cannot take all of it, so it is in %s", Shares(b.Spec.Clusters))
	case retained != nil:
		m.stay(HoldsData, "its copy is retained, since %s; `muster prune` deletes it", retained.Message)
	}
	return true
}

// obstacle returns the worst copy outside a cluster, unless all are Healthy.
func obstacle(b *work.ResourceBinding, cluster string) (worst *work.ClusterStatus) {
	for i := range b.Status.AggregatedStatus {
		entry := &b.Status.AggregatedStatus[i]
		if entry.ClusterName != cluster && entry.State != muster.Healthy && (worst == nil || entry.State.WorseThan(worst.State)) {
			worst = entry
		}
	}
	return worst
}

// ask writes the request on the binding as it was just read. If that has changed since, the next look tries again.
func ask(ctx context.Context, bindings kube.Resource, b *work.ResourceBinding, clusters string) error {
	annotations := map[string]any{muster.DrainAnnotation: clusters}
	if clusters == "" {
		annotations[muster.DrainAnnotation] = nil
	}
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": b.ResourceVersion, "annotations": annotations}}
	_, err := bindings.Patch(ctx, b.Name, types.MergePatchType, patch)
	return err
}
