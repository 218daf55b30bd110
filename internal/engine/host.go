package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube"
)

// HubState implements member.Host. It reads the hub itself: a cache may not show yet what the user has just been promised.
func (e *engine) HubState(ctx context.Context, id string, source types.UID) (state decide.HubState, err error) {
	// The decision to delete came from the caches.
	if err := e.hub.Stale(); err != nil {
		return state, err
	}
	namespace, name := binding.SplitID(id)
	resource, _ := work.BindingsIn(namespace)
	b, err := kube.Decode[work.ResourceBinding](e.hub.JSON.Resource(resource, namespace).Get(ctx, name))
	if err != nil {
		return state, fmt.Errorf("read its binding: %w", err)
	}
	state.Propagation = decide.Propagation(b, source)
	if state.Preserved, err = e.promised(ctx, b); err != nil {
		return state, err
	}
	settings, err := e.hub.Typed.CoreV1().ConfigMaps(muster.SystemNamespace).Get(ctx, muster.HubConfigMap, metav1.GetOptions{})
	if err != nil {
		return state, fmt.Errorf("read whether the hub is suspended: %w", err)
	}
	state.Suspended = settings.Data[hubcache.SuspendedKey] == "true"
	return state, nil
}

// promised reports whether a binding's copies are to outlive their hub object, by its own policy or that of a workload it follows.
func (e *engine) promised(ctx context.Context, b *work.ResourceBinding) (bool, error) {
	holders := []*work.ResourceBinding{b}
	for _, id := range binding.RequiredBy(b) {
		if user := e.bindings.byID(id); user != nil {
			holders = append(holders, user)
		}
	}
	for _, holder := range holders {
		key := workload.KeyOfBinding(holder)
		d := e.dialectOf(key.GroupKind)
		if holder.Spec.PreserveResourcesOnDeletion || d == nil {
			return true, nil
		}
		if promised, err := d.Preserves(ctx, holder, e.lastKnown(key)); promised || err != nil {
			return promised, err
		}
	}
	return false, nil
}

// lastKnown returns a hub object as it is, or as it was when the hub reported its deletion. It may be nil.
func (e *engine) lastKnown(key workload.Key) *hubcache.Object {
	object := e.hub.Any(key)
	if m := e.memoOf(key); object == nil && m != nil {
		return m.sawDeleted.Load()
	}
	return object
}

// Suspended implements member.Host.
func (e *engine) Suspended() bool {
	settings := e.settings.Get(muster.SystemNamespace, muster.HubConfigMap)
	return settings != nil && settings.Data[hubcache.SuspendedKey] == "true"
}

// Kind implements member.Host.
func (e *engine) Kind(gvk schema.GroupVersionKind) *kinds.Kind { return e.hub.Kind(gvk) }

// Claims implements member.Host.
func (e *engine) Claims(id, cluster string) bool {
	b := e.bindings.byID(id)
	return b != nil && b.Spec.Names(cluster)
}

// Recorded implements member.Host.
func (e *engine) Recorded(id, cluster string) *work.ClusterStatus {
	if b := e.bindings.byID(id); b != nil {
		return binding.Entry(b, cluster)
	}
	return nil
}

// Leaves implements member.Host.
func (e *engine) Leaves(id, cluster string) bool {
	b, m := e.bindings.byID(id), e.fleet.Snapshot().Member(cluster)
	if b == nil || m == nil || b.Status.Reason == reasonTypeNotServed {
		return false
	}
	spec := &b.Spec
	drains := slices.ContainsFunc(spec.GracefulEvictionTasks, func(task work.EvictionTask) bool {
		return task.FromCluster == cluster && task.PurgeMode != string(policy.PurgeNever)
	})
	return m.Evacuating || slices.Contains(spec.Leaving, cluster) || drains && !spec.Targets(cluster) || e.hub.Any(workload.KeyOfBinding(b)) == nil
}

// CopyKinds implements member.Host.
func (e *engine) CopyKinds(namespace string) (found []schema.GroupKind) {
	for _, b := range e.bindings.in(namespace).In(namespace) {
		if kind, _ := binding.Copies(b); !slices.Contains(found, kind.GroupKind()) {
			found = append(found, kind.GroupKind())
		}
	}
	slices.SortFunc(found, func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	return found
}

// CopyChanged implements member.Host.
func (e *engine) CopyChanged(id string) {
	// A pass looks at every copy, so the news of many is gathered for one.
	const perCopy = 3 * time.Millisecond
	if b := e.bindings.byID(id); b != nil {
		e.wakeAfter(workload.KeyOfBinding(b), member.Routine, min(time.Duration(max(len(b.Spec.Clusters)-manyCopies, 0))*perCopy, time.Second))
	}
}

// KindChanged implements member.Host.
func (e *engine) KindChanged(cluster string, kind schema.GroupKind) {
	e.wakeWhere(func(i *interest) bool { return i.copies == kind && i.names(cluster) })
}

// MemberChanged implements member.Host.
func (e *engine) MemberChanged(cluster string) { e.fleet.Refresh(cluster) }
