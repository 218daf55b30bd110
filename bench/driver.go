package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"muster.dev/muster/internal/core/application"
)

const (
	writers  = 16
	replicas = 2
	// editAnnotation is what an edit changes, in the pod template.
	editAnnotation = "bench.muster.dev/edit"
)

func nameOf(i int) string { return fmt.Sprintf("app-%05d", i) }

func deployment(name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name, application.InstanceLabel: applicationOf(name)}},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(replicas)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "nginx:1.27"}}},
			},
		},
	}
}

// inParallel calls do for each number below n, from the benchmark's writers.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func (s *server) create(ctx context.Context, namespace string, n int) error {
	return inParallel(ctx, n, func(ctx context.Context, i int) error {
		_, err := s.Typed.AppsV1().Deployments(namespace).Create(ctx, deployment(nameOf(i)), metav1.CreateOptions{})
		return err
	})
}

func (s *server) edit(ctx context.Context, namespace, name, value string) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, editAnnotation, value)
	_, err := s.Typed.AppsV1().Deployments(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func isReady(d *appsv1.Deployment) bool {
	status := d.Status
	return status.ObservedGeneration == d.Generation && min(status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas) >= replicas
}

// withStatus is what a Deployment controller would report with that many replicas ready.
func withStatus(d *appsv1.Deployment, ready int32) *appsv1.Deployment {
	d = d.DeepCopy()
	d.ManagedFields = nil
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
	if ready < replicas {
		available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
	}
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
		Conditions: []appsv1.DeploymentCondition{available, {Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"}},
	}
	return d
}

// observer follows a server's Deployments in one namespace, or in all.
type observer struct {
	store cache.Store
	ready atomic.Int64
	// idle stops it from playing the Deployment controller.
	idle  atomic.Bool
	queue workqueue.TypedInterface[string]

	mu      sync.Mutex
	changed chan struct{}
}

// observe starts an observer. With drive it marks each new generation ready at once.
func (s *server) observe(ctx context.Context, namespace string, drive bool) (*observer, error) {
	informer := appsinformers.NewDeploymentInformer(s.Typed, namespace, 0, nil)
	o := &observer{store: informer.GetStore(), queue: workqueue.NewTyped[string](), changed: make(chan struct{})}
	note := func(old, now any) {
		for delta, object := range map[int64]any{-1: old, 1: now} {
			if d, ok := object.(*appsv1.Deployment); ok && isReady(d) {
				o.ready.Add(delta)
			} else if ok && delta > 0 && drive {
				o.queue.Add(d.Namespace + "/" + d.Name)
			}
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		close(o.changed)
		o.changed = make(chan struct{})
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(now any) { note(nil, now) }, UpdateFunc: note, DeleteFunc: func(old any) { note(old, nil) },
	})
	go informer.RunWithContext(ctx)
	context.AfterFunc(ctx, o.queue.ShutDown)
	for range writers {
		go o.drive(ctx, s)
	}
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return o, err
}

func (o *observer) drive(ctx context.Context, s *server) {
	for key, closed := o.queue.Get(); !closed; key, closed = o.queue.Get() {
		if d := o.get(key); d != nil && !isReady(d) && !o.idle.Load() {
			// A conflict means a newer version, which the watch will bring.
			_, _ = s.Typed.AppsV1().Deployments(d.Namespace).UpdateStatus(ctx, withStatus(d, replicas), metav1.UpdateOptions{})
		}
		o.queue.Done(key)
	}
}

func (o *observer) get(key string) *appsv1.Deployment {
	object, _, _ := o.store.GetByKey(key) // a cache's store never fails
	d, _ := object.(*appsv1.Deployment)
	return d
}

// await returns as soon as the condition holds. A long wait shows its progress.
func (o *observer) await(ctx context.Context, what string, holds func() bool) error {
	const patience = 2 * time.Minute
	ticker := time.NewTicker(5 * time.Second)
	defer ticker.Stop()
	for ready, movedAt := o.ready.Load(), time.Now(); ; {
		o.mu.Lock()
		changed := o.changed
		o.mu.Unlock()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if now := o.ready.Load(); now != ready {
				ready, movedAt = now, time.Now()
			} else if time.Since(movedAt) > patience {
				return fmt.Errorf("no progress for %s while waiting for %s", patience, what)
			}
			progress("  waiting for %s: %d ready", what, ready)
		}
	}
}

func (o *observer) awaitReady(ctx context.Context, where string, n int) error {
	return o.await(ctx, where, func() bool { return o.ready.Load() >= int64(n) })
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
