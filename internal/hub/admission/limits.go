package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

func annotationsOf(object runtime.Object) map[string]string {
	if head, err := meta.Accessor(object); err == nil {
		return head.GetAnnotations()
	}
	return nil
}

// checkLimit lets only a fleet's admin change which clusters a namespace may use, and warns of what that removes.
func (r Rules) checkLimit(ctx context.Context, request Request) (warnings []string, err error) {
	const key = muster.ClusterSelectorAnnotation
	annotations := annotationsOf(request.GetObject())
	if annotations[key] == annotationsOf(request.GetOldObject())[key] {
		return nil, nil
	}
	if err := request.Require(ctx, "update", cluster.Clusters.GroupResource(), "", "", "changing "+key); err != nil {
		return nil, err
	}
	limit := workload.ClusterLimitOf(annotations)
	if limit.Err != nil || !limit.IsSet() || r.Previewer == nil {
		return nil, limit.Err
	}
	if members := r.members(ctx); len(members) > 0 && !slices.ContainsFunc(members, limit.Allows) {
		warnings = append(warnings, key+" matches no member, so nothing in the namespace is delivered or updated")
	}
	edited := &unstructured.Unstructured{}
	edited.SetName(request.GetName())
	edited.SetAnnotations(annotations)
	return append(warnings, r.removalsOf(ctx, editOf(request, edited))...), nil
}

// members is empty when the engine cannot say in time. It serves only for warnings.
func (r Rules) members(ctx context.Context) []*workload.Cluster {
	ctx, cancel := context.WithTimeout(ctx, previewLimit)
	defer cancel()
	members, _ := r.Previewer.Members(ctx)
	return members
}

// limitWarnings name the clusters that a policy or a federated object chooses, and that its namespace may not use.
func (r Rules) limitWarnings(ctx context.Context, request Request) (warnings []string) {
	const shown = 5
	clients := r.Hub.clients.Load()
	if r.Previewer == nil || clients == nil || request.unchanged("spec") {
		return nil
	}
	namespaces, chooses := reachOf(request)
	for _, name := range namespaces {
		namespace, err := clients.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil || namespace.Annotations[muster.ClusterSelectorAnnotation] == "" {
			continue
		}
		var past []string
		limit := workload.ClusterLimitOf(namespace.Annotations)
		for _, c := range r.members(ctx) {
			if chooses(c) && !limit.Allows(c) {
				past = append(past, c.Name)
			}
		}
		if more := len(past) - shown; more > 0 {
			past = append(past[:shown], fmt.Sprint(more, " more"))
		}
		if len(past) > 0 {
			warnings = append(warnings, fmt.Sprintf("the namespace %s may not use %s, so nothing goes there; its annotation %s says which clusters it may use",
				name, strings.Join(past, ", "), muster.ClusterSelectorAnnotation))
		}
	}
	return warnings
}

// reachOf returns the namespaces whose objects a request places, and a test for the clusters that it chooses.
func reachOf(request Request) (namespaces []string, chooses func(*workload.Cluster) bool) {
	const mostNamespaces = 20
	kind, own := request.GetKind(), request.GetNamespace()
	switch {
	case kind.Group == policy.GroupVersion.Group && strings.HasSuffix(kind.Kind, "PropagationPolicy"):
		p, err := kube.Decode[policy.PropagationPolicy](delivery.Encode(request.Object), nil)
		if err != nil {
			return nil, nil
		}
		named := sets.New(own)
		for _, selector := range p.Spec.ResourceSelectors {
			named.Insert(selector.Namespace)
		}
		namespaces = sets.List(named.Delete(""))
		return namespaces[:min(len(namespaces), mostNamespaces)], func(c *workload.Cluster) bool { return placement.Considers(&p.Spec.Placement, c) }
	case kind.Group == kubefed.TypesGroupVersion.Group && own != "":
		object, err := kube.Decode[federated.Object](delivery.Encode(request.Object), nil)
		if err != nil {
			return nil, nil
		}
		selector, err := metav1.LabelSelectorAsSelector(object.Spec.Placement.ClusterSelector)
		return []string{own}, func(c *workload.Cluster) bool {
			for _, named := range object.Spec.Placement.Clusters {
				if named.Name == c.Name {
					return true
				}
			}
			return object.Spec.Placement.Clusters == nil && err == nil && selector.Matches(labels.Set(c.Labels))
		}
	}
	return nil, nil
}
