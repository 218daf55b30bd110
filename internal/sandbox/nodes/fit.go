package nodes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

const (
	preemptionUseless = "Preemption is not helpful for scheduling"
	noVictims         = "No preemption victims found for incoming pod"
)

// host is a node with what its pods have taken of it.
type host struct {
	*corev1.Node
	used corev1.ResourceList
}

func requests(pod *corev1.Pod) corev1.ResourceList {
	wanted := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	wanted[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return wanted
}

func (h *host) take(pod *corev1.Pod) { h.used = quota.Add(h.used, requests(pod)) }

// choose returns the host with the fewest pods among those that pod fits, or else the scheduler's message.
func choose(pod *corev1.Pod, hosts []*host) (best *host, refusal string) {
	if len(hosts) == 0 {
		return nil, "no nodes available to schedule pods"
	}
	reasons, preemption := tally{}, tally{}
	for _, h := range hosts {
		refusals, couldFit := h.refusals(pod)
		for _, reason := range refusals {
			reasons[reason]++
		}
		switch {
		case len(refusals) == 0:
			if best == nil || h.used.Pods().Value() < best.used.Pods().Value() {
				best = h
			}
		case couldFit:
			preemption[noVictims]++
		default:
			preemption[preemptionUseless]++
		}
	}
	if best != nil {
		return best, ""
	}
	return nil, fitError(len(hosts), reasons.String(), preemption)
}

// refusals says why pod does not fit, and whether it would if the host were empty.
func (h *host) refusals(pod *corev1.Pod) (reasons []string, couldFit bool) {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if h.Spec.Unschedulable && !schedulinghelper.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, cordon, false) {
		return []string{"node(s) were unschedulable"}, false
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	if _, found := schedulinghelper.FindMatchingUntoleratedTaint(klog.Background(), h.Spec.Taints, pod.Spec.Tolerations, repels, false); found {
		return []string{"node(s) had untolerated taint(s)"}, false
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(h.Node); !matches {
		return []string{"node(s) didn't match Pod's node affinity/selector"}, false
	}
	couldFit = true
	for name, wanted := range requests(pod) {
		allocatable, total := h.Status.Allocatable[name], h.used[name].DeepCopy()
		total.Add(wanted)
		if wanted.IsZero() || total.Cmp(allocatable) <= 0 {
			continue
		}
		couldFit = couldFit && wanted.Cmp(allocatable) <= 0
		if name == corev1.ResourcePods {
			reasons = append(reasons, "Too many pods")
		} else {
			reasons = append(reasons, "Insufficient "+string(name))
		}
	}
	return reasons, couldFit
}

func fitError(nodes int, reasons string, preemption tally) string {
	return fmt.Sprintf("0/%[1]d nodes are available: %[2]s. preemption: 0/%[1]d nodes are available: %[3]s.", nodes, reasons, preemption)
}

// tally counts the nodes that give each reason.
type tally map[string]int

func (t tally) String() string {
	var parts []string
	for reason, nodes := range t {
		parts = append(parts, fmt.Sprintf("%d %s", nodes, reason))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
