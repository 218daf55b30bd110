package status

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// replicaSetStatus also serves a ReplicationController, whose status has the same form.
func replicaSetStatus(h *hub) any {
	h.requireGeneration()
	wanted := ptr.Deref(object[struct{ Spec struct{ Replicas *int32 } }](h).Spec.Replicas, 1)
	r := h.counters(wanted)
	labelled := func(t *target) int32 {
		if !t.current {
			return created(t)
		}
		return lenient[appsv1.ReplicaSetStatus](t.status).FullyLabeledReplicas
	}

	failure := h.any(replicaFailure)
	if h.Failed != nil {
		failure = []condition{because(replicaFailure, metav1.ConditionTrue, *h.Failed)}
	}
	h.failed = failure != nil
	// Counters cannot fall short of zero, yet an override or an autoscaler may want replicas where the hub wants none.
	misleading := !h.failed && r.Available >= wanted && (!h.settled() || h.lack(available) > 0)
	unfinished := func(t *target) bool {
		return wanted == 0 && h.Object.GetKind() == "ReplicaSet" && min(available(t), labelled(t)) < t.replicas.Desired
	}
	return appsv1.ReplicaSetStatus{
		ObservedGeneration:   h.observe(misleading),
		Replicas:             r.Current,
		FullyLabeledReplicas: min(r.Current, h.level(wanted, labelled)),
		ReadyReplicas:        r.Ready,
		AvailableReplicas:    r.Available,
		Conditions:           conditionsAs[appsv1.ReplicaSetCondition](h, failure, h.holdBack(unfinished)),
	}
}
