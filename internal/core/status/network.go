package status

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/internal/core/workload"
)

func serviceStatus(h *hub) any {
	service := object[corev1.Service](h)
	var status corev1.ServiceStatus
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		status.LoadBalancer.Ingress = addresses(h, len(service.Status.LoadBalancer.Ingress) > 0)
	}
	for i := range status.LoadBalancer.Ingress {
		if address := &status.LoadBalancer.Ingress[i]; address.IP != "" && address.IPMode == nil {
			address.IPMode = ptr.To(corev1.LoadBalancerIPModeVIP) // the hub's default, which an older member leaves out
		}
	}
	status.Conditions = conditionsAs[metav1.Condition](h, h.holdBack(nil))
	return status
}

func ingressStatus(h *hub) any {
	published := len(object[networkingv1.Ingress](h).Status.LoadBalancer.Ingress) > 0
	union := recast[[]networkingv1.IngressLoadBalancerIngress](h, addresses(h, published))
	return networkingv1.IngressStatus{LoadBalancer: networkingv1.IngressLoadBalancerStatus{Ingress: union}}
}

// addresses returns the sorted union of the copies' addresses once every copy has one, since readers take any address for
// success. DNS records follow what is published, so that outlasts a member's silence and the moment of an update.
func addresses(h *hub, published bool) []corev1.LoadBalancerIngress {
	var union []corev1.LoadBalancerIngress
	for _, t := range h.targets {
		own := lenient[corev1.ServiceStatus](t.status).LoadBalancer.Ingress
		passing := published && (t.silent || t.Delivery == workload.Applying)
		if h.Failed != nil || !passing && (!t.current || len(own) == 0 && !addressless(t)) {
			return nil
		}
		union = append(union, own...)
	}
	byAddress := func(a, b corev1.LoadBalancerIngress) int {
		return cmp.Or(cmp.Compare(a.Hostname, b.Hostname), cmp.Compare(a.IP, b.IP))
	}
	slices.SortStableFunc(union, byAddress)
	return slices.CompactFunc(union, func(a, b corev1.LoadBalancerIngress) bool { return byAddress(a, b) == 0 })
}

// addressless is true of a Service that an override has given another type.
func addressless(t *target) bool {
	kind := lenient[struct{ Type corev1.ServiceType }](t.spec).Type
	return kind != "" && kind != corev1.ServiceTypeLoadBalancer
}
