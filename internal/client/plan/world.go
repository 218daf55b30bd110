package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/forecast"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube/mirror"
)

// world is a hub that stands still, as the engine would see it.
type world struct {
	lists *lists
	// documents are taken for applied.
	documents []*document
	now       time.Time
	hub       *hubcache.Hub
	fleet     *fleet.Fleet
	dialects  []dialect.Dialect
	bindings  map[workload.Key]*work.ResourceBinding
	rollouts  rollouts

	// With blind, the members include those that only bindings give away.
	members *forecast.Members
	blind   bool
}

func openWorld(ctx context.Context, o Options, lists *lists, documents []*document, now time.Time) (*world, error) {
	clients, err := dialFrozen(o.Hub, lists, documents)
	if err != nil {
		return nil, err
	}
	w := &world{lists: lists, documents: documents, now: now, dialects: o.Dialects(), fleet: fleet.New(clients, member.Options{}, func(_, _ *fleet.Member) {})}
	unheeded := hubcache.Options{Rules: o.Rules, ObjectChanged: func(mirror.Change[hubcache.Object]) {}, KindChanged: func(schema.GroupKind) {}}
	if w.hub, err = hubcache.Open(ctx, clients, unheeded); err != nil {
		return nil, err
	}
	for _, d := range documents {
		if err := w.fillDefaults(o, d); err != nil {
			return nil, d.fault(err)
		}
	}
	if err := w.readBindings(ctx); err != nil {
		return nil, err
	}
	if err := w.readRollouts(ctx); err != nil {
		return nil, err
	}
	for _, d := range w.dialects {
		d.StartWatches(dialect.Host{
			Hub: w.hub, Fleet: w.fleet, Wake: func(...workload.Key) {},
			Binding: func(key workload.Key) *work.ResourceBinding { return w.bindings[key] },
		})
	}
	if err := w.hub.WaitForSync(ctx); err != nil {
		return nil, err
	}
	w.readFleet()
	return w, nil
}

// fillDefaults does the hub's defaulting for a document that it could not be shown.
func (w *world) fillDefaults(o Options, d *document) error {
	if d.unchecked == "" {
		return nil
	}
	if custom, err := w.hub.DefaultCustom(d.applied); custom || o.Default == nil {
		return err
	}
	return o.Default(d.applied)
}

func (w *world) readBindings(ctx context.Context) error {
	resources := []schema.GroupVersionResource{work.ResourceBindings}
	if !w.lists.only {
		resources = append(resources, work.ClusterResourceBindings)
	}
	w.bindings = map[workload.Key]*work.ResourceBinding{}
	for _, resource := range resources {
		var bindings *mirror.Mirror[work.ResourceBinding]
		hubcache.StartMirror(w.hub, &bindings, mirror.Options[work.ResourceBinding]{Resource: resource})
		if err := w.hub.WaitForSync(ctx); err != nil {
			return err
		}
		for _, b := range bindings.All() {
			w.bindings[workload.KeyOfBinding(b)] = b
			w.hub.Watch(schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind))
		}
	}
	return nil
}

// readFleet takes each member as its registration's status describes it.
func (w *world) readFleet() {
	members := w.fleet.Snapshot()
	w.members = forecast.MembersOf(members)
	if !w.lists.hides(cluster.Clusters, "") && !w.lists.hides(kubefed.Clusters, kubefed.SystemNamespace) {
		return
	}
	// One kind of registration may be hidden because it is not in use. A stranger in a binding shows that it is.
	strangers := sets.New[string]()
	for _, b := range w.bindings {
		strangers.Insert(slices.DeleteFunc(b.Spec.Named(), func(name string) bool { return members.Member(name) != nil })...)
	}
	w.blind = len(w.members.Clusters) == 0 || len(strangers) > 0
	for name := range strangers {
		w.members.Clusters = append(w.members.Clusters, &workload.Cluster{Name: name})
	}
	slices.SortFunc(w.members.Clusters, func(a, b *workload.Cluster) int { return cmp.Compare(a.Name, b.Name) })
}

// predict works out every workload. Doing so can turn up further kinds to read, such as a dependency's, and then it starts again.
func (w *world) predict(ctx context.Context) (map[workload.Key]*forecast.Outcome, error) {
	world := &forecast.World{
		Hub: w.hub, Dialects: w.dialects, Members: w.members, Bindings: w.bindings,
		RolloutPolicy: w.rollouts.policyFor, Revision: w.rollouts.load, Limit: w.limits(ctx), Review: w.review, Now: w.now,
	}
	for {
		kinds := w.hub.Watched()
		keys, err := w.keys(ctx, kinds)
		if err != nil {
			return nil, err
		}
		if outcomes, err := world.Decide(ctx, keys); err != nil || len(w.hub.Watched()) == len(kinds) {
			return outcomes, err
		}
	}
}

// keys waits for the objects of some kinds, and returns all that may be workloads.
func (w *world) keys(ctx context.Context, kinds []schema.GroupVersionKind) ([]workload.Key, error) {
	keys := sets.KeySet(w.bindings)
	for _, kind := range kinds {
		err := wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
			objects, known := w.hub.List(kind, "")
			for _, object := range objects {
				keys.Insert(object.Key())
			}
			return known, nil
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(keys, func(key workload.Key, _ sets.Empty) bool {
		return w.lists.only && !slices.Contains(w.lists.own, key.Namespace)
	})
	return slices.SortedFunc(maps.Keys(keys), workload.CompareKeys), nil
}
