package decide_test

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/placement"
)

// This file has the words of the tables.

var (
	web      = role{name: "web", kind: deployment}
	data     = role{name: "data", kind: claim}
	config   = role{name: "blue", kind: configMap}
	files    = role{name: "files", kind: bucket}
	pg       = role{name: "pg", kind: database}
	fedWeb   = role{name: "web", kind: deployment, federated: true}
	fedSpace = role{name: "shop", kind: namespace, federated: true}
)

// scene is a workload that starts out wanted in east and west.
type scene struct {
	role
	view
	binding work.ResourceBinding
	// extras change the facts that do not follow from the view.
	extras []func(*decide.Facts)
}

type event func(*scene)

func play(r role, events ...event) *scene {
	s := &scene{role: r, binding: work.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: r.key().Namespace, Name: r.name}}}
	s.object = object{life: &life{uid: "first", created: 1}, generation: 1, replicas: 2, config: "green"}
	s.rules, s.limit = rules{name: "policy", generation: 1, clusters: []string{"east", "west"}}, rules{name: "shop"}
	for _, happen := range events {
		happen(s)
	}
	return s
}

// decide finds the copy in east Healthy, and no other.
func (s *scene) decide() *decide.Decision {
	f := s.facts(s.view, &s.binding, time.Unix(1e9, 0))
	f.Copies = map[string]placement.Copy{"east": {State: muster.Healthy, Ready: 2, Available: 2}}
	for _, change := range s.extras {
		change(&f)
	}
	return new(decide.Decide(f))
}

// stored is a pass whose decision reaches the binding, and to which no member has answered.
func stored(s *scene) {
	s.binding.Spec, s.binding.Finalizers, s.binding.Annotations = s.decide().Spec, []string{muster.BindingFinalizer}, nil
}

func fact(change func(*decide.Facts)) event {
	return func(s *scene) { s.extras = append(s.extras, change) }
}

func edit(change func(*rules)) event {
	return func(s *scene) {
		s.rules.generation++
		change(&s.rules)
	}
}

func only(clusters ...string) event { return edit(func(r *rules) { r.clusters = clusters }) }
func failover(mode policy.PurgeMode) event {
	return edit(func(r *rules) { r.purge = mode })
}

func usedBy(users ...decide.User) event { return fact(func(f *decide.Facts) { f.Users = users }) }

func annotated(key, value string) event {
	return func(s *scene) { s.binding.Annotations = map[string]string{key: value} }
}

func retainedInWest(reason string) event {
	return func(s *scene) {
		s.binding.Spec.Leaving, s.binding.Spec.Retained = nil, []work.RetainedCopy{{Cluster: "west", Reason: reason}}
	}
}

var (
	byLabel         = only()
	preserving      = edit(func(r *rules) { r.preserve = true })
	notPreserving   = edit(func(r *rules) { r.preserve = false })
	dividing        = edit(func(r *rules) { r.divided = true })
	pruning         = edit(func(r *rules) { r.prune = true })
	suspendedInWest = edit(func(r *rules) { r.suspendedIn = "west" })
	pruned          = annotated(muster.PruneAnnotation, "west")
	inForeground    = annotated(muster.DeletionAnnotation, "first/Foreground")
	hubSuspended    = fact(func(f *decide.Facts) { f.Suspended = true })
	bindingDeleted  = fact(func(f *decide.Facts) { f.BindingDeleted = true })
	justPromised    = fact(func(f *decide.Facts) { f.Promised = true })
	westUnjoined    = fact(func(f *decide.Facts) { f.Fleet = f.Fleet[:west] })
	badDeleteOption = fact(func(f *decide.Facts) { f.Workload.DeleteOptionsErr = errUnreadable })
	westFull        = fact(func(f *decide.Facts) { f.Copies["west"] = placement.Copy{State: muster.Degraded, Unschedulable: 1} })
	neededInWest    = usedBy(decide.User{Binding: "web", NamesIn: []string{"west"}})
)

func noPolicy(s *scene) { s.rules = rules{} }
func anotherPolicy(s *scene) {
	s.rules = rules{name: "another", generation: 1, clusters: s.rules.clusters}
}
func edited(s *scene)         { s.object.generation++ }
func deleted(s *scene)        { s.object = object{} }
func terminating(s *scene)    { s.object.terminating = true }
func recreated(s *scene)      { s.object.life = &life{uid: "second", created: 2} }
func westTainted(s *scene)    { s.sites[west].tainted = true }
func westEvacuating(s *scene) { s.sites[west].evacuating = true }
func westDropsType(s *scene)  { s.sites[west].dropsVersion = true }

func takenOver(s *scene) {
	anotherPolicy(s)
	stored(s)
}

// onlyRetained leaves the binding with no copy but one that is retained in west.
func onlyRetained(s *scene) {
	retainedInWest(work.HoldsData)(s)
	s.binding.Spec.Clusters = nil
}

func allMislabelled(s *scene) {
	for c := range s.sites {
		s.sites[c].mislabelled = true
	}
}
