package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/helm"
	"muster.dev/muster/internal/core/sequence"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// hookRecheck is how often an undelivered hook is looked at. It fails if that lasts, and no event would say so.
const hookRecheck = 3 * time.Second

// restOfRelease reads "it waits for the rest of its release".
var restOfRelease = workload.Key{GroupKind: schema.GroupKind{Kind: "the rest of"}, Name: "its release"}

// sighting is when the engine first looked at a hub object.
type sighting struct {
	uid types.UID
	at  time.Time
}

// seesReleaseOfHook reports whether the caches show all that Helm wrote before a hook. Each kind has a watch of its own.
func (w *waits) seesReleaseOfHook() bool {
	seen := &w.s.memo.hookSeen
	if seen.uid != w.s.object.UID {
		*seen = sighting{w.s.object.UID, w.s.now}
		clear(w.s.memo.waitingSince)
	}
	unread := func(gvk schema.GroupVersionKind) bool {
		_, known := w.hub.Get(gvk, "", "")
		return !known
	}
	// A kind that cannot be listed must not stop every hook.
	return w.hub.CurrentAsOf().After(seen.at) && (w.s.now.Sub(seen.at) > sequence.Patience || !slices.ContainsFunc(w.hub.Watched(), unread))
}

// beforeHook returns what is to reach a cluster, or to leave it, before the hook starts there.
func (w *waits) beforeHook() (first []sequence.Prerequisite) {
	s := &w.s
	for _, gvk := range w.hub.Watched() {
		namespace := s.key.Namespace
		if served, _ := w.hub.Type(gvk); !served.Namespaced {
			namespace = ""
		}
		objects, _ := w.hub.List(gvk, namespace)
		for _, other := range objects {
			if patience := sequence.HookPatience(s.object, s.workload.Hook.Release, gvk.GroupKind(), other); patience > 0 {
				first = append(first, sequence.Prerequisite{Key: other.Key(), Until: sequence.Current, Patience: patience})
			}
		}
	}
	if _, after := helm.Timing(s.object); after {
		for _, b := range slices.Concat(w.bindings.namespaced.In(s.key.Namespace), w.bindings.clusterScoped.All()) {
			key, holder := workload.KeyOfBinding(b), b.Spec.Policy
			if holder != nil && holder.Kind == s.workload.Policy.Kind && holder.Name == s.workload.Policy.Name && w.hub.Any(key) == nil {
				first = append(first, sequence.Prerequisite{Key: key, Until: sequence.Gone, Patience: sequence.Patience})
			}
		}
	}
	// The order decides what the binding says, and each change to that is a write.
	slices.SortFunc(first, func(a, b sequence.Prerequisite) int { return workload.CompareKeys(a.Key, b.Key) })
	return first
}

func hookMayFail(s snapshot) bool {
	if s.workload.Hook == nil || s.workload.Freeze != nil {
		return false
	}
	entries := s.stored.Status.AggregatedStatus
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry work.ClusterStatus) bool { return !entry.Applied })
}

// Undelivered says why a new object would reach no member, if there is a reason. The edit need hold only its metadata.
func (p *Previewer) Undelivered(ctx context.Context, edit dialect.Edit) (why string, err error) {
	e, err := p.engine(ctx)
	if err != nil {
		return "", err
	}
	object, err := hubcache.NewObject(edit.JSON, kube.Type{GroupVersionKind: edit.Kind})
	d := e.dialectOf(edit.Kind.GroupKind())
	if err != nil || d == nil {
		return "", err
	}
	w := d.Resolve(object, nil)
	switch {
	case w.Freeze != nil && w.Freeze.Cause == workload.Unselected:
		return "no propagation policy selects it (`muster policy` prints one for a whole release)", nil
	case w.Freeze != nil:
		return w.Freeze.Message, nil
	}
	w.Overrides = nil // they would not apply to metadata alone
	placed := desired.For(desired.Input{
		Key: object.Key(), Workload: &w, Kind: e.hub.Kind(edit.Kind), Fleet: e.fleet.Snapshot().Clusters, Now: time.Now(),
		Presence: func(string) muster.Presence { return muster.Present },
	})
	if placed.Refusal != nil && placed.Refusal.State == muster.Missing {
		return placed.Refusal.Message, nil
	}
	return "", nil
}

// UnfinishedHooks says what has become of the chosen hooks in a namespace that Helm waits for, and that have not succeeded.
func (p *Previewer) UnfinishedHooks(ctx context.Context, namespace string, chosen func(metav1.Object) bool) (reports []string, err error) {
	e, err := p.engine(ctx)
	if err != nil {
		return nil, err
	}
	for _, b := range e.bindings.namespaced.In(namespace) {
		if b.Status.State == muster.Healthy {
			continue
		}
		key := workload.KeyOfBinding(b)
		hook := e.hub.Any(key)
		if hook == nil || hook.UID != b.Spec.Resource.UID || !helm.Awaits(key.GroupKind, hook) || !chosen(hook) {
			continue
		}
		// Helm acts on the hub object, which may be ahead of the binding and of the caches.
		live, err := e.hub.JSON.Resource(hook.Type.Resource(), namespace).Get(ctx, key.Name)
		verdict, outcome := b.Status.Verdict, status.RunOutcome(live)
		if err != nil || outcome.State == muster.Healthy {
			continue
		}
		if outcome.State.WorseThan(verdict.State) {
			verdict = outcome
		}
		reports = append(reports, fmt.Sprintf("the hook %s %s is %s (%s): %s", key.Kind, key.Name, verdict.State, verdict.Reason, verdict.Message))
	}
	slices.Sort(reports)
	return reports, nil
}
