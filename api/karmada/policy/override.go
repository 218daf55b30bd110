package policy

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OverridePolicy changes objects of its own namespace on their way to some clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=op,categories=karmada-io
type OverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what changes where.
	Spec OverrideSpec `json:"spec"`
}

// ClusterOverridePolicy changes any objects on their way to some clusters, before the namespaced policies do.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cop,categories=karmada-io
type ClusterOverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what changes where.
	Spec OverrideSpec `json:"spec"`
}

// OverrideSpec is the spec of both kinds of override policy.
type OverrideSpec struct {
	// ResourceSelectors choose the objects. Left out, they are all objects in the policy's reach.
	ResourceSelectors []ResourceSelector `json:"resourceSelectors,omitempty"`
	// OverrideRules apply in order.
	OverrideRules []OverrideRule `json:"overrideRules,omitempty"`
	// TargetCluster is the older form of a single rule's targetCluster.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders is the older form of a single rule's overriders.
	Overriders Overriders `json:"overriders,omitempty"`
}

// Rules returns the policy's rules, in whichever form they were written.
func (s *OverrideSpec) Rules() []OverrideRule {
	if s.Overriders.empty() {
		return s.OverrideRules
	}
	return []OverrideRule{{TargetCluster: s.TargetCluster, Overriders: s.Overriders}}
}

// OverrideRule is a set of changes for some clusters.
type OverrideRule struct {
	// TargetCluster chooses the clusters. Left out, they are all clusters.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders apply in this order: image, command, args, labels, annotations, field, plaintext.
	Overriders Overriders `json:"overriders"`
}

// Overriders are changes to one object.
type Overriders struct {
	// ImageOverrider changes parts of image names.
	ImageOverrider []ImageOverrider `json:"imageOverrider,omitempty"`
	// CommandOverrider changes a container's command.
	CommandOverrider []ListOverrider `json:"commandOverrider,omitempty"`
	// ArgsOverrider changes a container's arguments.
	ArgsOverrider []ListOverrider `json:"argsOverrider,omitempty"`
	// LabelsOverrider changes the object's own labels.
	LabelsOverrider []MapOverrider `json:"labelsOverrider,omitempty"`
	// AnnotationsOverrider changes the object's own annotations.
	AnnotationsOverrider []MapOverrider `json:"annotationsOverrider,omitempty"`
	// FieldOverrider changes JSON or YAML that is held in a string.
	FieldOverrider []FieldOverrider `json:"fieldOverrider,omitempty"`
	// Plaintext is a JSON Patch.
	Plaintext []PlaintextOverrider `json:"plaintext,omitempty"`
}

func (o *Overriders) empty() bool { return reflect.ValueOf(*o).IsZero() }

// Operator is the kind of a change.
type Operator string

// The values of Operator.
const (
	Add     Operator = "add"
	Remove  Operator = "remove"
	Replace Operator = "replace"
)

// PlaintextOverrider is one JSON Patch operation.
type PlaintextOverrider struct {
	// Path is a JSON Pointer, such as /spec/replicas.
	Path string `json:"path"`
	// Operator is add, remove or replace.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is what add and replace put there.
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
}

// ImageOverrider changes one part of [registry/]repository[:tag][@digest].
type ImageOverrider struct {
	// Predicate points at one image. Left out, the images of all containers change, init containers aside.
	Predicate *ImagePredicate `json:"predicate,omitempty"`
	// Component is Registry, Repository or Tag. A digest counts as the tag.
	// +kubebuilder:validation:Enum=Registry;Repository;Tag
	Component ImageComponent `json:"component"`
	// Operator is add to append to the part, remove or replace.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is the text that add and replace need.
	Value string `json:"value,omitempty"`
}

// ImagePredicate points at an image name.
type ImagePredicate struct {
	// Path is a JSON Pointer, such as /spec/template/spec/initContainers/0/image.
	Path string `json:"path"`
}

// ImageComponent is a part of an image name.
type ImageComponent string

// The values of ImageComponent.
const (
	Registry   ImageComponent = "Registry"
	Repository ImageComponent = "Repository"
	Tag        ImageComponent = "Tag"
)

// ListOverrider changes a container's command or arguments.
type ListOverrider struct {
	// ContainerName names the container.
	ContainerName string `json:"containerName"`
	// Operator is add to append the values, or remove to take them out.
	// +kubebuilder:validation:Enum=add;remove
	Operator Operator `json:"operator"`
	// Value lists the words.
	Value []string `json:"value,omitempty"`
}

// MapOverrider changes labels or annotations.
type MapOverrider struct {
	// Operator is add to set the keys, replace to set those that exist, or remove.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value holds the keys and their values.
	Value map[string]string `json:"value"`
}

// FieldOverrider patches a document that is held in a string, such as a file in a ConfigMap.
type FieldOverrider struct {
	// FieldPath is a JSON Pointer to the string, such as /data/config.yaml.
	FieldPath string `json:"fieldPath"`
	// JSON patches the string as JSON.
	JSON []FieldOperation `json:"json,omitempty"`
	// YAML patches the string as YAML.
	YAML []FieldOperation `json:"yaml,omitempty"`
}

// FieldOperation is one JSON Patch operation inside an embedded document.
type FieldOperation struct {
	// SubPath is a JSON Pointer into the document.
	SubPath string `json:"subPath"`
	// Operator is add, remove or replace.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	// Value is what add and replace put there.
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
}
