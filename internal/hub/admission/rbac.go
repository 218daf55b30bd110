package admission

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/kube"
)

// requireRightsOverSelected returns an error unless the user could edit the objects that a namespaced policy selects.
// Otherwise a policy could raise or remove the ResourceQuota that confines its author.
func (r Request) requireRightsOverSelected(ctx context.Context, selectors []policy.ResourceSelector) error {
	namespace := r.GetNamespace()
	mayEditAll := r.Require(ctx, "update", schema.GroupResource{Group: "*", Resource: "*"}, namespace, "", "selecting every kind")
	if namespace == "" || mayEditAll == nil {
		return nil
	}
	if len(selectors) == 0 {
		return mayEditAll
	}
	if slices.ContainsFunc(selectors, policy.ResourceSelector.EveryKind) {
		return fmt.Errorf("%w; give each selector a kind, as `muster policy --list-kinds` does", mayEditAll)
	}
	types, err := r.Hub.types(ctx)
	if err != nil {
		return err
	}
	for _, selector := range selectors {
		kind := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
		if err := r.Require(ctx, "update", resourceOf(types, kind), namespace, selector.Name, "selecting a "+kind.Kind); err != nil {
			return err
		}
	}
	return nil
}

// requireFleetAdmin returns an error unless the user is as mighty in the hub's kube-system as muster is in the members'.
func (r Request) requireFleetAdmin(ctx context.Context) error {
	return r.Require(ctx, "update", schema.GroupResource{Group: "*", Resource: "*"}, metav1.NamespaceSystem, "", "delivering to kube-system")
}

// resourceOf guesses for a kind that is not served, since a policy may come before the definition of its kind.
func resourceOf(types kube.Types, kind schema.GroupVersionKind) schema.GroupResource {
	if served := types[kind.GroupKind()]; len(served) > 0 {
		return served[0].Resource().GroupResource()
	}
	guess, _ := meta.UnsafeGuessKindToResource(kind)
	return guess.GroupResource()
}

// RequireRightsOver returns an error unless the user could give an RBAC object of that kind any content by writing it.
// muster writes to members with a wide credential, so shaping such an object must take the rights that the API server would ask for.
func (r Request) RequireRightsOver(ctx context.Context, kind, namespace, purpose string) error {
	need := func(verb, resource, namespace string) error {
		return r.Require(ctx, verb, rbacv1.Resource(resource), namespace, "", purpose)
	}
	switch kind {
	case "Role":
		return need("escalate", "roles", namespace)
	case "ClusterRole":
		return need("escalate", "clusterroles", "")
	case "RoleBinding":
		if err := need("bind", "roles", namespace); err != nil {
			return err
		}
		return need("bind", "clusterroles", namespace)
	case "ClusterRoleBinding":
		return need("bind", "clusterroles", "")
	}
	return nil
}
