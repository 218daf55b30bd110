package engine

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube/mirror"
)

// interest is which changes concern a workload, so that no other wakes it.
type interest struct {
	source, copies schema.GroupKind
	// clusters are those that its binding names, sorted.
	clusters []string
	// considers reports whether placement could choose a cluster. It may be nil.
	considers func(*workload.Cluster) bool
	// wholeFleet is true when any member's coming, going or silence may change its placement or the reason it has none.
	wholeFleet bool
	// needsRoom is true when it waits for capacity.
	needsRoom bool
}

func interestOf(s snapshot, d *decide.Decision) *interest {
	w, placed := &s.workload, &d.Desired
	undecided := w.Freeze != nil && w.Freeze.Cause == workload.Undecided
	unsettled := s.memo.state != muster.Healthy || placed.Refusal != nil || !placed.RecheckAt.IsZero()
	i := &interest{
		source: s.key.GroupKind, copies: s.copies.GroupKind(), clusters: d.Spec.Named(), considers: w.Selects,
		wholeFleet: placed.Refusal != nil || w.Failover != nil || w.Preference != nil || undecided || w.Unmatched,
		needsRoom:  placement.NeedsCapacity(&w.Placement) && unsettled,
	}
	if rules := w.Placement; w.Selects == nil && w.Freeze == nil && d.Phase != decide.Deleted {
		i.considers = func(c *workload.Cluster) bool { return placement.Considers(&rules, c) }
	}
	return i
}

func (i *interest) names(cluster string) bool {
	_, found := slices.BinarySearch(i.clusters, cluster)
	return found
}

func (e *engine) wake(key workload.Key, priority member.Priority) { e.wakeAfter(key, priority, 0) }

func (e *engine) wakeAfter(key workload.Key, priority member.Priority, delay time.Duration) {
	if m := e.memoOf(key); m != nil {
		priority = max(priority, member.Priority(m.owed.Load()))
	}
	e.backlog.add(key)
	e.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority)), After: delay}, key)
}

// wakeAll takes a change that touches a few workloads for fresh work, and one that touches many for bulk.
func (e *engine) wakeAll(keys ...workload.Key) {
	const few = 10
	priority := member.Bulk
	if len(keys) <= few && e.started.Load() {
		priority = member.Fresh
	}
	for _, key := range keys {
		e.wake(key, priority)
	}
}

// wakerFor returns wakeAll for the pass of one workload, whose dependencies are no further along than it is.
func (e *engine) wakerFor(cause workload.Key) func(...workload.Key) {
	return func(keys ...workload.Key) {
		e.backlog.addFor(cause, keys...)
		e.wakeAll(keys...)
	}
}

func (e *engine) wakeWhere(concerned func(*interest) bool) { e.wakeWhereAs(member.Bulk, concerned) }

func (e *engine) wakeWhereAs(priority member.Priority, concerned func(*interest) bool) {
	for key, value := range e.records.Range {
		// A workload that is being looked at has no interest yet, and may have read the facts before this change.
		if i := value.(*memo).interest.Load(); i == nil || concerned(i) {
			e.wake(key.(workload.Key), priority)
		}
	}
}

func (e *engine) objectChanged(change mirror.Change[hubcache.Object]) {
	old, now := change.Old, change.New
	switch {
	case now == nil:
		if m := e.memoOf(old.Key()); m != nil && !change.Listed {
			m.sawDeleted.Store(old)
		}
		e.wake(old.Key(), e.fairness.priority(share{namespace: old.Namespace}, time.Now()))
	case old == nil && change.Listed:
		e.wake(now.Key(), member.Bulk)
	case old == nil || old.Digest != now.Digest || now.DeletionTimestamp != nil:
		e.wake(now.Key(), e.fairness.priority(share{now.Namespace, old == nil}, time.Now()))
	default:
		e.wake(now.Key(), member.Routine)
	}
}

func (e *engine) bindingChanged(change mirror.Change[work.ResourceBinding]) {
	switch b := change.New; {
	case b == nil:
		e.wake(workload.KeyOfBinding(change.Old), member.Routine)
		e.wakeAll(e.dependencies.followersOf(binding.ID(change.Old.Namespace, change.Old.Name))...)
	case change.Listed:
		e.hub.Watch(schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind))
		e.wake(workload.KeyOfBinding(b), member.Bulk)
	default:
		e.wake(workload.KeyOfBinding(b), member.Routine)
	}
}

func (e *engine) kindChanged(kind schema.GroupKind) {
	e.wakeWhere(func(i *interest) bool { return i.source == kind || i.copies == kind })
}

// memberChanged wakes the workloads that a change to a member can affect.
func (e *engine) memberChanged(old, now *fleet.Member) {
	either := cmp.Or(now, old)
	involves := func(i *interest) bool {
		return i.names(either.Name) || i.considers != nil && (old != nil && i.considers(old.Cluster) || now != nil && i.considers(now.Cluster))
	}
	if old != nil && now != nil && standingChanged(old, now) {
		now.Link.NamespacesChanged() // other overrides may apply
	}
	if old != nil && now != nil && old.Status.Silence == nil && now.Status.Silence != nil {
		e.wakeWhereAs(member.Alarm, func(i *interest) bool { return i.names(now.Name) })
	}
	if old == nil || now == nil || standingChanged(old, now) {
		e.wakeWhere(func(i *interest) bool { return i.wholeFleet || involves(i) })
	} else {
		roomChanged := !equality.Semantic.DeepEqual(old.Free, now.Free)
		e.wakeWhere(func(i *interest) bool {
			typeChanged := !slices.Equal(old.Status.Types[i.copies], now.Status.Types[i.copies]) || (old.Status.Types == nil) != (now.Status.Types == nil)
			return (typeChanged || roomChanged && i.needsRoom) && involves(i)
		})
	}
	for _, m := range []*fleet.Member{old, now} {
		if m != nil && (old == nil || now == nil || old.Secret() != now.Secret()) {
			secret := m.Secret()
			e.wake(workload.Key{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: secret.Namespace, Name: secret.Name}, member.Routine)
		}
	}
}

// standingChanged reports a change to anything but a member's types and capacity.
func standingChanged(old, now *fleet.Member) bool {
	before, after := *old.Cluster, *now.Cluster
	before.Free, after.Free = nil, nil
	return !reflect.DeepEqual(before, after) || old.Link != now.Link ||
		old.Status.Trying != now.Status.Trying || old.Status.Ready != now.Status.Ready || old.Status.Silence != now.Status.Silence ||
		!slices.Equal(old.Status.Undiscovered, now.Status.Undiscovered)
}
