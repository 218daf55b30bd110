package hub

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"
)

// A conversion webhook runs in the members, so the hub cannot convert, and does not guess: it serves such a type
// in its storage version alone. The stored definition, which is what members get, stays as it was written.

// withoutConversion edits a definition on its way into the API server's own cache.
func withoutConversion(object any) (any, error) {
	crd, ok := object.(*apiextensionsv1.CustomResourceDefinition)
	if !ok || crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy != apiextensionsv1.WebhookConverter {
		return object, nil
	}
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Served = version.Served && version.Storage
	}
	return crd, nil
}

// admitDefinition says which version is served, and refuses a change of it that would relabel stored objects.
func (s *store) admitDefinition(ctx context.Context, request admission.Attributes, _ authorizer.Authorizer) error {
	crd, ok := request.GetObject().(*apiextensions.CustomResourceDefinition)
	if !ok || request.GetSubresource() != "" || crd.Spec.Conversion == nil || crd.Spec.Conversion.Strategy != apiextensions.WebhookConverter {
		return nil
	}
	version, _ := apiextensions.GetCRDStorageVersion(crd) // it has been validated
	if len(crd.Spec.Versions) > 1 {
		warning.AddWarning(ctx, "", fmt.Sprintf("the hub serves %s only as %s, its storage version: its conversion webhook runs in the members", crd.Name, version))
	}
	old, ok := request.GetOldObject().(*apiextensions.CustomResourceDefinition)
	if !ok {
		return nil
	}
	before, _ := apiextensions.GetCRDStorageVersion(old)
	if before == version {
		return nil
	}
	held, err := s.count(ctx, crd.Spec.Group+"/"+crd.Spec.Names.Plural+"/")
	if err != nil || held == 0 {
		return err
	}
	return fmt.Errorf("the hub holds %d of its objects as %s, and cannot convert them to %s; "+
		"delete them under a policy with preserveResourcesOnDeletion, and after this change apply them as %[3]s with conflictResolution Overwrite", held, before, version)
}
