// Package drain moves workloads off a member and back, a few at a time.
// It moves nothing itself: it puts a request on each binding, and the engine makes before it breaks.
package drain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/plan"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/forecast"
)

// The reasons why a workload stays.
const (
	// Pinned means that its policy leaves it no other cluster.
	Pinned = "Pinned"
	// NoRoom means that the other clusters cannot take it.
	NoRoom = "NoRoom"
	// HoldsData means that its data would stay behind.
	HoldsData = "HoldsData"
	// RunsOnce means that moving it would start its work again.
	RunsOnce = "RunsOnce"
	// Frozen means that its placement is not to change, or that no policy decides it.
	Frozen = "Frozen"
	// NotAvailable means that its replacement did not become available.
	NotAvailable = "NotAvailable"
)

// Workload is one that has a copy in the member, or had. Its JSON form is public.
type Workload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Before and After are its targets. After is foreseen until it has moved.
	Before []work.TargetCluster `json:"before"`
	After  []work.TargetCluster `json:"after,omitempty"`
	// Reason and Message say why it stays, in whole or in part.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`

	binding string
	// passive is true when it runs no pods, and begun when an earlier run asked it to move.
	passive, begun bool
}

// Ref names the hub object as kubectl would take it.
func (w *Workload) Ref() string { return strings.ToLower(w.Kind) + "/" + w.Name }

func (w *Workload) String() string {
	if w.Namespace == "" {
		return w.Ref()
	}
	return fmt.Sprintf("%s (namespace %s)", w.Ref(), w.Namespace)
}

func (w *Workload) stay(reason, format string, args ...any) {
	w.Reason, w.Message = reason, fmt.Sprintf(format, args...)
}

// Plan is what a drain, or its undoing, does. Its JSON form is public.
type Plan struct {
	Cluster string `json:"cluster"`
	// Moves are to be made, in order. After Run, they are those that were made.
	Moves []*Workload `json:"moves"`
	// Stays are the workloads that run pods or hold data, and cannot move.
	Stays []*Workload `json:"stays"`
	// Passive counts by kind the copies that stay on purpose: DaemonSets, and objects with no pods of their own.
	Passive map[string]int `json:"passive,omitempty"`

	// back is true when the workloads return.
	back bool
}

// Options choose what moves.
type Options struct {
	plan.Options
	Cluster string
	// Selector chooses hub objects by their labels.
	Selector labels.Selector
	// MoveStateful also moves workloads that use claims. The claims stay behind.
	MoveStateful bool
}

// Preview says what draining the member would move, and what it would leave.
func Preview(ctx context.Context, o Options) (*Plan, error) { return preview(ctx, o, false) }

// PreviewReturn says what undoing the member's drain would move.
func PreviewReturn(ctx context.Context, o Options) (*Plan, error) { return preview(ctx, o, true) }

func preview(ctx context.Context, o Options, back bool) (*Plan, error) {
	asked := map[workload.Key]bool{}
	outcomes, err := plan.Supposing(ctx, o.Options, func(members []*workload.Cluster, bindings map[workload.Key]*work.ResourceBinding) {
		for _, c := range members {
			c.Cordoned = c.Cordoned || c.Name == o.Cluster && !back
		}
		for key, b := range bindings {
			asked[key] = slices.Contains(muster.DrainedFrom(b.Annotations), o.Cluster)
			supposed := *b
			supposed.Annotations = labels.Merge(b.Annotations, labels.Set{muster.DrainAnnotation: request(b, o.Cluster, !back)})
			bindings[key] = &supposed
		}
	})
	if err != nil {
		return nil, err
	}
	p := &Plan{Cluster: o.Cluster, Moves: []*Workload{}, Stays: []*Workload{}, Passive: map[string]int{}, back: back}
	for _, key := range slices.SortedFunc(maps.Keys(outcomes), workload.CompareKeys) {
		outcome := outcomes[key]
		if outcome.Object == nil || !o.Selector.Matches(labels.Set(outcome.Object.Labels)) {
			continue
		}
		switch w := describe(outcome, asked[key]); {
		case back && asked[key]:
			p.Moves = append(p.Moves, w)
		case !back && outcome.Binding.Spec.Names(o.Cluster):
			p.sort(w, outcome, o.MoveStateful)
		}
	}
	// What serves pods must reach a cluster before them, and leave it after them.
	rank := func(w *Workload) int {
		switch {
		case w.passive != back:
			return 0
		case w.begun:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(p.Moves, func(a, b *Workload) int { return cmp.Compare(rank(a), rank(b)) })
	return p, nil
}

// request returns the value of a binding's annotation with or without a cluster.
func request(b *work.ResourceBinding, cluster string, drained bool) string {
	clusters := slices.DeleteFunc(muster.DrainedFrom(b.Annotations), func(name string) bool { return name == cluster })
	if drained {
		clusters = append(clusters, cluster)
	}
	return strings.Join(clusters, ",")
}

func describe(o *forecast.Outcome, begun bool) *Workload {
	ref := o.Object.Reference()
	return &Workload{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: o.Key.Namespace, Name: o.Key.Name,
		Before: o.Binding.Spec.Clusters, After: o.Final.Spec.Clusters,
		binding: o.Binding.Name, passive: !o.Kind.RunsPods(delivery.Decode(o.Workload.Template)), begun: begun,
	}
}

// sort puts a workload with a copy in the member among the moves, the stays or the passive.
func (p *Plan) sort(w *Workload, o *forecast.Outcome, moveStateful bool) {
	spec, entry := &o.Binding.Spec, binding.Entry(o.Binding, p.Cluster)
	retained := spec.RetainedIn(p.Cluster)
	changes := !slices.EqualFunc(w.Before, w.After, func(a, b work.TargetCluster) bool { return a.Name == b.Name && share(a) == share(b) })
	switch {
	case retained != nil && (!w.passive || retained.Reason == work.HoldsData):
		w.stay(HoldsData, "its copy is retained, since %s; `muster prune` deletes it", retained.Message)
	case entry != nil && entry.Finished, isIdle(spec, p.Cluster):
		p.Passive[w.Kind]++
		return
	case o.Kind.UsesData(delivery.Decode(o.Workload.Template)) && !w.begun && (!moveStateful || w.passive && !changes) && (!w.passive || o.Kind.HoldsData()):
		w.stay(HoldsData, "its data would stay behind; --move-stateful moves a workload without it")
	case w.passive:
		if p.Passive[w.Kind]++; changes {
			p.Moves = append(p.Moves, w)
		}
		return
	case o.Final.Desired.Once:
		w.stay(RunsOnce, "moving it would start its work again; wait for it to end, or delete it")
	case o.Workload.Freeze != nil:
		w.stay(Frozen, "%s", o.Workload.Freeze.Message)
	case o.Workload.Suspension.Covers(p.Cluster):
		w.stay(Frozen, "its policy suspends dispatching")
	case changes || !runsIn(w.After, p.Cluster):
		p.Moves = append(p.Moves, w)
		return
	default:
		w.stay(whyNowhereElse(o.First.Desired.PassedOver, p.Cluster))
	}
	w.After = nil
	p.Stays = append(p.Stays, w)
}

// share is -1 for a kind without replicas.
func share(target work.TargetCluster) int32 {
	if target.Replicas == nil {
		return -1
	}
	return *target.Replicas
}

func runsIn(targets []work.TargetCluster, cluster string) bool {
	return slices.ContainsFunc(targets, func(t work.TargetCluster) bool { return t.Name == cluster && share(t) != 0 })
}

func isSource(spec *work.Spec, cluster string) bool {
	return slices.ContainsFunc(spec.GracefulEvictionTasks, func(t work.EvictionTask) bool { return t.FromCluster == cluster })
}

// isIdle reports whether the copy in a cluster is scaled to zero.
func isIdle(spec *work.Spec, cluster string) bool {
	return !isSource(spec, cluster) && slices.ContainsFunc(spec.Clusters, func(t work.TargetCluster) bool { return t.Name == cluster && share(t) == 0 })
}

func whyNowhereElse(passedOver []work.PassedOver, cluster string) (reason, format, details string) {
	reason, format = Pinned, "its policy leaves it no other cluster%s"
	var parts []string
	for _, group := range passedOver {
		if strings.Contains(group.Reason, " room") {
			reason, format = NoRoom, "there is no room elsewhere%s"
		}
		if !slices.Equal(group.Clusters, []string{cluster}) {
			parts = append(parts, fmt.Sprintf("%d %s", group.Count, group.Reason))
		}
	}
	if len(parts) > 0 {
		details = ": " + strings.Join(parts, ", ")
	}
	return reason, format, details
}
