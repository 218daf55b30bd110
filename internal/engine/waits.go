package engine

import (
	"bytes"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/sequence"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
)

// waits finds out for one pass what must reach a cluster before the workload does. It reads only the engine's caches.
type waits struct {
	// result says when to look again.
	result
	// waiting is true once a copy has been held back for a dependency.
	waiting bool

	s            snapshot
	hub          *hubcache.Hub
	dialects     []dialect.Dialect
	bindings     *bindings
	dependencies *dependencies

	found         map[kinds.Dependency][]workload.Key
	prerequisites map[string][]sequence.Prerequisite // by revision
}

func (e *engine) waitsOf(s snapshot) *waits {
	w := &waits{s: s, hub: e.hub, dialects: e.dialects, bindings: &e.bindings, dependencies: &e.dependencies}
	if hookMayFail(s) {
		w.requeue(hookRecheck)
	}
	return w
}

// next is decide.Facts.Awaits.
func (w *waits) next(wanted *desired.Copy, needs []kinds.Dependency) (workload.Key, bool) {
	for _, need := range needs {
		if missing, waits := w.dependencies.awaited(w.objectsFor(need), wanted.Cluster); waits {
			w.waiting = true
			return missing, true
		}
	}
	return w.nextPrerequisite(wanted)
}

// objectsFor returns the hub objects that meet a dependency and can be delivered.
func (w *waits) objectsFor(need kinds.Dependency) []workload.Key {
	if keys, found := w.found[need]; found {
		return keys
	}
	keys, known := dialect.Deliverable(w.hub, w.dialects, w.s.key, need)
	if !known {
		w.requeue(urgentInterval)
		keys = []workload.Key{keyOf(need, w.s.key.Namespace)}
	}
	if w.found == nil {
		w.found = map[kinds.Dependency][]workload.Key{}
	}
	w.found[need] = keys
	return keys
}

// nextPrerequisite returns an object that is to reach a cluster before the workload first does, and has not.
func (w *waits) nextPrerequisite(wanted *desired.Copy) (workload.Key, bool) {
	s, cluster := &w.s, wanted.Cluster
	entry := binding.Entry(s.stored, cluster)
	delivered := entry != nil && (entry.Applied || entry.TemplateGeneration != 0 || entry.Revision != "")
	if delivered && s.stored.Spec.Resource.UID == s.object.UID {
		delete(s.memo.waitingSince, cluster)
		return workload.Key{}, false
	}
	isHook := s.workload.Hook != nil
	if isHook && !w.seesReleaseOfHook() {
		w.requeue(urgentInterval)
		return restOfRelease, true
	}
	ready := s.members.Member(cluster).Status.Ready
	since, waited := s.memo.waitingSince[cluster]
	if !waited || !ready {
		since = s.now
	}
	overdue := false
	for _, first := range w.prerequisitesOf(wanted) {
		patience := w.patienceFor(first, cluster)
		overdue = overdue || patience > 0
		if s.now.Sub(since) >= patience {
			continue
		}
		if s.memo.waitingSince == nil {
			s.memo.waitingSince = map[string]time.Time{}
		}
		s.memo.waitingSince[cluster] = since
		w.requeue(min(max(s.now.Sub(since)/10, 50*time.Millisecond), time.Second))
		return first.Key, ready || isHook
	}
	if !overdue {
		delete(s.memo.waitingSince, cluster)
	}
	return workload.Key{}, false
}

// prerequisitesOf is worked out once for each manifest. A federated object has none.
func (w *waits) prerequisitesOf(wanted *desired.Copy) []sequence.Prerequisite {
	s, revision := &w.s, wanted.Manifest.Revision.Content
	if first, known := w.prerequisites[revision]; known || s.copies.GroupKind() != s.key.GroupKind {
		return first
	}
	hub := sequence.Hub(w.deliverable)
	first := hub.Backends(sequence.Object{Key: s.key, JSON: s.object.JSON})
	if s.key.Namespace != "" {
		first = append(first, sequence.Namespace(s.key.Namespace))
	}
	if definition, custom := w.definition(); custom {
		first = append(append(first, definition), hub.Webhooks(s.key.Group)...)
	}
	if s.workload.Hook != nil {
		first = append(first, w.beforeHook()...)
	}
	if bytes.Contains(wanted.Manifest.JSON, []byte("serviceAccount")) {
		needed, _ := w.hub.Kind(s.copies).Dependencies(wanted.Manifest.Object()) // a rule that fails holds nothing up
		for _, dependency := range needed {
			if dependency.Kind == "ServiceAccount" {
				first = append(first, hub.Account(s.key.Namespace, dependency.Name)...)
			}
		}
	}
	if w.prerequisites == nil {
		w.prerequisites = map[string][]sequence.Prerequisite{}
	}
	w.prerequisites[revision] = first
	return first
}

// deliverable lists the objects of a kind, unless no policy has the hub watch it.
func (w *waits) deliverable(kind schema.GroupKind, namespace string) (found []sequence.Object) {
	watched := w.hub.Watched()
	if i := slices.IndexFunc(watched, func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == kind }); i >= 0 {
		objects, _ := w.hub.List(watched[i], namespace)
		for _, object := range objects {
			found = append(found, sequence.Object{Key: object.Key(), JSON: object.JSON})
		}
	}
	return found
}
