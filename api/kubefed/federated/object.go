// Package federated holds the form that every Federated<Kind> has.
// The definition that is generated from it is never installed: it is the pattern for each type's own.
//
// +groupName=types.kubefed.io
// +versionName=v1beta1
package federated

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
)

// KubeFed's marks.
const (
	// Finalizer holds a federated object until its copies are gone.
	Finalizer = "kubefed.io/sync-controller"
	// OrphanAnnotation, set to "true" on a federated object, keeps its copies when it is deleted.
	OrphanAnnotation = "kubefed.io/orphan"
	// DeleteOptionAnnotation on a federated object holds, as JSON, the options that its copies are deleted with.
	DeleteOptionAnnotation = "kubefed.io/deleteoption"
	// ManagedLabel is "true" on every copy.
	ManagedLabel = "kubefed.io/managed"
)

// Object is a template, the clusters that it goes to, and the changes for each.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.status.replicas.desired`
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.replicas.current`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.replicas.upToDate`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.replicas.available`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.healthyClusters`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`

	// The status has no schema, which every type would pay for in memory.
	// Its default keeps kstatus from taking an object that muster has yet to see for done.

	// Status has state, reason, message, ready and replicas as on the binding, the conditions
	// Propagation and Healthy, and in clusters each copy's counters, state and remoteStatus.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:default={observedGeneration:0}
	// +structType=atomic
	Status Status `json:"status,omitempty,omitzero"`
}

// Spec says what goes where.
type Spec struct {
	// Template is the manifest of the copies, which have this object's name and namespace.
	// +kubebuilder:pruning:PreserveUnknownFields
	Template *runtime.RawExtension `json:"template,omitempty"`
	// Placement chooses the clusters. Left out, it chooses none.
	Placement Placement `json:"placement,omitempty"`
	// Overrides change the template for single clusters.
	Overrides []Override `json:"overrides,omitempty"`
	// RetainReplicas leaves the replica count of an existing copy to its member.
	RetainReplicas bool `json:"retainReplicas,omitempty"`
}

// Placement chooses clusters by name or by label.
type Placement struct {
	// Clusters, even when empty, outranks clusterSelector.
	Clusters []ClusterReference `json:"clusters,omitempty"`
	// ClusterSelector chooses by label. Empty, it chooses every cluster.
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
}

// ClusterReference names a member.
type ClusterReference struct {
	Name string `json:"name"`
}

// Override is a JSON Patch for one cluster.
type Override struct {
	ClusterName      string      `json:"clusterName,omitempty"`
	ClusterOverrides []Operation `json:"clusterOverrides,omitempty"`
}

// Operation is one step of a JSON Patch.
type Operation struct {
	// Op is add, remove or, by default, replace.
	// +kubebuilder:validation:Pattern=`^(add|remove|replace)?$`
	Op    string                `json:"op,omitempty"`
	Path  string                `json:"path"`
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
}

// The conditions of a federated object.
const (
	// Propagation is true when every chosen cluster holds the current manifest, and no other holds a copy.
	Propagation = "Propagation"
	// Healthy is true when the state is Healthy.
	Healthy = "Healthy"
	// Reconciling has kstatus wait, and Stalled has it fail. Each is there only while it is true.
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
)

// Status is the totals, and each cluster.
type Status struct {
	ObservedGeneration int64               `json:"observedGeneration"`
	Conditions         []kubefed.Condition `json:"conditions,omitempty"`

	muster.Verdict `json:",inline"`

	Ready           string           `json:"ready,omitempty"`
	Replicas        *muster.Replicas `json:"replicas,omitempty"`
	HealthyClusters string           `json:"healthyClusters,omitempty"`
	Clusters        []ClusterStatus  `json:"clusters,omitempty"`
	// Omitted says what was left out to keep the object small.
	Omitted string `json:"omitted,omitempty"`
}

// ClusterStatus is how the copy in one cluster is doing.
type ClusterStatus struct {
	Name string `json:"name"`
	// Status is absent when the cluster holds the current manifest, and else a code such as CreationFailed.
	Status string `json:"status,omitempty"`

	*Counters      `json:",inline"`
	muster.Verdict `json:",inline"`

	// ObservedGeneration is the one in the copy's own status.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastSeen is set while the member is silent. The counters are then the last known.
	LastSeen     *metav1.Time    `json:"lastSeen,omitempty"`
	RemoteStatus json.RawMessage `json:"remoteStatus,omitempty"`
}

// Counters are a copy's replicas under a Deployment's names, whatever its kind.
type Counters struct {
	DesiredReplicas   int32 `json:"desiredReplicas"`
	Replicas          int32 `json:"replicas"`
	ReadyReplicas     int32 `json:"readyReplicas"`
	AvailableReplicas int32 `json:"availableReplicas"`
	UpdatedReplicas   int32 `json:"updatedReplicas"`
}
