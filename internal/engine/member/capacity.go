package member

import (
	"context"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/tools/pager"
	resourcehelper "k8s.io/component-helpers/resource"

	"muster.dev/muster/api/karmada/cluster"
)

const (
	measurePeriod = 3 * time.Second
	// A large member takes long to measure, and then gets a pause this many times as long.
	measureRest = 20
)

// Capacity sums a member's nodes and its pods' requests.
type Capacity struct {
	Nodes     cluster.NodeSummary
	Resources cluster.ResourceSummary
}

// Free returns what a summary leaves for new pods, or nil for no summary.
func Free(summary *cluster.ResourceSummary) corev1.ResourceList {
	if summary == nil {
		return nil
	}
	return quota.SubtractWithNonNegativeResult(summary.Allocatable, quota.Add(summary.Allocated, summary.Allocating))
}

// WantCapacity says whether Status should carry the member's capacity, which costs regular lists of its nodes and pods.
func (m *Member) WantCapacity(wanted bool) { m.wantsCapacity.Store(wanted) }

func (s *session) keepMeasuring() {
	for next := time.Now(); pause(s.ctx, s.member.options.retryPeriod(), nil); {
		known := s.member.Status().Capacity
		var capacity *Capacity
		if s.member.wantsCapacity.Load() {
			started := time.Now()
			if started.Before(next) {
				continue
			}
			var err error
			capacity, err = s.measure(s.ctx)
			next = time.Now().Add(max(measurePeriod, measureRest*time.Since(started)))
			if err != nil {
				slog.Debug("cannot measure free capacity", "cluster", s.member.name, "error", err)
				continue
			}
		}
		if !equality.Semantic.DeepEqual(known, capacity) {
			s.member.update(func(status *Status) { status.Capacity = capacity })
		}
	}
}

// measure reads nodes and pods page by page, and keeps only the sums.
func (s *session) measure(ctx context.Context) (*Capacity, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	capacity, usable := &Capacity{}, map[string]bool{}
	sums := &capacity.Resources

	err := each(ctx, s.typed.CoreV1().Nodes().List, "", func(node *corev1.Node) {
		capacity.Nodes.TotalNum++
		if !slices.ContainsFunc(node.Status.Conditions, isNodeReady) {
			return
		}
		capacity.Nodes.ReadyNum++
		if usable[node.Name] = !node.Spec.Unschedulable; usable[node.Name] {
			sums.Allocatable = quota.Add(sums.Allocatable, node.Status.Allocatable)
		}
	})
	if err != nil {
		return nil, err
	}
	return capacity, each(ctx, s.typed.CoreV1().Pods("").List, "status.phase!=Succeeded,status.phase!=Failed", func(pod *corev1.Pod) {
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
		if pod.Spec.NodeName == "" {
			sums.Allocating = quota.Add(sums.Allocating, requests)
		} else if usable[pod.Spec.NodeName] {
			sums.Allocated = quota.Add(sums.Allocated, requests)
		}
	})
}

func isNodeReady(condition corev1.NodeCondition) bool {
	return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
}

func each[Item, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), fields string, visit func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: fields}, func(object runtime.Object) error {
		if item, ok := object.(Item); ok {
			visit(item)
		}
		return nil
	})
}
