// Package forecast runs the engine's decisions to where they come to rest, and writes nothing.
// `muster plan` prints that, and admission warns of it.
package forecast

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
)

// World is a hub as the engine would see it.
type World struct {
	Hub      *hubcache.Hub
	Dialects []dialect.Dialect
	Members  *Members
	// Bindings are those of all the workloads that may matter.
	Bindings map[workload.Key]*work.ResourceBinding
	// RolloutPolicy returns the policy that selects a workload, and Revision a stored revision. Either may be nil.
	RolloutPolicy func(rollout.Subject) *rollout.Policy
	Revision      func(shelf rollout.Shelf, name string) *rollout.Content
	// Limit returns the clusters that a namespace may use.
	Limit func(namespace string) workload.ClusterLimit
	// Review, unless nil, sees each outcome before it is decided. It may freeze the workload, or return false to leave it out.
	Review func(*Outcome) bool
	Now    time.Time
}

// Outcome is what the engine would decide for one workload.
type Outcome struct {
	Key workload.Key
	// Binding is blank if there is none, and Object nil if it is gone.
	Binding  *work.ResourceBinding
	Object   *hubcache.Object
	Workload workload.Workload
	// Copies is the type of the copies, and Kind their rules.
	Copies schema.GroupVersionKind
	Kind   *kinds.Kind
	// Users are the workloads that it is to follow.
	Users []workload.Key

	// First is the engine's next step, and Final where it comes to rest. A rollout that has failed rests where it is.
	First, Final decide.Decision
	// Staging is nil unless it goes out in stages.
	Staging *rollout.Staging

	declared map[workload.Key]decide.User
	// follows are the objects that it has declared itself to.
	follows   []workload.Key
	decisions int
}

// IsWorkload reports whether the object has a binding, or is to get one.
func (o *Outcome) IsWorkload() bool { return o.Binding.Name != "" || o.Final.Phase == decide.Wanted }

// run is one call of Decide.
type run struct {
	*World
	outcomes map[workload.Key]*Outcome
	pending  []*Outcome
	queued   map[*Outcome]bool
	byID     map[string]*work.ResourceBinding
	// followers has, by binding, the objects that follow it now.
	followers map[string][]workload.Key
}

// Decide returns the outcomes of some workloads, and of the objects that follow them.
func (w *World) Decide(ctx context.Context, keys []workload.Key) (map[workload.Key]*Outcome, error) {
	r := &run{
		World: w, outcomes: map[workload.Key]*Outcome{}, queued: map[*Outcome]bool{},
		byID: map[string]*work.ResourceBinding{}, followers: map[string][]workload.Key{},
	}
	for key, b := range w.Bindings {
		r.byID[binding.ID(b.Namespace, b.Name)] = b
		for _, user := range binding.RequiredBy(b) {
			r.followers[user] = append(r.followers[user], key)
		}
	}
	for _, key := range keys {
		// Definitions go first, since they bring the types that others need.
		if o := r.outcome(key); o != nil && o.Copies.GroupKind() == decide.DefinitionKind {
			r.decide(o)
			w.Members.expectTypes(&o.Final)
		}
	}
	for ; len(r.pending) > 0 && ctx.Err() == nil; r.pending = r.pending[1:] {
		o := r.pending[0]
		delete(r.queued, o)
		r.decide(o)
		r.declare(o)
	}
	r.followNamespaces()
	return r.outcomes, ctx.Err()
}

// followNamespaces has the copies that would be spared go after all, where their whole namespace is deleted.
func (r *run) followNamespaces() {
	type place struct{ cluster, namespace string }
	deleted := map[place]decide.Removal{}
	for _, o := range r.outcomes {
		for _, action := range o.Final.Actions {
			if action.Verb == decide.Delete && action.Removal.TakesContents() {
				deleted[place{action.Cluster, o.Key.Name}] = decide.Removal{Cause: action.Removal.Cause}
			}
		}
	}
	for _, o := range r.outcomes {
		for i, action := range o.Final.Actions {
			removal, goes := deleted[place{action.Cluster, o.Key.Namespace}]
			if goes && action.Copy == nil && !action.Removal.Cascade {
				o.Final.Actions[i] = decide.Action{Cluster: action.Cluster, Verb: decide.Delete, Message: "with its namespace", Removal: removal}
			}
		}
	}
}

// outcome returns nil for a workload whose object cannot be seen, though it may exist.
func (r *run) outcome(key workload.Key) *Outcome {
	d := dialect.Owner(r.Dialects, key.GroupKind)
	if known := r.outcomes[key]; known != nil || d == nil {
		return known
	}
	o, known := &Outcome{Key: key, Binding: r.Bindings[key], declared: map[workload.Key]decide.User{}}, false
	if o.Object, o.Workload, known = dialect.Look(r.Hub, d, key, o.Binding); !known || o.Object == nil && o.Binding == nil {
		return nil
	}
	if o.Binding == nil {
		o.Binding = &work.ResourceBinding{}
	}
	o.Copies = o.Workload.Type
	if ref := o.Binding.Spec.Resource; o.Object == nil {
		if _, served := r.Hub.Type(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)); !served && !ref.Deleted {
			return nil
		}
		o.Copies, _ = binding.Copies(o.Binding)
	}
	o.Kind = r.Hub.Kind(o.Copies)
	if r.Review != nil && !r.Review(o) {
		return nil
	}
	r.outcomes[key] = o
	r.enqueue(o)
	return o
}

func (r *run) enqueue(o *Outcome) {
	const mostDecisions = 20 // scripts can make dependencies form a ring
	if !r.queued[o] && o.decisions < mostDecisions {
		r.pending, r.queued[o] = append(r.pending, o), true
	}
}

func (r *run) decide(o *Outcome) {
	o.decisions++
	facts := r.facts(o)
	o.First = decide.Decide(facts)
	o.Final = o.First
	if tasks := o.First.Spec.GracefulEvictionTasks; o.Workload.Freeze == nil && slices.ContainsFunc(tasks, drains) {
		drained := *o.Binding
		drained.Spec.Placed, drained.Spec.RemovalRequests = o.First.Spec.Placed, o.First.Spec.RemovalRequests
		drained.Spec.GracefulEvictionTasks = slices.DeleteFunc(slices.Clone(tasks), drains)
		drained.Spec.Leaving = o.Binding.Spec.Named()
		facts.Binding = &drained
		o.Final = decide.Decide(facts)
	}
	if o.Staging = o.Final.Staging; o.Staging == nil {
		return
	}
	if outline := o.Staging.Outline(); outline != nil {
		if verdict := o.Staging.Verdict(outline); verdict != nil {
			o.Final.Verdict = verdict
			return
		}
	}
	complete := *facts.Binding
	complete.Spec.Rollout = nil
	facts.Binding, facts.Rollout = &complete, decide.RolloutFacts{}
	o.Final = decide.Decide(facts)
}

func drains(task work.EvictionTask) bool { return task.PurgeMode != string(policy.PurgeNever) }

func (r *run) facts(o *Outcome) decide.Facts {
	facts := decide.Facts{
		Key: o.Key, Object: dialect.Facts(dialect.Owner(r.Dialects, o.Key.GroupKind), o.Object), Workload: o.Workload, Kind: o.Kind,
		Users: r.usersOf(o), Binding: o.Binding, Fleet: r.Members.Clusters, Copies: binding.RecallCopies(o.Binding, r.Now),
		Presence: func(cluster string) muster.Presence { return r.Members.Presence(cluster, o.Copies) },
		Now:      r.Now, Exhaustive: true,
	}
	if o.Key.Namespace != "" {
		facts.Limit = r.Limit(o.Key.Namespace)
	}
	// The engine has seen these states for itself. How long they have lasted is not recorded.
	for _, entry := range o.Binding.Status.AggregatedStatus {
		c := facts.Copies[entry.ClusterName]
		c.State = entry.State
		facts.Copies[entry.ClusterName] = c
	}
	if o.Object != nil {
		subject := rollout.SubjectOf(o.Key, o.Copies.GroupKind(), o.Object)
		facts.Rollout.Policy = r.RolloutPolicy(subject)
		facts.Rollout.Peers = rollout.RecordedPeers(subject, facts.Rollout.Policy, o.Binding, r.Bindings)
		facts.Rollout.Load = func(name string) *rollout.Content {
			return r.Revision(rollout.ShelfOf(o.Key, o.Copies.GroupKind()), name)
		}
	}
	return facts
}

// usersOf goes by the binding of a user that is not being decided, as the engine does after a restart.
func (r *run) usersOf(o *Outcome) (users []decide.User) {
	o.Users = nil
	for _, key := range slices.SortedFunc(maps.Keys(o.declared), workload.CompareKeys) {
		user := o.declared[key]
		users = append(users, user)
		if len(user.NamesIn)+len(user.MayUseIn) > 0 {
			o.Users = append(o.Users, key)
		}
	}
	for _, id := range binding.RequiredBy(o.Binding) {
		if b := r.byID[id]; b != nil {
			if _, declared := o.declared[workload.KeyOfBinding(b)]; !declared {
				users, o.Users = append(users, decide.UserOf(b)), append(o.Users, workload.KeyOfBinding(b))
			}
		}
	}
	return users
}

// declare has a workload's dependencies decided again, if it now needs them elsewhere.
func (r *run) declare(o *Outcome) {
	namesIn := map[workload.Key][]string{}
	for _, key := range slices.Concat(o.follows, r.followers[binding.ID(o.Binding.Namespace, o.Binding.Name)]) {
		namesIn[key] = nil
	}
	for _, need := range o.Final.Needs {
		found, _ := dialect.Deliverable(r.Hub, r.Dialects, o.Key, need.Dependency) // a kind that is unread has no copy to remove
		for _, key := range found {
			namesIn[key] = append(namesIn[key], need.Clusters...)
		}
	}
	o.follows = slices.SortedFunc(maps.Keys(namesIn), workload.CompareKeys)
	for _, key := range o.follows {
		user := o.Final.AsUserAtRest(o.Binding.Name)
		user.NamesIn = namesIn[key]
		if dependency := r.outcome(key); dependency != nil {
			if earlier, declared := dependency.declared[o.Key]; !declared || !reflect.DeepEqual(earlier, user) {
				dependency.declared[o.Key] = user
				r.enqueue(dependency)
			}
		}
	}
}
