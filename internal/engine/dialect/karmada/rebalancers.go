package karmada

import (
	"context"
	"log/slog"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/api/karmada/apps"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

// rebalancers turns WorkloadRebalancers into requests to place afresh, and reports on them.
type rebalancers struct {
	host dialect.Host
	all  *mirror.Mirror[apps.WorkloadRebalancer]
}

func keyOf(ref apps.ObjectReference) workload.Key {
	return workload.Key{GroupKind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: ref.Namespace, Name: ref.Name}
}

func (r *rebalancers) watch(host dialect.Host) {
	r.host = host
	hubcache.StartMirror(host.Hub, &r.all, mirror.Options[apps.WorkloadRebalancer]{
		Resource: apps.WorkloadRebalancers,
		Changed: func(change mirror.Change[apps.WorkloadRebalancer]) {
			if change.New != nil && !finished(change.New) {
				var keys []workload.Key
				for _, ref := range change.New.Spec.Workloads {
					keys = append(keys, keyOf(ref))
				}
				host.Wake(keys...)
			}
		},
	})
}

func finished(rebalancer *apps.WorkloadRebalancer) bool {
	return rebalancer.Status.FinishTime != nil && rebalancer.Status.ObservedGeneration == rebalancer.Generation
}

// requested returns when a rebalancer that is still at work last asked for a workload, or zero.
func (r *rebalancers) requested(key workload.Key) (at time.Time) {
	for _, rebalancer := range r.all.All() {
		if finished(rebalancer) {
			continue
		}
		for _, ref := range rebalancer.Spec.Workloads {
			if asked := askedAt(rebalancer); keyOf(ref) == key && asked.After(at) && !succeeded(rebalancer, ref) {
				at = asked
			}
		}
	}
	return at
}

// askedAt is when the user last wrote the rebalancer, perhaps to add a workload.
func askedAt(rebalancer *apps.WorkloadRebalancer) time.Time {
	at := rebalancer.CreationTimestamp.Time
	for _, entry := range rebalancer.ManagedFields {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(at) {
			at = entry.Time.Time
		}
	}
	return at
}

func succeeded(rebalancer *apps.WorkloadRebalancer, ref apps.ObjectReference) bool {
	return slices.Contains(rebalancer.Status.ObservedWorkloads, apps.ObservedWorkload{Workload: ref, Result: apps.Successful})
}

func (r *rebalancers) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, rebalancer := range r.all.All() {
			if err := r.reconcile(ctx, *rebalancer); err != nil && ctx.Err() == nil {
				slog.Debug("cannot update a WorkloadRebalancer; trying again", "name", rebalancer.Name, "error", err)
			}
		}
	}, time.Second)
}

func (r *rebalancers) reconcile(ctx context.Context, rebalancer apps.WorkloadRebalancer) error {
	resource := r.host.Hub.JSON.Resource(apps.WorkloadRebalancers, "")
	if finished(&rebalancer) {
		ttl := rebalancer.Spec.TTLSecondsAfterFinished
		if ttl == nil || time.Since(rebalancer.Status.FinishTime.Time) < time.Duration(*ttl)*time.Second {
			return nil
		}
		unchanged := &metav1.Preconditions{UID: &rebalancer.UID, ResourceVersion: &rebalancer.ResourceVersion}
		return resource.Delete(ctx, rebalancer.Name, metav1.DeleteOptions{Preconditions: unchanged}) //nolint:forbidigo // on the hub
	}

	status := apps.Status{ObservedGeneration: rebalancer.Generation, FinishTime: new(metav1.Now())}
	for _, ref := range rebalancer.Spec.Workloads {
		observed := apps.ObservedWorkload{Workload: ref}
		switch b := r.host.Binding(keyOf(ref)); {
		case succeeded(&rebalancer, ref):
			observed.Result = apps.Successful
		case b == nil:
			observed.Result, observed.Reason = apps.Failed, apps.ReasonBindingNotFound
		case b.Spec.RescheduleTriggeredAt != nil && !b.Spec.RescheduleTriggeredAt.Time.Before(askedAt(&rebalancer)):
			observed.Result = apps.Successful
		case b.Spec.Policy == nil || b.Spec.Policy.Deferred && b.Spec.Placement == nil:
			observed.Result, observed.Reason = apps.Failed, "NoPolicyInForce"
		default:
			status.FinishTime = nil
		}
		status.ObservedWorkloads = append(status.ObservedWorkloads, observed)
	}
	if wire.Equal(rebalancer.Status, status) {
		return nil
	}
	rebalancer.Status = status
	_, err := r.all.Wrote(resource.Update(ctx, rebalancer.Name, rebalancer, "status"))
	return err
}
