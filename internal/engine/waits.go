package engine

import (
	"bytes"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/sequence"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
)

// placingTime is how long an object that could go to a cluster has to be placed there, before it counts as going elsewhere.
const placingTime = 3 * time.Second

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
	return &waits{s: s, hub: e.hub, dialects: e.dialects, bindings: &e.bindings, dependencies: &e.dependencies}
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
		return first.Key, ready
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
	if w.hub.Schema(s.copies) != nil {
		first = append(first, hub.Webhooks(s.key.Group)...)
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

// patienceFor is zero for a prerequisite that has arrived in the cluster, or is not going to.
func (w *waits) patienceFor(first sequence.Prerequisite, cluster string) time.Duration {
	object, stored := w.hub.Any(first.Key), w.bindings.of(first.Key)
	if object == nil {
		return 0
	}
	placed := stored != nil && stored.Spec.Resource.UID == object.UID
	if placed && binding.Entry(stored, cluster) != nil {
		entry := binding.Entry(stored, cluster)
		underWay := !entry.Applied && !entry.State.WorseThan(muster.Unknown)
		if underWay || first.Healthy && entry.State != muster.Healthy {
			return first.Patience
		}
		return 0
	}
	switch other := w.s.dialect.Resolve(object, stored); {
	case other.Freeze != nil || !placement.Considers(&other.Placement, w.s.members.Member(cluster).Cluster):
		return 0
	case placed:
		return placingTime
	}
	return first.Patience
}
