package engine

import (
	"bytes"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/sequence"
	"muster.dev/muster/internal/core/workload"
)

// placingTime is how long an object that could go to a cluster has to be placed there, before it counts as going elsewhere.
const placingTime = 3 * time.Second

// awaitsTurn returns an object that is to reach a cluster before the workload first does, and has not.
func (d *dispatch) awaitsTurn(cluster string) (workload.Key, bool) {
	entry := binding.Entry(d.previous, cluster)
	if entry == nil || !entry.Applied && entry.TemplateGeneration == 0 && entry.Revision == "" {
		since, waited := d.memo.waitingSince[cluster]
		if !waited || !d.members.Member(cluster).Status.Ready {
			since = d.now
		}
		var overdue bool
		for _, first := range d.prerequisites() {
			patience := d.patienceFor(first, cluster)
			if overdue = overdue || patience > 0; d.now.Sub(since) >= patience {
				continue
			}
			if d.memo.waitingSince == nil {
				d.memo.waitingSince = map[string]time.Time{}
			}
			d.memo.waitingSince[cluster] = since
			d.lookAgain(min(max(d.now.Sub(since)/10, 50*time.Millisecond), time.Second))
			return first.Key, d.members.Member(cluster).Status.Ready
		}
		if overdue {
			return workload.Key{}, false
		}
	}
	delete(d.memo.waitingSince, cluster)
	return workload.Key{}, false
}

// prerequisites is worked out at most once in a pass. A Federated object has none.
func (d *dispatch) prerequisites() []sequence.Prerequisite {
	if d.first != nil || d.object == nil || d.workload.Type.GroupKind() != d.key.GroupKind {
		return d.first
	}
	hub := sequence.Hub(d.deliverable)
	d.first = append([]sequence.Prerequisite{}, hub.Backends(sequence.Object{Key: d.key, JSON: d.object.JSON})...)
	if d.hub.Schema(d.workload.Type) != nil {
		d.first = append(d.first, hub.Webhooks(d.key.Group)...)
	}
	if bytes.Contains(d.object.Template, []byte("serviceAccount")) {
		needed, _ := d.plan.Dependencies(d.hub.Kind(d.workload.Type)) // a rule that fails holds nothing up
		for _, dependency := range needed {
			if dependency.Kind == "ServiceAccount" {
				d.first = append(d.first, hub.Account(d.key.Namespace, dependency.Name)...)
			}
		}
	}
	return d.first
}

// deliverable lists the objects of a kind, unless no policy has the hub follow it.
func (e *engine) deliverable(kind schema.GroupKind, namespace string) (found []sequence.Object) {
	watched := e.hub.Watched()
	if i := slices.IndexFunc(watched, func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == kind }); i >= 0 {
		objects, _ := e.hub.List(watched[i], namespace)
		for _, object := range objects {
			found = append(found, sequence.Object{Key: object.Key(), JSON: object.JSON})
		}
	}
	return found
}

// patienceFor is zero for a prerequisite that has arrived in the cluster, or is not going to.
func (d *dispatch) patienceFor(first sequence.Prerequisite, cluster string) time.Duration {
	object, stored := d.hub.Any(first.Key), d.bindings.of(first.Key)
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
	switch w := d.dialect.Resolve(object, stored); {
	case w.Freeze != nil || !placement.Considers(&w.Placement, d.members.Member(cluster).Cluster):
		return 0
	case placed:
		return placingTime
	}
	return first.Patience
}
