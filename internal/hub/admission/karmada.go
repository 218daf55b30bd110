package admission

import (
	"context"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
)

// Checks returns the checks of both dialects' kinds and muster's own.
func Checks() map[schema.GroupKind]Check {
	in := func(version schema.GroupVersion, kind string) schema.GroupKind {
		return version.WithKind(kind).GroupKind()
	}
	return map[schema.GroupKind]Check{
		in(kubefed.CoreGroupVersion, "KubeFedCluster"):             Typed(checkKubeFedCluster),
		in(kubefed.CoreGroupVersion, "KubeFedConfig"):              Typed(checkKubeFedConfig),
		in(kubefed.CoreGroupVersion, "FederatedTypeConfig"):        Typed(checkTypeConfig),
		in(kubefed.TypesGroupVersion, ""):                          checkFederated,
		in(scheduling.GroupVersion, "ReplicaSchedulingPreference"): Typed(checkPreference),

		in(policy.GroupVersion, "PropagationPolicy"):                Typed(checkPropagation),
		in(policy.GroupVersion, "ClusterPropagationPolicy"):         Typed(checkPropagation),
		in(policy.GroupVersion, "OverridePolicy"):                   Typed(checkOverride),
		in(policy.GroupVersion, "ClusterOverridePolicy"):            Typed(checkOverride),
		in(cluster.GroupVersion, "Cluster"):                         Typed(checkCluster),
		in(config.GroupVersion, "ResourceInterpreterCustomization"): Typed(checkCustomization),
		in(muster.GroupVersion, "TypeRule"):                         Typed(checkTypeRule),
		in(muster.GroupVersion, "RolloutPolicy"):                    Typed(checkRolloutPolicy),
		in(muster.GroupVersion, "NotificationPolicy"):               Typed(checkNotificationPolicy),
		in(muster.GroupVersion, "NotificationReceiver"):             Typed(checkNotificationReceiver),
	}
}

func checkPropagation(ctx context.Context, request Request, p *policy.PropagationPolicy) ([]string, error) {
	warnings, errs := p.Spec.Validate(request.GetNamespace())
	if len(errs) > 0 {
		return warnings, errs.ToAggregate()
	}
	if p.Spec.AllowKubeSystem {
		return warnings, request.requireFleetAdmin(ctx)
	}
	return warnings, request.requireRightsOverSelected(ctx, p.Spec.ResourceSelectors)
}

func checkOverride(ctx context.Context, request Request, p *policy.OverridePolicy) ([]string, error) {
	namespace := request.GetNamespace()
	warnings, errs := p.Spec.Validate(namespace)
	if len(errs) > 0 {
		return warnings, errs.ToAggregate()
	}
	// A policy with no selectors shapes every object in reach.
	reached := []string{"Role", "RoleBinding"}
	if namespace == "" {
		reached = append(reached, "ClusterRole", "ClusterRoleBinding")
	}
	reached = slices.DeleteFunc(reached, func(kind string) bool {
		return len(p.Spec.ResourceSelectors) > 0 && !slices.ContainsFunc(p.Spec.ResourceSelectors, func(s policy.ResourceSelector) bool {
			return s.EveryKind() || s.Kind == kind && strings.HasPrefix(s.APIVersion, rbacv1.GroupName+"/")
		})
	})
	for _, kind := range reached {
		if err := request.RequireRightsOver(ctx, kind, namespace, "overriding a "+kind+" (which a policy without resourceSelectors also does)"); err != nil {
			return warnings, err
		}
	}
	return warnings, request.requireRightsOverSelected(ctx, p.Spec.ResourceSelectors)
}

func checkCluster(ctx context.Context, request Request, c *cluster.Cluster) (warnings []string, err error) {
	var errs field.ErrorList
	spec := field.NewPath("spec")
	for _, problem := range validation.IsDNS1123Label(c.Name) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), c.Name, problem))
	}
	if c.Spec.SyncMode == cluster.Push {
		errs = append(errs, CheckEndpoint(spec.Child("apiEndpoint"), c.Spec.APIEndpoint)...)
		if c.Spec.SecretRef == nil {
			errs = append(errs, field.Required(spec.Child("secretRef"), "a Push member needs a Secret with its token"))
		}
	}
	errs = append(errs, CheckProxy(spec.Child("proxyURL"), c.Spec.ProxyURL)...)
	for i, taint := range c.Spec.Taints {
		if effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute}; !slices.Contains(effects, taint.Effect) {
			errs = append(errs, field.NotSupported(spec.Child("taints").Index(i).Child("effect"), taint.Effect, effects))
		}
	}
	if c.Spec.ImpersonatorSecretRef != nil {
		warnings = append(warnings, "spec.impersonatorSecretRef is ignored: the proxy checks a user's rights on the hub")
	}
	if len(c.Spec.ResourceModels) > 0 {
		warnings = append(warnings, "spec.resourceModels is ignored: free capacity comes from the member's nodes")
	}
	if len(errs) > 0 || c.Spec.SecretRef == nil {
		return warnings, errs.ToAggregate()
	}
	// The hub sends the Secret's token to whatever address the Cluster names.
	return warnings, request.Require(ctx, "get", corev1.Resource("secrets"), c.Spec.SecretRef.Namespace, c.Spec.SecretRef.Name, "registering a member")
}

// CheckEndpoint checks the address of a member's API server.
func CheckEndpoint(path *field.Path, address string) field.ErrorList {
	if address == "" {
		return field.ErrorList{field.Required(path, "the address of the member's API server")}
	}
	full := address
	if !strings.Contains(full, "://") {
		full = "https://" + full
	}
	if parsed, err := url.Parse(full); err != nil || parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil {
		return field.ErrorList{field.Invalid(path, address, "must be HOST[:PORT] or an https URL")}
	}
	return nil
}

// CheckProxy checks the address of a proxy, which may be empty. It does not repeat it, since it may hold a password.
func CheckProxy(path *field.Path, address string) field.ErrorList {
	if parsed, err := url.Parse(address); address != "" && (err != nil || !slices.Contains([]string{"http", "https", "socks5"}, parsed.Scheme) || parsed.Host == "") {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be an http, https or socks5 URL")}
	}
	return nil
}

func checkCustomization(_ context.Context, _ Request, c *config.ResourceInterpreterCustomization) ([]string, error) {
	_, err := kinds.FromCustomization(c)
	return c.Warnings(), err
}

func checkTypeRule(_ context.Context, _ Request, rule *muster.TypeRule) ([]string, error) {
	_, err := kinds.FromTypeRule(rule)
	return nil, err
}
