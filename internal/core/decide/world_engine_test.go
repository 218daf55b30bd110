package decide_test

import (
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

// This file is the engine's pass, in the engine's order: gather, decide, declare needs, act, and report or end.

// engineState is what the engine holds of one workload. Only the revisions, which are on the hub, outlast a restart.
type engineState struct {
	object  object
	rules   rules
	binding *work.ResourceBinding

	source  delivery.Source
	copies  map[string]placement.Copy
	watch   rollout.Watch
	decided string
	orders  [fleetSize]*order
	// user and needs are what the workload has declared to its dependencies, and reached is where it has arrived as one.
	user    *decide.User
	needs   []decide.Need
	reached [fleetSize]bool

	revisions map[string]*rollout.Content
}

func indexOf(cluster string) int { return slices.Index(clusterNames, cluster) }

func (w *world) cached(a *app) view {
	v := view{object: a.engine.object, rules: a.engine.rules, sites: w.cachedSites}
	if shop := w.app("shop"); a.federated && shop.engine.object.life != nil && !shop.engine.object.terminating {
		v.limit = shop.engine.rules
	}
	return v
}

func (w *world) catchUp() {
	w.cachedSites, w.cachedSuspended = w.sites, w.suspended
	for _, a := range w.apps {
		a.engine.object, a.engine.rules, a.engine.binding = a.object, a.rules, a.binding
	}
}

func (w *world) restart() {
	for _, a := range w.apps {
		a.engine = engineState{revisions: a.engine.revisions}
		if a.binding != nil {
			a.engine.source, a.engine.copies = delivery.SourceOf(a.binding.Spec.Resource), binding.RecallCopies(a.binding, w.now)
		}
	}
	w.catchUp()
}

// gather returns false when there is nothing to decide, or the cache is known to be behind.
func (w *world) gather(a *app, v view) (decide.Facts, bool) {
	e, stored := &a.engine, a.engine.binding
	if v.object.life == nil && (stored == nil || !stored.Spec.Resource.Deleted && a.object.life != nil) {
		return decide.Facts{}, false
	}
	if stored == nil {
		stored = &work.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: a.key().Namespace, Name: a.name}}
	}
	f := a.facts(v, stored, w.now)
	if f.Object != nil && decide.PromiseChangesHands(&stored.Spec, f.Workload.Policy) && v.object != a.object {
		return decide.Facts{}, false
	}
	f.Users, f.Copies, f.Suspended = w.usersOf(a, stored), e.copies, w.cachedSuspended
	f.BindingDeleted = stored.DeletionTimestamp != nil && f.Object != nil && !w.terminating
	if going := f.Object == nil || f.Object.Terminating; going && e.binding != nil && !stored.Spec.Resource.Deleted {
		f.Promised = w.promised(a, stored)
	}
	f.Awaits = func(wanted *desired.Copy, needs []kinds.Dependency) (workload.Key, bool) {
		for _, need := range needs {
			if d := w.app(need.Name); d != nil && d.engine.object.life != nil && !d.engine.reached[indexOf(wanted.Cluster)] {
				return d.key(), true
			}
		}
		return workload.Key{}, false
	}
	f.Rollout.Watch, f.Rollout.Salt = e.watch, strconv.Itoa(w.next())
	f.Rollout.Load = func(name string) *rollout.Content { return e.revisions[name] }
	return f, true
}

func follows(b *work.ResourceBinding, user *app) bool {
	return slices.ContainsFunc(b.Spec.RequiredBy, func(by work.RequiredBy) bool { return by.Name == user.name })
}

func (w *world) usersOf(a *app, stored *work.ResourceBinding) (users []decide.User) {
	for _, u := range w.apps {
		if u.engine.user == nil {
			if u.engine.binding != nil && follows(stored, u) {
				users = append(users, decide.UserOf(u.engine.binding))
			}
			continue
		}
		user := *u.engine.user
		if at := slices.IndexFunc(u.engine.needs, func(n decide.Need) bool { return n.Name == a.name }); at >= 0 {
			user.NamesIn = u.engine.needs[at].Clusters
		}
		if len(user.NamesIn) > 0 || follows(stored, u) {
			users = append(users, user)
		}
	}
	return users
}

// promised reads the policies live.
func (w *world) promised(a *app, b *work.ResourceBinding) bool {
	promises := func(a *app, b *work.ResourceBinding) bool {
		return b.Spec.PreserveResourcesOnDeletion || !a.federated && a.rules.preserve
	}
	return promises(a, b) || slices.ContainsFunc(w.apps, func(u *app) bool {
		return follows(b, u) && u.engine.binding != nil && promises(u, u.engine.binding)
	})
}

// pass looks at a workload once. With putOff, a write of the binding that can wait is left to a later pass.
func (w *world) pass(a *app, putOff bool) {
	e, v := &a.engine, w.cached(a)
	f, ok := w.gather(a, v)
	if !ok {
		return
	}
	w.shown(a, v)
	d := decide.Decide(f)
	w.remember(a, &f, &d)
	if f.BindingDeleted && d.Phase == decide.Wanted {
		carried := *f.Binding
		carried.ObjectMeta = metav1.ObjectMeta{Namespace: carried.Namespace, Name: a.name, Annotations: carried.Annotations}
		w.store(a, &carried)
		return
	}
	if a.federated && d.Phase != decide.Deleted && !a.finalized {
		if a.object != v.object {
			return
		}
		a.finalized = true
	}
	isFollowed := slices.ContainsFunc(w.apps, func(d *app) bool { return d.engine.binding != nil && follows(d.engine.binding, a) })
	if len(d.Needs) > 0 || e.user != nil || isFollowed {
		e.user, e.needs = new(d.AsUser(f.Binding)), d.Needs
	}

	_, requested := f.Binding.Annotations[muster.PruneAnnotation]
	record := d.RecordFirst(f.Binding) || requested
	spec, observations := w.act(a, v, &d, record)
	if d.Ends(&spec) {
		w.end(a, v, &d)
		return
	}
	next := w.report(a, &d, spec, observations, record)
	if record || e.binding == nil || !binding.Same(f.Binding, next) {
		if putOff && !record || !w.store(a, next) {
			return
		}
		for c, cluster := range clusterNames {
			if !spec.Names(cluster) {
				e.orders[c] = nil
			}
		}
		if e.user != nil {
			e.user = new(d.AsUser(next))
		}
	}
	if a.current() {
		w.recorded(a, v)
	}
}

func (w *world) remember(a *app, f *decide.Facts, d *decide.Decision) {
	e := &a.engine
	if source := delivery.SourceOf(d.Spec.Resource); source.UID != e.source.UID || source.NewerThan(e.source) {
		e.source = source
	}
	if d.Previous != f.Binding {
		e.copies = nil
	}
	if d.Staging != nil {
		e.watch = *d.Watch
		if content := d.Staging.Store; content != nil {
			e.revisions[content.Name()] = content
		}
	}
	w.counts["decisions"]++
	for _, action := range d.Actions {
		w.counts["decide "+string(action.Verb)+" "+action.Reason]++
	}
	if decided := summary(d); decided != e.decided {
		e.decided = decided
		w.log("    %s: %s", a.name, decided)
	}
}

func (w *world) report(a *app, d *decide.Decision, spec work.Spec, observed []workload.Observation, record bool) *work.ResourceBinding {
	report := status.Report(observed, d.VerdictAfter(&spec))
	if d.Staging != nil && spec.Rollout != nil && !record {
		spec.Rollout, _ = d.Staging.Advance(report, nil)
		a.engine.watch = *d.Watch
	}
	copies := map[string]placement.Copy{}
	for _, r := range report.Copies {
		seen := placement.Copy{State: r.Verdict.State, Since: w.now}
		if old := a.engine.copies[r.Cluster]; old.State == seen.State {
			seen.Since = old.Since
		}
		if r.Replicas != nil {
			seen.Ready, seen.Available = r.Replicas.Ready, r.Replicas.Available
		}
		copies[r.Cluster] = seen
	}
	a.engine.copies = copies

	next := &work.ResourceBinding{ObjectMeta: d.Previous.ObjectMeta, Spec: spec}
	next.Status = binding.Status(report, d.Unscheduled, nil, d.Previous, w.now)
	next.Annotations = maps.Clone(next.Annotations)
	delete(next.Annotations, muster.PruneAnnotation)
	return next
}

// current is false when the hub would answer a write of the cached binding with a conflict.
func (a *app) current() bool { return a.engine.binding == a.binding }

func (w *world) store(a *app, next *work.ResourceBinding) bool {
	if !a.current() || a.binding == nil && w.terminating {
		return false
	}
	if a.binding == nil || !wire.Equal(a.binding.Spec, next.Spec) {
		w.log("    %s is stored: %s", a.name, brief(next.Spec))
	}
	next.Finalizers, next.UID = []string{muster.BindingFinalizer}, types.UID(a.name)
	binding.Seal(next)
	next.Generation++
	a.binding, a.engine.binding = next, next
	w.writes++
	if next.DeletionTimestamp == nil {
		a.oracle.bindingDeleted = false
	}
	w.judgeBinding(a)
	return true
}

func (w *world) end(a *app, v view, d *decide.Decision) {
	unaware := func(dependency *app) bool {
		b := dependency.engine.binding
		return b != nil && follows(b, a) && !b.Spec.PreserveResourcesOnDeletion
	}
	if !a.current() || d.Phase == decide.Deleted && d.Spec.PreserveResourcesOnDeletion && slices.ContainsFunc(w.apps, unaware) {
		return
	}
	if a.binding != nil {
		w.log("    %s ends", a.name)
		w.writes++
	}
	a.binding, a.engine = nil, engineState{object: a.engine.object, rules: a.engine.rules, revisions: a.engine.revisions}
	w.judgeBinding(a)
	a.oracle.bindingDeleted = false
	if d.Phase == decide.Deleted && a.object.terminating && a.object.life == v.object.life {
		w.remove(a)
		w.writes++
	}
}
