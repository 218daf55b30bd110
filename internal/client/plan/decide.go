package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
)

// outcome is what the engine would decide for one workload.
type outcome struct {
	key workload.Key
	// binding is empty if there is none, and object nil if it is gone.
	binding  *work.ResourceBinding
	object   *hubcache.Object
	workload workload.Workload
	kind     *kinds.Kind
	deleted  bool
	// unknown says why its placement cannot be told.
	unknown string

	// users are the workloads that it follows, and requiredIn their clusters.
	users      []*outcome
	requiredIn sets.Set[string]
	// first is the engine's next step, and final where it comes to rest.
	first, final desired.State
	// staging and rollout are nil unless it goes out in stages.
	staging *rollout.Staging
	rollout *Rollout
}

func (w *world) decideAll(keys []workload.Key) map[workload.Key]*outcome {
	outcomes := map[workload.Key]*outcome{}
	var pending []*outcome
	for _, key := range keys {
		o := w.look(key)
		switch {
		case o == nil:
			continue
		case o.workload.Type.GroupKind() == definitionKind:
			w.decide(o)
			w.expectTypes(o)
		}
		outcomes[key], pending = o, append(pending, o)
	}
	recorded := w.recordedDependencies()
	// Each dependency that gains a cluster is decided again, since it may have dependencies of its own.
	for ; len(pending) > 0; pending = pending[1:] {
		user := pending[0]
		w.decide(user)
		for _, key := range w.dependencies(user, recorded) {
			if o := outcomes[key]; o != nil && o.follow(user) {
				pending = append(pending, o)
			}
		}
	}
	return outcomes
}

// look returns nil for a workload whose object cannot be seen, though it may exist.
func (w *world) look(key workload.Key) *outcome {
	d := dialect.Owner(w.dialects, key.GroupKind)
	if d == nil {
		return nil
	}
	o, known := &outcome{key: key, binding: w.bindings[key], requiredIn: sets.New[string]()}, false
	if o.object, o.workload, known = dialect.Look(w.hub, d, key, o.binding); !known || o.object == nil && o.binding == nil {
		return nil
	}
	if o.binding == nil {
		o.binding = &work.ResourceBinding{}
	}
	if o.object == nil {
		ref := o.binding.Spec.Resource
		served, ok := w.hub.Type(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		if !ref.Deleted && (!ok || w.lists.hides(served.Resource(), key.Namespace)) {
			return nil
		}
		o.workload.Type, _ = binding.Copies(o.binding)
		o.workload.Preserve = o.binding.Spec.PreserveResourcesOnDeletion
	}
	o.kind = w.hub.Kind(o.workload.Type)
	if o.deleted = o.object == nil || o.object.DeletionTimestamp != nil && d.Finalizer() != ""; !o.deleted {
		w.doubt(o)
	}
	return o
}

// doubt holds a workload where it is if its placement rests on what the user may not read.
func (w *world) doubt(o *outcome) {
	holder, freeze := o.binding.Spec.Policy, o.workload.Freeze
	hidden := map[string]bool{
		"PropagationPolicy":        o.key.Namespace != "" && w.lists.hides(policy.PropagationPolicies, o.key.Namespace),
		"ClusterPropagationPolicy": w.lists.hides(policy.ClusterPropagationPolicies, ""),
	}
	cause := workload.Deferred
	switch {
	case o.key.GroupKind != o.workload.Type.GroupKind() && w.lists.hides(kubefed.TypeConfigs, kubefed.SystemNamespace):
		o.unknown, cause = "you may not read its FederatedTypeConfig", workload.Blocked
	case holder != nil && hidden[holder.Kind]:
		o.unknown = "you may not read its " + holder.Kind
	case w.blind && freeze == nil:
		o.unknown = "you may not list the clusters"
	default:
		return
	}
	o.workload.Freeze = cause.Because(muster.Unknown.Because("Hidden", "cannot be told"))
}

func (w *world) decide(o *outcome) {
	freeze := o.workload.Freeze
	if o.deleted || !o.isWorkload() {
		return
	}
	in := desired.Input{
		Key: o.key, Workload: &o.workload, Kind: o.kind, Fleet: w.clusters, Previous: o.binding.Spec,
		Presence: func(cluster string) muster.Presence { return w.presence(cluster, o.workload.Type) },
		Copies:   binding.RecallCopies(o.binding, w.now), RequiredIn: sets.List(o.requiredIn), Now: w.now, Exhaustive: true,
	}
	// The engine has seen these states for itself. How long they have lasted is not recorded.
	for _, entry := range o.binding.Status.AggregatedStatus {
		c := in.Copies[entry.ClusterName]
		c.State = entry.State
		in.Copies[entry.ClusterName] = c
	}
	o.first = desired.For(in)
	o.final = o.first
	if o.first.Placed.WaitingSince != nil {
		o.unknown = "not every cluster has reported its types"
		if placement.NeedsCapacity(&o.workload.Placement) {
			o.unknown = "it goes by free capacity, which the hub gathers only once a policy needs it"
		}
	}
	if tasks := o.first.Placed.GracefulEvictionTasks; freeze == nil && slices.ContainsFunc(tasks, drains) {
		in.Previous.Placed = o.first.Placed
		in.Previous.GracefulEvictionTasks = slices.DeleteFunc(slices.Clone(tasks), drains)
		o.final = desired.For(in)
	}
	w.stage(o, in)
}

func drains(task work.EvictionTask) bool { return task.PurgeMode != string(policy.PurgeNever) }

// expectTypes counts on the types that a definition brings to the members.
func (w *world) expectTypes(o *outcome) {
	for _, stop := range o.final.Copies {
		if served := w.types[stop.Cluster]; served != nil && stop.Manifest != nil && stop.Suspended == "" {
			for _, defined := range typesDefinedBy(stop.Manifest.Object()) {
				served.Insert(defined.GroupVersionKind)
			}
		}
	}
}

// recordedDependencies returns, by binding, the objects that follow it now.
func (w *world) recordedDependencies() map[string][]workload.Key {
	recorded := map[string][]workload.Key{}
	for key, b := range w.bindings {
		for _, by := range b.Spec.RequiredBy {
			id := binding.ID(key.Namespace, by.Name)
			recorded[id] = append(recorded[id], key)
		}
	}
	return recorded
}

// dependencies returns the objects that are to follow a workload. One that stands still keeps those that it has.
func (w *world) dependencies(o *outcome, recorded map[string][]workload.Key) (keys []workload.Key) {
	if o.deleted || o.key.Namespace == "" {
		return nil
	}
	kept := recorded[binding.ID(o.binding.Namespace, o.binding.Name)]
	switch freeze := o.workload.Freeze; {
	case freeze.StopsUpdates(), o.unknown != "" && o.workload.Policy == nil:
		return kept
	case !o.workload.PropagateDeps:
		return nil
	}
	named, err := o.final.Dependencies(o.kind)
	if err != nil {
		o.final.Verdict = new(muster.Unknown.Because("RuleFailed", "its dependencies cannot be told: %s", err))
		return kept
	}
	for _, dependency := range named {
		found, _ := dialect.Deliverable(w.hub, w.dialects, o.key, dependency) // predict starts again if the kind was unread
		keys = append(keys, found...)
	}
	return keys
}

// follow has a dependency go wherever user keeps a copy, and reports whether that is news.
func (o *outcome) follow(user *outcome) bool {
	users, clusters := len(o.users), len(o.requiredIn)
	if !slices.Contains(o.users, user) {
		o.users = append(o.users, user)
	}
	o.requiredIn.Insert(user.final.Abandoned...)
	for _, stop := range user.final.Copies {
		o.requiredIn.Insert(stop.Cluster)
	}
	for _, cluster := range user.final.Leaving {
		if user.workload.Suspension.Covers(cluster) {
			o.requiredIn.Insert(cluster)
		}
	}
	return len(o.users) > users || len(o.requiredIn) > clusters
}

// isWorkload reports whether the object has a binding, or is to get one.
func (o *outcome) isWorkload() bool {
	return o.binding.Name != "" || len(o.users) > 0 || !o.deleted && !o.workload.Freeze.Unwanted()
}

// releases reports whether the copies that leave stay in their clusters.
func (o *outcome) releases() bool {
	if o.deleted {
		return o.workload.Preserve
	}
	freeze := o.workload.Freeze
	preserve := o.binding.Spec.PreserveResourcesOnDeletion || slices.ContainsFunc(o.users, func(u *outcome) bool { return u.workload.Preserve })
	return preserve && freeze.Unwanted() && !freeze.Bars() && len(o.final.Holders) == 0
}

func (o *outcome) adopts() bool {
	return o.workload.Adopt || slices.ContainsFunc(o.users, func(u *outcome) bool { return u.workload.Adopt })
}
