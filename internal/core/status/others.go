package status

import (
	"cmp"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// claimStatus is Bound when every copy is, with the capacity of the smallest.
func claimStatus(h *hub) any {
	status := corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
	bound, lost := h.settled(), false
	for _, t := range h.targets {
		own := lenient[corev1.PersistentVolumeClaimStatus](t.status)
		bound, lost = bound && own.Phase == corev1.ClaimBound, lost || t.current && own.Phase == corev1.ClaimLost
		if own.Capacity != nil && (status.Capacity == nil || own.Capacity.Storage().Cmp(*status.Capacity.Storage()) < 0) {
			status.Capacity, status.AccessModes = own.Capacity, own.AccessModes
		}
	}
	if lost {
		status.Phase = corev1.ClaimLost
	} else if bound {
		status.Phase = corev1.ClaimBound
	}
	status.Conditions = conditionsAs[corev1.PersistentVolumeClaimCondition](h,
		h.any(string(corev1.PersistentVolumeClaimResizing)), h.any(string(corev1.PersistentVolumeClaimFileSystemResizePending)), h.holdBack(nil))
	return status
}

// disruptionBudgetStatus has the numbers of the tightest copy, since each cluster keeps the whole budget.
func disruptionBudgetStatus(h *hub) any {
	h.requireGeneration()
	var status policyv1.PodDisruptionBudgetStatus
	var budgets []policyv1.PodDisruptionBudgetStatus
	for _, t := range h.targets {
		budgets = append(budgets, lenient[policyv1.PodDisruptionBudgetStatus](t.status))
	}
	if h.settled() {
		status = slices.MinFunc(budgets, func(a, b policyv1.PodDisruptionBudgetStatus) int {
			return cmp.Or(cmp.Compare(a.DisruptionsAllowed, b.DisruptionsAllowed), cmp.Compare(a.CurrentHealthy-a.DesiredHealthy, b.CurrentHealthy-b.DesiredHealthy))
		})
	}
	status.DisruptedPods, status.ObservedGeneration = nil, h.observe(false)
	status.Conditions = conditionsAs[metav1.Condition](h, []condition{h.all(policyv1.DisruptionAllowedCondition)}, h.holdBack(nil))
	for i := range status.Conditions {
		c := &status.Conditions[i]
		c.Reason, c.ObservedGeneration = cmp.Or(c.Reason, c.Type), status.ObservedGeneration
	}
	return status
}

// autoscalerStatus has the counts of the busiest copy, to be read against the spec's bounds, which hold in each cluster.
// It has no metrics: no one value is true of all clusters, and they would cost a write every few seconds.
func autoscalerStatus(h *hub) any {
	var counts autoscalingv1.HorizontalPodAutoscalerStatus
	for _, t := range h.targets {
		own := lenient[autoscalingv1.HorizontalPodAutoscalerStatus](t.status)
		counts.CurrentReplicas = max(counts.CurrentReplicas, own.CurrentReplicas)
		counts.DesiredReplicas = max(counts.DesiredReplicas, own.DesiredReplicas)
		if counts.LastScaleTime == nil || counts.LastScaleTime.Before(own.LastScaleTime) {
			counts.LastScaleTime = own.LastScaleTime
		}
	}
	if h.Object.GroupVersionKind().Version == "v1" {
		return counts
	}
	conditions := h.everyCondition()
	if !h.settled() { // Argo CD takes any one good condition for success
		conditions = slices.DeleteFunc(conditions, func(c condition) bool { return c.isTrue() })
	}
	return autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: counts.CurrentReplicas, DesiredReplicas: counts.DesiredReplicas, LastScaleTime: counts.LastScaleTime,
		Conditions: conditionsAs[autoscalingv2.HorizontalPodAutoscalerCondition](h, conditions, h.holdBack(nil)),
	}
}

// apiServiceStatus leaves alone an APIService without a backend, which stands for a group that the hub itself serves.
func apiServiceStatus(h *hub) any {
	if backend, _, _ := unstructured.NestedFieldNoCopy(h.Object.Object, "spec", "service"); backend == nil {
		return nil
	}
	return struct {
		Conditions []condition `json:"conditions"`
	}{conditionsAs[condition](h, []condition{h.all("Available")}, h.holdBack(nil))}
}
