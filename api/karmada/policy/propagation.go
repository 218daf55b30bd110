// Package policy holds the propagation and override policies of policy.karmada.io/v1alpha1.
//
// +groupName=policy.karmada.io
// +versionName=v1alpha1
package policy

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the policies.
var GroupVersion = schema.GroupVersion{Group: "policy.karmada.io", Version: "v1alpha1"}

// The resources that serve the policies.
var (
	PropagationPolicies        = GroupVersion.WithResource("propagationpolicies")
	ClusterPropagationPolicies = GroupVersion.WithResource("clusterpropagationpolicies")
	OverridePolicies           = GroupVersion.WithResource("overridepolicies")
	ClusterOverridePolicies    = GroupVersion.WithResource("clusteroverridepolicies")
)

// PropagationPolicy sends objects of its own namespace to member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pp,categories=karmada-io
// +kubebuilder:printcolumn:name="Conflict-Resolution",type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects go where.
	Spec PropagationSpec `json:"spec"`
}

// ClusterPropagationPolicy sends cluster-scoped objects, and those of any namespace, to member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cpp,categories=karmada-io
// +kubebuilder:printcolumn:name="Conflict-Resolution",type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterPropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects go where.
	Spec PropagationSpec `json:"spec"`
}

// PropagationSpec is the spec of both kinds of propagation policy.
type PropagationSpec struct {
	// ResourceSelectors choose the objects. One match is enough.
	// +kubebuilder:validation:MinItems=1
	ResourceSelectors []ResourceSelector `json:"resourceSelectors"`
	// AllowKubeSystem lets a ClusterPropagationPolicy deliver the objects in kube-system that it selects by name. It is muster's own.
	AllowKubeSystem bool `json:"allowKubeSystem,omitempty"`
	// Placement chooses the clusters and their shares. Left out, every cluster gets a full copy.
	Placement Placement `json:"placement,omitempty"`
	// PropagateDeps sends along the ConfigMaps, Secrets, ServiceAccounts and claims that an object names.
	PropagateDeps bool `json:"propagateDeps,omitempty"`
	// Association is an old switch that has no effect. Use propagateDeps.
	Association bool `json:"association,omitempty"`

	// Priority decides among policies that select one object: the highest wins.
	// +kubebuilder:default=0
	Priority int32 `json:"priority,omitempty"`
	// Preemption, when Always, takes the objects that this policy names from a policy of lower rank.
	// +kubebuilder:default=Never
	Preemption Preemption `json:"preemption,omitempty"`
	// ActivationPreference, when Lazy, holds a change to this policy back until the object itself next changes.
	ActivationPreference ActivationPreference `json:"activationPreference,omitempty"`
	// DependentOverrides names override policies that must exist before anything is sent.
	DependentOverrides []string `json:"dependentOverrides,omitempty"`
	// Suspension stops writes to members. Status is still gathered.
	Suspension *Suspension `json:"suspension,omitempty"`

	// Failover moves a workload away from a lost cluster or a failing copy. Left out, nothing moves.
	Failover *Failover `json:"failover,omitempty"`
	// ConflictResolution says what to do about a member's object of the same name: Abort leaves it, Overwrite adopts it.
	// +kubebuilder:default=Abort
	ConflictResolution ConflictResolution `json:"conflictResolution,omitempty"`
	// PreserveResourcesOnDeletion keeps the copies when the hub object is deleted.
	PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion,omitempty"`

	// SchedulerName must be default-scheduler: muster has no other.
	// +kubebuilder:default=default-scheduler
	SchedulerName string `json:"schedulerName,omitempty"`
	// SchedulePriority is accepted and ignored: workloads do not queue for placement.
	SchedulePriority *SchedulePriority `json:"schedulePriority,omitempty"`
}

// ResourceSelector chooses hub objects of one type, or of every type.
type ResourceSelector struct {
	// APIVersion is the objects' group and version, such as apps/v1.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is the objects' kind, such as Deployment. Without it and apiVersion, application or labelSelector choose among every kind.
	Kind string `json:"kind,omitempty"`
	// Application chooses the objects of a Helm release, or of another application that `muster apps` lists. It is muster's own.
	Application string `json:"application,omitempty"`
	// Namespace narrows a cluster-wide policy to one namespace, or to the application of that namespace wherever its objects are.
	// A namespaced policy can name only its own.
	Namespace string `json:"namespace,omitempty"`
	// Name chooses one object, and outranks application and labelSelector.
	Name string `json:"name,omitempty"`
	// LabelSelector chooses objects by their labels.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// Preemption says whether a policy takes objects from another.
// +kubebuilder:validation:Enum=Always;Never
type Preemption string

// The values of Preemption.
const (
	PreemptAlways Preemption = "Always"
	PreemptNever  Preemption = "Never"
)

// ActivationPreference says when a change to a policy takes effect.
// +kubebuilder:validation:Enum=Lazy
type ActivationPreference string

// Lazy waits for the object's next change.
const Lazy ActivationPreference = "Lazy"

// ConflictResolution says what happens to an object that is in the way.
// +kubebuilder:validation:Enum=Abort;Overwrite
type ConflictResolution string

// The values of ConflictResolution.
const (
	Abort     ConflictResolution = "Abort"
	Overwrite ConflictResolution = "Overwrite"
)

// DefaultScheduler is the only SchedulerName that muster answers to.
const DefaultScheduler = "default-scheduler"

// Suspension stops writes to all members or to some.
type Suspension struct {
	// Dispatching, when true, stops writes to every member.
	Dispatching *bool `json:"dispatching,omitempty"`
	// DispatchingOnClusters stops writes to the named members.
	DispatchingOnClusters *SuspendedClusters `json:"dispatchingOnClusters,omitempty"`
}

// SuspendedClusters names members.
type SuspendedClusters struct {
	// ClusterNames are the members to leave as they are.
	ClusterNames []string `json:"clusterNames,omitempty"`
}

// Covers reports whether writes to a cluster are stopped. A nil Suspension covers none.
func (s *Suspension) Covers(cluster string) bool {
	if s == nil {
		return false
	}
	return s.Dispatching != nil && *s.Dispatching ||
		s.DispatchingOnClusters != nil && slices.Contains(s.DispatchingOnClusters.ClusterNames, cluster)
}

// SchedulePriority names a PriorityClass.
type SchedulePriority struct {
	// PriorityClassSource is the kind of class.
	// +kubebuilder:validation:Enum=KubePriorityClass
	PriorityClassSource string `json:"priorityClassSource"`
	// PriorityClassName is its name.
	PriorityClassName string `json:"priorityClassName"`
}
