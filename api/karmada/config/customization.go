// Package config holds the ResourceInterpreterCustomization kind of config.karmada.io/v1alpha1.
//
// +groupName=config.karmada.io
// +versionName=v1alpha1
package config

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of ResourceInterpreterCustomization.
var GroupVersion = schema.GroupVersion{Group: "config.karmada.io", Version: "v1alpha1"}

// ResourceInterpreterCustomizations is the resource that serves ResourceInterpreterCustomization.
var ResourceInterpreterCustomizations = GroupVersion.WithResource("resourceinterpretercustomizations")

// ResourceInterpreterCustomization tells muster, in Lua, what the objects of one kind mean.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ric,categories=karmada-io
// +kubebuilder:printcolumn:name="Target-API-Version",type=string,JSONPath=`.spec.target.apiVersion`
// +kubebuilder:printcolumn:name="Target-Kind",type=string,JSONPath=`.spec.target.kind`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ResourceInterpreterCustomization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`
}

// Spec names a kind and holds its scripts.
type Spec struct {
	// Target is the kind that the scripts describe.
	Target Target `json:"target"`
	// Customizations are the scripts.
	Customizations Customizations `json:"customizations"`
}

// Target is one version of one kind.
type Target struct {
	// APIVersion is the group and version, such as "apps.example.com/v1".
	APIVersion string `json:"apiVersion"`
	// Kind is the kind's name.
	Kind string `json:"kind"`
}

// Customizations has a script per question. What is left out comes from the outranked rule.
type Customizations struct {
	// HealthInterpretation defines InterpretHealth(observedObj), which returns true for a healthy copy.
	HealthInterpretation *Script `json:"healthInterpretation,omitempty"`
	// ReplicaResource defines GetReplicas(desiredObj), which returns the replicas and what each requires.
	ReplicaResource *Script `json:"replicaResource,omitempty"`
	// ReplicaRevision defines ReviseReplica(desiredObj, desiredReplica), which returns the object with that many replicas.
	ReplicaRevision *Script `json:"replicaRevision,omitempty"`
	// StatusReflection defines ReflectStatus(observedObj), which returns the status that the binding shows.
	StatusReflection *Script `json:"statusReflection,omitempty"`
	// StatusAggregation defines AggregateStatus(desiredObj, statusItems), which returns the hub object with its status.
	StatusAggregation *Script `json:"statusAggregation,omitempty"`
	// Retention defines Retain(desiredObj, observedObj), which returns the object to apply.
	Retention *Script `json:"retention,omitempty"`
	// DependencyInterpretation defines GetDependencies(desiredObj), which lists the objects that must follow it.
	DependencyInterpretation *Script `json:"dependencyInterpretation,omitempty"`
	// ComponentResource is accepted with a warning and never run: muster does not place by component.
	ComponentResource *Script `json:"componentResource,omitempty"`
}

// Script is a piece of Lua.
type Script struct {
	// LuaScript defines the function that its field names.
	LuaScript string `json:"luaScript"`
}

// Warnings names the fields that are accepted and not acted on.
func (c *ResourceInterpreterCustomization) Warnings() []string {
	if c.Spec.Customizations.ComponentResource == nil {
		return nil
	}
	return []string{"spec.customizations.componentResource is ignored: muster does not place by component"}
}
