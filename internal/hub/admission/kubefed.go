package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/internal/core/delivery"
	dialect "muster.dev/muster/internal/engine/dialect/kubefed"
	"muster.dev/muster/internal/kube"
)

// misplaced warns of one of KubeFed's own objects outside its namespace.
func misplaced(request Request) []string {
	if request.GetNamespace() == kubefed.SystemNamespace {
		return nil
	}
	return []string{"it is ignored: a " + request.GetKind().Kind + " counts only in the namespace " + kubefed.SystemNamespace}
}

func checkKubeFedCluster(ctx context.Context, request Request, c *kubefed.KubeFedCluster) ([]string, error) {
	spec := field.NewPath("spec")
	errs := append(CheckEndpoint(spec.Child("apiEndpoint"), c.Spec.APIEndpoint), CheckProxy(spec.Child("proxyURL"), c.Spec.ProxyURL)...)
	if c.Spec.SecretRef.Name == "" {
		errs = append(errs, field.Required(spec.Child("secretRef", "name"), "a member needs a Secret with its token"))
	}
	for i, check := range c.Spec.DisabledTLSValidations {
		if check != kubefed.AllTLSValidations {
			errs = append(errs, field.NotSupported(spec.Child("disabledTLSValidations").Index(i), check, []string{kubefed.AllTLSValidations}))
		}
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	// The hub sends the Secret's token to whatever address the KubeFedCluster names.
	return misplaced(request), request.Require(ctx, "get", corev1.Resource("secrets"), request.GetNamespace(), c.Spec.SecretRef.Name, "registering a member")
}

func checkKubeFedConfig(_ context.Context, request Request, c *kubefed.KubeFedConfig) ([]string, error) {
	warnings, errs := c.Spec.Validate()
	if c.Name != kubefed.ConfigName {
		warnings = append(warnings, "it is ignored: only the KubeFedConfig named "+kubefed.ConfigName+" counts")
	}
	return append(misplaced(request), warnings...), errs.ToAggregate()
}

func checkTypeConfig(_ context.Context, request Request, c *kubefed.FederatedTypeConfig) ([]string, error) {
	c.Default()
	warnings, errs := c.Validate()
	return append(misplaced(request), warnings...), errs.ToAggregate()
}

func checkPreference(_ context.Context, _ Request, p *scheduling.ReplicaSchedulingPreference) ([]string, error) {
	warnings, errs := p.Spec.Validate()
	return warnings, errs.ToAggregate()
}

func checkFederated(ctx context.Context, request Request) ([]string, error) {
	object, err := kube.Decode[federated.Object](delivery.Encode(request.Object), nil)
	if err != nil {
		return nil, err
	}
	warnings, errs := dialect.Validate(object)
	if len(errs) > 0 {
		return warnings, errs.ToAggregate()
	}
	kind, namespace := strings.TrimPrefix(object.Kind, kubefed.KindPrefix), request.GetNamespace()
	if kind != "Namespace" {
		return warnings, request.RequireRightsOver(ctx, kind, namespace, "federating a "+kind)
	}
	// A key may stand in the template, in an override's value, or escaped in its path.
	if spec, err := json.Marshal(object.Spec); err != nil || bytes.Contains(spec, []byte("pod-security.kubernetes.io")) {
		return warnings, errors.Join(err, request.Require(ctx, "update", corev1.Resource("namespaces"), namespace, namespace, "setting a namespace's Pod Security level"))
	}
	return warnings, nil
}
