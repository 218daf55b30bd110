package admit

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
)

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
