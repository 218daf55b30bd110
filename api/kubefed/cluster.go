package kubefed

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/cluster"
)

// AllTLSValidations in disabledTLSValidations accepts any certificate.
const AllTLSValidations = "*"

// KubeFedCluster registers a member of the fleet. It counts only in kube-federation-system.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=kfc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Kubernetes-Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type KubeFedCluster struct { //nolint:revive // the type's name is the kind's
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterSpec   `json:"spec"`
	Status ClusterStatus `json:"status,omitempty"`
}

// ClusterSpec says how to reach a member.
type ClusterSpec struct {
	// APIEndpoint is the address of the member's API server.
	APIEndpoint string `json:"apiEndpoint"`
	// CABundle holds the PEM certificates that vouch for that server.
	CABundle []byte `json:"caBundle,omitempty"`
	// SecretRef names a Secret in the same namespace, with the key "token".
	SecretRef LocalSecretReference `json:"secretRef"`
	// DisabledTLSValidations may hold "*", which accepts any certificate.
	DisabledTLSValidations []string `json:"disabledTLSValidations,omitempty"`
	// ProxyURL is an HTTP, HTTPS or SOCKS5 proxy on the way to the member.
	ProxyURL string `json:"proxyURL,omitempty"`
}

// LocalSecretReference names a Secret in the referrer's namespace.
type LocalSecretReference struct {
	Name string `json:"name"`
}

// ClusterStatus is what the hub knows of a member.
type ClusterStatus struct {
	// Conditions has Ready, whose reason says why a member cannot be used.
	Conditions []Condition `json:"conditions,omitempty"`

	cluster.Facts `json:",inline"`

	// Region is kept as KubeFed last wrote it.
	Region string `json:"region,omitempty"`
	// Zones are kept as KubeFed last wrote them.
	Zones []string `json:"zones,omitempty"`
}

// Condition is a condition as KubeFed's kinds have it, where the reason and the times are optional.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
	// ObservedGeneration is the generation that the condition describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastTransitionTime is when the status last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty,omitzero"`
	// LastUpdateTime is when a federated object's condition last changed in any way.
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitempty,omitzero"`
}

// FindCondition returns the condition of a type, or a zero one.
func FindCondition(conditions []Condition, kind string) Condition {
	for _, c := range conditions {
		if c.Type == kind {
			return c
		}
	}
	return Condition{}
}
