// Package apps holds the WorkloadRebalancer kind of apps.karmada.io/v1alpha1.
//
// +groupName=apps.karmada.io
// +versionName=v1alpha1
package apps

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of WorkloadRebalancer.
var GroupVersion = schema.GroupVersion{Group: "apps.karmada.io", Version: "v1alpha1"}

// WorkloadRebalancers is the resource that serves WorkloadRebalancer.
var WorkloadRebalancers = GroupVersion.WithResource("workloadrebalancers")

// WorkloadRebalancer has workloads placed afresh, once, as if they ran nowhere yet.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type WorkloadRebalancer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// Spec names the workloads.
type Spec struct {
	// Workloads are the hub objects to place afresh.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	Workloads []ObjectReference `json:"workloads"`
	// TTLSecondsAfterFinished is how long the rebalancer is kept once it has finished. Left out, it stays.
	// +kubebuilder:validation:Minimum=0
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// ObjectReference names a hub object.
type ObjectReference struct {
	// APIVersion is the object's group and version, such as apps/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is the object's kind, such as Deployment.
	Kind string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	Name string `json:"name"`
}

// Status says what became of each workload.
type Status struct {
	// ObservedWorkloads has an entry per workload.
	ObservedWorkloads []ObservedWorkload `json:"observedWorkloads,omitempty"`
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// FinishTime is when the last workload got its result.
	FinishTime *metav1.Time `json:"finishTime,omitempty"`
}

// ObservedWorkload is the outcome for one workload.
type ObservedWorkload struct {
	// Workload is the hub object.
	Workload ObjectReference `json:"workload"`
	// Result is Successful or Failed, and empty until then.
	Result Result `json:"result,omitempty"`
	// Reason says why it failed.
	Reason string `json:"reason,omitempty"`
}

// Result says whether a workload was placed afresh.
type Result string

// The values of Result.
const (
	Successful Result = "Successful"
	Failed     Result = "Failed"
)

// ReasonBindingNotFound is the Reason for an object that no policy has placed.
const ReasonBindingNotFound = "ReferencedBindingNotFound"
