package proxy

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/audit"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// limitedBy returns the namespace whose limit on clusters holds for a call, or "". None holds for a user who could lift it.
func (c call) limitedBy(allowed func(right) bool) string {
	lift := right{User: c.asked.User, Verb: "update", ResourceRequest: true, APIGroup: cluster.GroupVersion.Group, Resource: cluster.Clusters.Resource}
	if c.asked.Namespace == "" || allowed(lift) {
		return ""
	}
	return c.asked.Namespace
}

func (h *hub) checkLimit(ctx context.Context, name string, member *workload.Cluster) error {
	if name == "" {
		return nil
	}
	namespace, err := h.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return unreachable(member.Name, err)
	case workload.ClusterLimitOf(namespace.Annotations).Allows(member):
		return nil
	}
	audit.AddAuditAnnotation(ctx, "muster.dev/limit", "forbid")
	return failure(http.StatusForbidden, metav1.StatusReasonForbidden,
		"the namespace %q may not use the cluster %s; its annotation %s says which it may", name, member.Name, muster.ClusterSelectorAnnotation)
}
