package status

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/internal/core/workload"
)

// strategy is a StatefulSet's update strategy, as its readers understand it.
type strategy appsv1.StatefulSetUpdateStrategy

func (s strategy) onDelete() bool { return s.Type == appsv1.OnDeleteStatefulSetStrategyType }

// byRevision is true when readers compare the two revisions, for want of a partition to count against.
func (s strategy) byRevision() bool {
	return !s.onDelete() && (s.RollingUpdate == nil || s.RollingUpdate.Partition == nil)
}

// due is how many of the replicas are to be updated.
func (s strategy) due(replicas int32) int32 {
	switch {
	case s.onDelete():
		return 0
	case s.byRevision():
		return replicas
	}
	return max(0, replicas-*s.RollingUpdate.Partition)
}

// update is how far one copy's update has come, by its own strategy.
type update struct {
	// owed replicas have yet to be updated.
	owed int32
	// mixed is true while the copy has two revisions, on purpose or not.
	mixed bool
	// onCurrent replicas are on the older of the two.
	onCurrent int32
}

func updateOf(t *target, hubs strategy) update {
	if !t.current {
		return update{owed: hubs.due(t.replicas.Desired) - upToDate(t), onCurrent: created(t)}
	}
	own := lenient[struct{ UpdateStrategy strategy }](t.spec).UpdateStrategy
	status := lenient[appsv1.StatefulSetStatus](t.status)
	u := update{own.due(t.replicas.Desired) - upToDate(t), status.CurrentRevision != status.UpdateRevision, status.CurrentReplicas}
	if own.byRevision() && u.mixed {
		u.owed = max(u.owed, 1)
	}
	if hubs.byRevision() && !own.byRevision() && u.owed <= 0 { // an override keeps old replicas, which the hub's readers must not wait for
		u.mixed, u.onCurrent = false, created(t)
	}
	return u
}

func statefulSetStatus(h *hub) any {
	h.requireGeneration()
	set := object[appsv1.StatefulSet](h)
	wanted, hubs := ptr.Deref(set.Spec.Replicas, 1), strategy(set.Spec.UpdateStrategy)
	updates := make(map[*target]update, len(h.targets))
	for _, t := range h.targets {
		updates[t] = updateOf(t, hubs)
	}
	r := h.counters(wanted)
	status := appsv1.StatefulSetStatus{Replicas: r.Current, ReadyReplicas: r.Ready, CollisionCount: set.Status.CollisionCount}

	// Readers count updated replicas against the hub's partition, and each copy has a partition of its own.
	owed := h.combine(func(t *target) int32 { return updates[t].owed })
	status.UpdatedReplicas = min(r.Current, max(r.UpToDate, hubs.due(wanted)))
	if owed > 0 {
		status.UpdatedReplicas = max(0, min(r.Current, hubs.due(wanted)-owed))
	}
	status.CurrentReplicas = min(r.Current, h.level(wanted, func(t *target) int32 { return updates[t].onCurrent }))
	mixed := h.first(func(t *target) bool { return updates[t].mixed || updates[t].owed > 0 && t.current && hubs.byRevision() }) != nil
	status.CurrentRevision, status.UpdateRevision = revisions(&set, mixed, h.settled())

	unfinished := func(t *target) bool { return updates[t].owed > 0 || ready(t) < t.replicas.Desired }
	updated := status.UpdatedReplicas >= hubs.due(wanted)
	if hubs.byRevision() {
		updated = status.CurrentRevision == status.UpdateRevision
	}
	misleading := updated && r.Ready >= wanted && (!h.settled() || h.first(unfinished) != nil)
	if misleading && h.failed && wanted > 0 { // kstatus must get to see the failure, and the others must still wait
		status.ReadyReplicas, misleading = wanted-1, false
	}
	status.AvailableReplicas = min(r.Available, status.ReadyReplicas)
	status.ObservedGeneration = h.observe(misleading)
	status.Conditions = conditionsAs[appsv1.StatefulSetCondition](h, h.holdBack(func(t *target) bool {
		// kstatus reads no counter under OnDelete, which an override may have replaced.
		rolling := !lenient[struct{ UpdateStrategy strategy }](t.spec).UpdateStrategy.onDelete()
		return (misleading || hubs.onDelete()) && rolling && (unfinished(t) || created(t) != t.replicas.Desired)
	}))
	return status
}

// revisions names the hub's own template, since members' revisions differ with their overrides and versions.
// The two differ while any copy has two.
func revisions(set *appsv1.StatefulSet, mixed, settled bool) (current, update string) {
	template, _ := json.Marshal(set.Spec.Template) // it was decoded from JSON
	current, update = set.Status.CurrentRevision, set.Name+"-"+workload.Hash(template)[:10]
	switch {
	case mixed && (current == "" || current == update):
		return set.Name + "-previous", update
	case !mixed && (settled || current == ""):
		return update, update
	}
	return current, update
}
