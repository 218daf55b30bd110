package kubefed

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

// shortNames are those of the built-in target types, which the federated types have with an f in front.
var shortNames = map[string]string{
	"configmaps": "cm", "namespaces": "ns", "serviceaccounts": "sa", "services": "svc", "persistentvolumeclaims": "pvc",
	"deployments.apps": "deploy", "replicasets.apps": "rs", "statefulsets.apps": "sts", "daemonsets.apps": "ds",
	"ingresses.networking.k8s.io": "ing", "cronjobs.batch": "cj", "horizontalpodautoscalers.autoscaling": "hpa",
}

var pattern = sync.OnceValues(func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return hubcache.Generated(kubefed.TypesGroupVersion.Group)
})

// definitionOf returns the definition of a config's federated type.
func definitionOf(spec *kubefed.TypeConfigSpec) (*apiextensionsv1.CustomResourceDefinition, error) {
	generated, err := pattern()
	if err != nil {
		return nil, err
	}
	crd, own := generated[0].DeepCopy(), spec.FederatedType
	crd.Name, crd.Spec.Group, crd.Spec.Scope = own.Name(), own.Group, apiextensionsv1.ResourceScope(own.Scope)
	crd.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{
		Kind: own.Kind, Plural: own.PluralName, Singular: strings.ToLower(own.Kind), Categories: []string{"federated"},
	}
	if short := shortNames[spec.TargetType.Name()]; short != "" {
		crd.Spec.Names.ShortNames = []string{"f" + short}
	}
	version := &crd.Spec.Versions[0]
	version.Name = own.Version
	version.Schema.OpenAPIV3Schema.Description = fmt.Sprintf("%s delivers a %s to the clusters that it chooses.", own.Kind, spec.TargetType.Kind)
	return crd, nil
}

// isFederated reports whether a schema, which may be nil, is a federated type's: muster's or KubeFed's.
func isFederated(schema *apiextensionsv1.JSONSchemaProps) bool {
	if schema == nil {
		return false
	}
	spec := schema.Properties["spec"].Properties
	_, selects := spec["placement"].Properties["clusterSelector"]
	_, overrides := spec["overrides"]
	return selects && overrides
}

// define has the hub serve a config's federated type. It upgrades KubeFed's definition in place, and touches no other kind's.
func define(ctx context.Context, clients hubcache.Clients, spec *kubefed.TypeConfigSpec) error {
	crd, err := definitionOf(spec)
	if err != nil {
		return err
	}
	stored, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](clients.JSON.Resource(hubcache.CRDs, "").Get(ctx, crd.Name))
	switch {
	case kube.IsAbsent(err, crd.Name):
	case err != nil:
		return fmt.Errorf("read the CustomResourceDefinition %s: %w", crd.Name, err)
	case stored.Spec.Names.Kind != crd.Spec.Names.Kind || !slices.ContainsFunc(stored.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Schema != nil && isFederated(v.Schema.OpenAPIV3Schema)
	}):
		return fmt.Errorf("the CustomResourceDefinition %s is another type's; choose another federatedType.group", crd.Name)
	case len(stored.Spec.Names.ShortNames) > 0:
		crd.Spec.Names.ShortNames = stored.Spec.Names.ShortNames
	}
	return clients.Install(ctx, crd)
}
