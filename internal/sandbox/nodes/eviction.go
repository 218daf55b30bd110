package nodes

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// safeSysctlPattern matches the sysctls that a kubelet allows by default.
var safeSysctlPattern = regexp.MustCompile(`^(kernel[./]shm_rmid_forced|net[./]ipv4[./](ping_group_range|` +
	`ip_(local_port_range|local_reserved_ports|unprivileged_port_start)|` +
	`tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem|slow_start_after_idle|notsent_lowat)))$`)

// admit says whether the kubelet accepts the pod, and fails one that it does not.
func (s *step) admit() bool {
	security := s.pod.Spec.SecurityContext
	if security == nil {
		return true
	}
	i := slices.IndexFunc(security.Sysctls, func(sysctl corev1.Sysctl) bool { return !safeSysctlPattern.MatchString(sysctl.Name) })
	if i < 0 {
		return true
	}
	// The pod's controller replaces it at once. The pause keeps the two from filling the cluster with pods.
	if !s.elapsed(s.pod.CreationTimestamp.Time, time.Second) {
		return false
	}
	const reason = "SysctlForbidden"
	message := fmt.Sprintf("forbidden sysctl: %q not allowlisted", security.Sysctls[i].Name)
	s.notify("", corev1.EventTypeWarning, reason, message)
	s.pod.Status = corev1.PodStatus{
		Phase: corev1.PodFailed, Reason: reason, Message: "Pod was rejected: " + message,
		ObservedGeneration: s.pod.Generation, StartTime: &s.now, QOSClass: s.pod.Status.QOSClass,
	}
	return false
}

// evict fails a pod that has used up its ephemeral storage, or else its node's, and says whether it did.
func (s *step) evict() bool {
	status := &s.pod.Status
	after, ok := s.steering.duration(evictAfterAnnotation)
	if !ok || status.StartTime == nil || !s.elapsed(status.StartTime.Time, after) {
		return false
	}
	status.Phase, status.Reason = corev1.PodFailed, "Evicted"
	if limit, ok := resourcehelper.PodLimits(s.pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceEphemeralStorage]; ok {
		status.Message = fmt.Sprintf("Pod ephemeral local storage usage exceeds the total limit of containers %s. ", &limit)
	} else {
		status.Message = "The node was low on resource: ephemeral-storage. Threshold quantity: 10Gi, available: 9Gi. "
		podutil.UpdatePodCondition(status, &corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, ObservedGeneration: s.pod.Generation,
			Reason: corev1.PodReasonTerminationByKubelet, Message: status.Message,
		})
	}
	s.notify("", corev1.EventTypeWarning, status.Reason, status.Message)
	s.killAll()
	s.setCondition(corev1.PodReadyToStartContainers, false, "", "")
	s.setConditions()
	return true
}
