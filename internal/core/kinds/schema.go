package kinds

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Schema is the little that rules need to know of one version of a CustomResourceDefinition.
type Schema struct {
	// HasStatus is false when the schema leaves no room for a controller to report.
	HasStatus bool
	// HasPodTemplate is true when spec.template has containers.
	HasPodTemplate bool
	// CountsReady is true when the status has readyReplicas, so that its absence means zero.
	CountsReady bool
	// CountsAvailable is the same for availableReplicas.
	CountsAvailable bool
	// CountsUpdated is the same for updatedReplicas or upToDateReplicas.
	CountsUpdated bool
	// SpecReplicasPath, StatusReplicasPath and LabelSelectorPath are those of the scale subresource, or nil.
	SpecReplicasPath, StatusReplicasPath, LabelSelectorPath []string
}

// SchemaOf returns nil when the definition is nil or has no such version.
func SchemaOf(crd *apiextensionsv1.CustomResourceDefinition, version string) *Schema {
	if crd == nil {
		return nil
	}
	for i := range crd.Spec.Versions {
		if v := &crd.Spec.Versions[i]; v.Name == version {
			return schemaOfVersion(v)
		}
	}
	return nil
}

func schemaOfVersion(version *apiextensionsv1.CustomResourceDefinitionVersion) *Schema {
	schema := &Schema{HasStatus: true}
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		root := version.Schema.OpenAPIV3Schema
		status, declared := root.Properties["status"]
		// Scaffolded definitions declare a status with no fields, from which the API server prunes everything.
		schema.HasStatus = declared && holdsAnything(&status) || !declared && keepsUnknown(root)
		_, schema.HasPodTemplate = root.Properties["spec"].Properties["template"].Properties["spec"].Properties["containers"]
		has := func(name string) bool { _, ok := status.Properties[name]; return ok }
		schema.CountsReady = has("readyReplicas")
		schema.CountsAvailable = has("availableReplicas")
		schema.CountsUpdated = has("updatedReplicas") || has("upToDateReplicas")
	}
	if version.Subresources != nil && version.Subresources.Scale != nil {
		scale := version.Subresources.Scale
		schema.SpecReplicasPath = splitPath(scale.SpecReplicasPath)
		schema.StatusReplicasPath = splitPath(scale.StatusReplicasPath)
		if scale.LabelSelectorPath != nil {
			schema.LabelSelectorPath = splitPath(*scale.LabelSelectorPath)
		}
	}
	return schema
}

func holdsAnything(schema *apiextensionsv1.JSONSchemaProps) bool {
	return schema.Type != "object" || len(schema.Properties) > 0 || keepsUnknown(schema)
}

func keepsUnknown(schema *apiextensionsv1.JSONSchemaProps) bool {
	return schema.AdditionalProperties != nil || schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields
}

// splitPath splits a path such as ".spec.replicas". It returns nil for the empty one.
func splitPath(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(path, "."), ".")
}
