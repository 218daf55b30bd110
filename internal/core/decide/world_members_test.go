package decide_test

import (
	"bytes"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
)

// This file is the engine's side of the members: a pass queues an order, and a writer carries it out at some later step.

type order struct {
	decide.Action
	view   view
	life   *life
	source delivery.Source
	adopt  bool
	// last is how the last try went.
	last    decide.Result
	blocked bool
}

func (o *order) same(other *order) bool {
	if o.source.UID != other.source.UID || o.adopt != other.adopt || (o.Copy == nil) != (other.Copy == nil) {
		return false
	}
	if o.Copy != nil {
		return o.Copy.Manifest.Revision == other.Copy.Manifest.Revision
	}
	return (o.Verb == decide.Retain) == (other.Verb == decide.Retain) && reflect.DeepEqual(o.Removal, other.Removal)
}

func (o *memberObject) holds(wanted *order) bool {
	manifest := wanted.Copy.Manifest
	return o.marked() && manifest != nil && o.marks.UID == wanted.source.UID && o.manifest.Revision == manifest.Revision
}

func (w *world) act(a *app, v view, d *decide.Decision, lookOnly bool) (work.Spec, []workload.Observation) {
	e, results := &a.engine, map[string]decide.Result{}
	var observations []workload.Observation
	for _, action := range d.Actions {
		if action.Verb == decide.Forget {
			continue
		}
		c, next := indexOf(action.Cluster), &order{Action: action, view: v, life: v.object.life, source: e.source, adopt: d.Adopt}
		present, silent := a.copies[c], w.sites[c].silent()
		switch queued := e.orders[c]; {
		case silent, action.Verb == decide.Hold, lookOnly,
			action.Copy != nil && present.holds(next), action.Verb == decide.Retain && present.marked():
			e.orders[c] = nil
		case queued != nil && queued.same(next):
			next.last, next.blocked = queued.last, queued.blocked
			fallthrough
		default:
			e.orders[c] = next
		}
		if action.Copy == nil {
			listed := e.binding != nil && e.binding.Spec.RetainedIn(action.Cluster) != nil
			result := next.last
			result.Going = action.Verb == decide.Retain && !silent && !present.marked() && !listed && action.Reason != work.VersionNotServed
			results[action.Cluster] = result
		}
		observations = append(observations, w.observe(a, c, d, next))
	}
	spec := d.SpecAfter(results)
	if !lookOnly {
		e.reached = [fleetSize]bool{}
		for _, o := range observations {
			e.reached[indexOf(o.Cluster)] = o.Target && o.Delivery != workload.Applying
		}
	}
	return spec, slices.DeleteFunc(observations, func(o workload.Observation) bool {
		return d.In(o.Cluster).Copy == nil && !slices.Contains(spec.Leaving, o.Cluster)
	})
}

func (w *world) observe(a *app, c int, d *decide.Decision, next *order) workload.Observation {
	present := a.copies[c]
	o := workload.Observation{Cluster: next.Cluster, Target: next.Copy != nil && next.Copy.Target, Delivery: workload.Applying}
	switch {
	case next.Copy != nil && present.holds(next):
		o.Delivery = workload.Applied
	case next.Verb == decide.Hold:
		o.Delivery = workload.Delivery(next.Reason)
	case next.Copy == nil:
		o.Delivery = workload.Removing
	case next.blocked:
		o.Delivery = workload.AlreadyExists
	}
	if w.sites[c].silent() {
		o.Silence = &workload.Silence{}
		if entry := binding.Entry(d.Previous, next.Cluster); entry != nil {
			binding.Recall(&o, entry, "")
		}
	} else if present.marked() {
		o.Revision, o.Reading = present.manifest.Revision.Content, &workload.Reading{Verdict: muster.Progressing.Because("Starting", "")}
		replicas := &muster.Replicas{Desired: ptr.Deref(present.manifest.Replicas, 0)}
		if present.ready {
			o.Reading.Verdict, replicas.Ready, replicas.Available = muster.Healthy.Because("Ready", ""), replicas.Desired, replicas.Desired
		}
		if a.runsPods() {
			o.Reading.Replicas = replicas
		}
	}
	return o
}

// work gives an order one try.
func (w *world) work(a *app, c int) {
	switch o := a.engine.orders[c]; {
	case o == nil || o.last.Gone || w.sites[c].silent():
	case o.Copy != nil:
		w.deliver(a, c, o)
	case o.last.Retained == nil || o.last.Retained.Reason == work.InUse:
		o.last = w.takeToGate(a, c, o)
	}
}

func (w *world) deliver(a *app, c int, o *order) {
	present := a.copies[c]
	inTheWay := present != nil && !present.marked()
	if o.blocked = inTheWay && !o.adopt; o.blocked || w.cachedSuspended || a.isCustom() && w.sites[c].dropsVersion {
		return
	}
	w.wrote(a, c, "apply")
	w.judgeApply(a, c, o.view, inTheWay)
	if present == nil {
		present = &memberObject{ownsClaim: a.kind == statefulSet || a.kind == database}
	}
	present.source, present.marks, present.manifest, present.ready = o.life, o.source, o.Copy.Manifest, !a.runsPods()
	present.uses, present.newer, present.optionLost = append(present.uses, usesOf(a, present.manifest)...), false, false
	a.copies[c], a.engine.orders[c] = present, nil
}

func usesOf(a *app, manifest *delivery.Manifest) []string {
	return slices.DeleteFunc([]string{"blue", "green", "token", "data"}, func(name string) bool {
		named := a.runsPods() && bytes.Contains(manifest.JSON, []byte(`"`+name+`"`))
		return !named && (a.kind != database || name != "blue")
	})
}

// start has a copy's new pods come up, and its old ones go.
func (w *world) start(a *app, c int) {
	if o := a.copies[c]; o != nil && !o.ready {
		o.ready, o.uses = true, usesOf(a, o.manifest)
	}
}

func (w *world) wrote(a *app, c int, verb string) {
	w.writes++
	w.counts["write "+verb]++
	w.log("  %s %s in %s", verb, a.name, clusterNames[c])
}

func (w *world) takeToGate(a *app, c int, o *order) decide.Result {
	present := a.copies[c]
	switch {
	case !present.marked():
		return decide.Result{Gone: true}
	case o.Verb == decide.Retain:
		return decide.Result{}
	case present.marks.NewerThan(o.source):
		judgeNewer(a, c, o.view)
		present.newer = true
		return decide.Result{Gone: true}
	case a.binding == nil:
		return decide.Result{}
	}
	ruling := decide.Gate(o.Removal, w.evidence(a, c, o.Removal.Lookups()))
	w.counts["gate "+string(ruling.Verb)+" "+ruling.Reason]++
	if ruling.FreeClaims && present.ownsClaim {
		w.wrote(a, c, "free the claim of")
		judgeWrite(a, c, w.suspended)
		present.ownsClaim = false
	}
	if ruling.Verb == decide.Release {
		w.wrote(a, c, "release")
		w.judgeRelease(a, c)
		present.source = nil
	}
	if ruling.Verb == decide.Delete {
		w.wrote(a, c, "delete ("+string(ruling.Options.PropagationPolicy)+")")
		w.judgeDelete(a, c, o.view, ruling.Options)
		w.deleteInMember(a, c)
	}
	return decide.Result{Gone: !a.copies[c].marked(), Retained: ruling.Retained}
}

func (w *world) deleteInMember(a *app, c int) {
	a.copies[c] = nil
	if a.kind == namespace {
		w.guests[c] = false
		for _, inside := range w.apps {
			inside.copies[c] = nil
		}
	}
}

func (w *world) evidence(a *app, c int, lookups decide.Lookups) decide.Evidence {
	e := decide.Evidence{HoldsData: typeRules.For(a.copyType(), nil).HoldsData(), Hub: decide.HubState{
		Suspended: w.suspended, Preserved: w.promised(a, a.binding), Propagation: decide.Propagation(a.binding, a.copies[c].marks.UID),
	}}
	add := func(related decide.Related, uses bool) {
		if lookups.Contents {
			e.Contents = append(e.Contents, related)
		}
		if lookups.Users && uses {
			e.Users = append(e.Users, related)
		}
	}
	if w.guests[c] {
		add(decide.Related{Kind: "Pod", Name: "guest"}, w.usedByGuest(a, c))
	}
	for _, other := range w.apps {
		if other != a && other.copies[c] != nil {
			add(w.related(other, c), other.copies[c].names(a))
		}
	}
	if lookups.Claims && a.copies[c].ownsClaim {
		e.Claims = []decide.Related{{Kind: claim, Name: a.name + "-0"}}
	}
	return e
}

func (w *world) related(a *app, c int) decide.Related {
	related, b, cluster := decide.Related{Kind: a.kind, Name: a.name}, a.engine.binding, clusterNames[c]
	if !a.copies[c].marked() || b == nil || !b.Spec.Names(cluster) {
		return related
	}
	drains := !b.Spec.Targets(cluster) && slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task work.EvictionTask) bool {
		return task.FromCluster == cluster && task.PurgeMode != string(policy.PurgeNever)
	})
	related.Binding = a.name
	related.Leaving = w.cachedSites[c].evacuating || slices.Contains(b.Spec.Leaving, cluster) || drains || a.engine.object.life == nil
	return related
}

// collect ends a foreground deletion as the hub's garbage collector does, if admission lets it.
func (w *world) collect(a *app) {
	if !a.object.terminating || a.finalized {
		return
	}
	if b := a.binding; b == nil || decide.Propagation(b, a.object.life.uid) != metav1.DeletePropagationForeground || !decide.AwaitsCopies(b) {
		w.remove(a)
	}
}
