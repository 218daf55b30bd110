package hubcache

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"muster.dev/muster/api/muster"
)

// federatedGroup gets no wildcard: each Federated kind is as open as Kubernetes' own roles leave the kind that it holds.
const federatedGroup = "types.kubefed.io"

// roles returns muster's ClusterRoles. Kubernetes' admin includes its edit, which includes its view.
func roles() []*rbacv1.ClusterRole {
	read, write := []string{"get", "list", "watch"}, []string{"create", "update", "patch", "delete", "deletecollection"}
	rule := func(verbs []string, group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{group}, Resources: resources}
	}
	editable := func(verbs []string, more ...rbacv1.PolicyRule) []rbacv1.PolicyRule {
		return append([]rbacv1.PolicyRule{
			rule(verbs, "policy.karmada.io", "propagationpolicies", "overridepolicies"),
			rule(verbs, "muster.dev", "rolloutpolicies", "notificationpolicies"),
			rule(verbs, "scheduling.kubefed.io", "replicaschedulingpreferences"),
			rule(verbs, federatedGroup, "federatedconfigmaps", "federatedcronjobs", "federateddaemonsets", "federateddeployments",
				"federatedhorizontalpodautoscalers", "federatedingresses", "federatedjobs", "federatednetworkpolicies",
				"federatedpersistentvolumeclaims", "federatedpoddisruptionbudgets", "federatedpods", "federatedreplicasets",
				"federatedserviceaccounts", "federatedservices", "federatedstatefulsets"),
		}, more...)
	}
	aggregated := func(into string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
		labels := map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + into: "true"}
		return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "muster:aggregate-to-" + into, Labels: labels}, Rules: rules}
	}
	all := slices.Concat(read, write)
	return []*rbacv1.ClusterRole{
		aggregated("view", editable(read,
			rule(read, "work.karmada.io", "resourcebindings"),
			rule(read, federatedGroup, "federatednamespaces", "federatedresourcequotas", "federatedlimitranges"))...),
		aggregated("edit", editable(write,
			rule(all, federatedGroup, "federatedsecrets"),
			rule([]string{muster.SteerVerb}, "work.karmada.io", "resourcebindings"))...),
		aggregated("admin",
			// An approval is an annotation on the binding, whose spec and status only muster can write.
			rule([]string{"patch", "delete"}, "work.karmada.io", "resourcebindings"),
			rule([]string{muster.ApproveVerb}, "muster.dev", "rolloutpolicies"),
			rule(all, federatedGroup, "federatedroles", "federatedrolebindings")),
		{ObjectMeta: metav1.ObjectMeta{Name: "muster:fleet-view"}, Rules: []rbacv1.PolicyRule{
			rule(read, "cluster.karmada.io", "clusters"),
			rule(read, "core.kubefed.io", "kubefedclusters", "federatedtypeconfigs", "kubefedconfigs"),
			rule(read, "policy.karmada.io", "clusterpropagationpolicies", "clusteroverridepolicies"),
			rule(read, "work.karmada.io", "clusterresourcebindings"),
			rule(read, "config.karmada.io", "resourceinterpretercustomizations"),
			rule(read, "apps.karmada.io", "workloadrebalancers"),
			rule(read, "muster.dev", "typerules", "notificationreceivers"),
			rule(read, CRDs.Group, CRDs.Resource),
		}},
		{ObjectMeta: metav1.ObjectMeta{Name: "muster:cluster-proxy"}, Rules: []rbacv1.PolicyRule{
			rule([]string{"get", "create", "update", "patch", "delete"}, "cluster.karmada.io", "clusters/proxy"),
		}},
	}
}

// installRoles creates the roles, or gives them this release's rules. It leaves their labels to the operator.
func (c Clients) installRoles(ctx context.Context) error {
	client := c.Typed.RbacV1().ClusterRoles()
	for _, role := range roles() {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			stored, err := Ensure(ctx, client, role)
			if err != nil || equality.Semantic.DeepEqual(stored.Rules, role.Rules) {
				return err
			}
			stored.Rules = role.Rules
			_, err = client.Update(ctx, stored, metav1.UpdateOptions{})
			return err
		})
		if err != nil {
			return fmt.Errorf("install the ClusterRole %s: %w", role.Name, err)
		}
	}
	return nil
}
