package status

import (
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/muster"
)

// A Deployment's conditions, and the reasons that its readers go by.
const (
	progressing      = string(appsv1.DeploymentProgressing)
	replicaFailure   = string(appsv1.DeploymentReplicaFailure)
	deadlineExceeded = "ProgressDeadlineExceeded"
	rolledOut        = "NewReplicaSetAvailable"
	rollingOut       = "ReplicaSetUpdated"
)

func deploymentStatus(h *hub) any {
	h.requireGeneration()
	r := deploymentCounters(h, ptr.Deref(object[appsv1.Deployment](h).Spec.Replicas, 1))
	progress := deploymentProgress(h)
	h.failed = progress.Reason == deadlineExceeded

	unfinished := func(t *target) bool { return !deployed(t.replicas) }
	misleading := !h.failed && deployed(r) && (!h.settled() || h.first(unfinished) != nil)
	status := appsv1.DeploymentStatus{
		ObservedGeneration:  h.observe(misleading),
		Replicas:            r.Current,
		UpdatedReplicas:     r.UpToDate,
		ReadyReplicas:       r.Ready,
		AvailableReplicas:   r.Available,
		UnavailableReplicas: max(0, r.Desired-r.Available),
	}
	conditions := slices.Concat([]condition{h.all(string(appsv1.DeploymentAvailable)), progress}, h.any(replicaFailure))
	if !h.failed { // kstatus would stop at Reconciling, and never get to the deadline
		conditions = append(conditions, h.holdBack(func(t *target) bool { return misleading && unfinished(t) })...)
	}
	status.Conditions = conditionsAs[appsv1.DeploymentCondition](h, conditions)
	for i := range status.Conditions {
		status.Conditions[i].LastUpdateTime = status.Conditions[i].LastTransitionTime
	}
	return status
}

// deployed is the test that kubectl and Argo CD put to a Deployment's counters.
func deployed(r muster.Replicas) bool {
	return r.UpToDate >= r.Desired && r.Current <= r.UpToDate && r.Available >= r.UpToDate
}

// deploymentCounters keeps the differences that readers go by: old replicas, and new ones that are not yet available.
func deploymentCounters(h *hub, wanted int32) muster.Replicas {
	r := h.counters(wanted)
	if len(h.targets) == 0 || h.lack(upToDate) > 0 {
		return r
	}
	r.UpToDate = h.levelOrMore(wanted, upToDate)
	r.Current = add(r.UpToDate, h.combine(func(t *target) int32 { return created(t) - upToDate(t) }))
	if h.lack(available) == 0 {
		r.Available = r.UpToDate - h.combine(func(t *target) int32 { return upToDate(t) - available(t) })
		r.Ready = max(r.Ready, r.Available)
	}
	return r
}

func deploymentProgress(h *hub) condition {
	reason := func(t *target) string {
		if c := t.says(progressing); c != nil {
			return c.Reason
		}
		if t.current && lenient[struct{ ProgressDeadlineSeconds int32 }](t.spec).ProgressDeadlineSeconds == math.MaxInt32 {
			return rolledOut // with no deadline, the controller does not report progress
		}
		return ""
	}
	if h.Failed != nil {
		return because(progressing, metav1.ConditionFalse, muster.Verdict{Reason: deadlineExceeded, Message: h.Failed.Message})
	}
	if t := h.first(func(t *target) bool { return reason(t) == deadlineExceeded }); t != nil {
		return t.quote(t.says(progressing))
	}
	slowest := h.first(func(t *target) bool { return reason(t) != rolledOut })
	switch {
	case slowest == nil && len(h.targets) > 0:
		return condition{Type: progressing, Status: metav1.ConditionTrue, Reason: rolledOut, Message: "every cluster has rolled out"}
	case slowest == nil || slowest.silent:
		return because(progressing, metav1.ConditionUnknown, h.waitingFor(slowest))
	case slowest.says(progressing) != nil:
		return slowest.quote(slowest.says(progressing))
	}
	return because(progressing, metav1.ConditionTrue, muster.Verdict{Reason: rollingOut, Message: h.waitingFor(slowest).Message})
}
