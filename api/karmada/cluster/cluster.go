// Package cluster holds the Cluster kind of cluster.karmada.io/v1alpha1.
//
// +groupName=cluster.karmada.io
// +versionName=v1alpha1
package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of Cluster.
var GroupVersion = schema.GroupVersion{Group: "cluster.karmada.io", Version: "v1alpha1"}

// Clusters is the resource that serves Cluster.
var Clusters = GroupVersion.WithResource("clusters")

// The keys of a member's Secret.
const (
	TokenKey    = "token"
	CABundleKey = "caBundle"
	// ExecKey holds, in place of a token, the exec section of a kubeconfig's user as JSON.
	ExecKey = "exec"
)

// The NoSchedule taints of a member that is not ready.
const (
	TaintNotReady    = "cluster.karmada.io/not-ready"
	TaintUnreachable = "cluster.karmada.io/unreachable"
)

// ConditionReady is true while the member answers and accepts the hub's credential.
const ConditionReady = "Ready"

// ConditionPodsReadable is there, and false, while the member forbids the hub to list pods, events, ReplicaSets or Jobs.
const ConditionPodsReadable = "PodsReadable"

// Cluster registers a member of the fleet.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.syncMode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.apiEndpoint`,priority=1
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// SyncMode says which side opens the connection.
// +kubebuilder:validation:Enum=Push;Pull
type SyncMode string

// The hub dials a Push member; a Pull member dials the hub.
const (
	Push SyncMode = "Push"
	Pull SyncMode = "Pull"
)

// Spec says how to reach a member, and describes it to placement policies.
type Spec struct {
	// SyncMode is Push when the hub dials the member, and Pull when the member dials the hub.
	SyncMode SyncMode `json:"syncMode"`
	// APIEndpoint is the address of the member's API server.
	APIEndpoint string `json:"apiEndpoint,omitempty"`
	// SecretRef names the Secret with the keys "token" and "caBundle".
	SecretRef *SecretReference `json:"secretRef,omitempty"`
	// InsecureSkipTLSVerification accepts any certificate from the member.
	InsecureSkipTLSVerification bool `json:"insecureSkipTLSVerification,omitempty"`
	// ProxyURL is an HTTP, HTTPS or SOCKS5 proxy on the way to the member.
	ProxyURL string `json:"proxyURL,omitempty"`
	// ProxyHeader is sent to the proxy. Commas separate the values of one header.
	ProxyHeader map[string]string `json:"proxyHeader,omitempty"`
	// ID tells clusters apart: it is the UID of the member's kube-system namespace.
	ID string `json:"id,omitempty"`

	// Provider is the member's cloud provider.
	Provider string `json:"provider,omitempty"`
	// Region is where the member runs.
	Region string `json:"region,omitempty"`
	// Zone is the older form of Zones.
	Zone string `json:"zone,omitempty"`
	// Zones are the failure zones that the member spans.
	Zones []string `json:"zones,omitempty"`
	// Taints keep away workloads whose policy does not tolerate them.
	Taints []corev1.Taint `json:"taints,omitempty"`

	// ImpersonatorSecretRef is accepted and ignored: the proxy checks a user's rights on the hub.
	ImpersonatorSecretRef *SecretReference `json:"impersonatorSecretRef,omitempty"`
	// ResourceModels is accepted and ignored: free capacity comes from the member's nodes.
	ResourceModels []runtime.RawExtension `json:"resourceModels,omitempty"`
}

// SecretReference names a Secret on the hub.
type SecretReference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Status is what the hub knows of a member.
type Status struct {
	// Conditions has Ready, whose reason says why a member cannot be used.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	Facts `json:",inline"`

	// NodeSummary counts the member's nodes, while some policy places by free capacity.
	NodeSummary *NodeSummary `json:"nodeSummary,omitempty"`
	// ResourceSummary sums the member's nodes and requests, while some policy places by free capacity.
	ResourceSummary *ResourceSummary `json:"resourceSummary,omitempty"`
}

// Facts are the status fields that a member has in either dialect.
type Facts struct {
	// KubernetesVersion is the version of the member's API server.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// LastSeen is when the member last answered. It is set only while the member is silent.
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
	// APIEnablements lists the types that the member serves.
	APIEnablements []APIEnablement `json:"apiEnablements,omitempty"`
	// Undiscovered lists the group versions whose discovery fails. The member may serve types in them that APIEnablements lacks.
	Undiscovered []string `json:"undiscovered,omitempty"`
	// Unclaimed lists copies that carry this hub's identity and that no binding names. muster leaves them alone.
	Unclaimed *Unclaimed `json:"unclaimed,omitempty"`
	// Credential describes the hub's credential. It is absent for an agent, and for a token that is not known to expire.
	Credential *Credential `json:"credential,omitempty"`
}

// Credential says how long the hub's access to a member lasts.
type Credential struct {
	// Expires is when the present token runs out.
	Expires *metav1.Time `json:"expires,omitempty"`
	// Renewed is true if the hub replaces the token before then.
	Renewed bool `json:"renewed,omitempty"`
	// RenewalError says why the last try at that failed. The present token stays in use.
	RenewalError string `json:"renewalError,omitempty"`
	// ExecPlugin names the program that the hub runs for its tokens.
	ExecPlugin string `json:"execPlugin,omitempty"`
}

// APIEnablement lists the resources of one API group and version.
type APIEnablement struct {
	GroupVersion string        `json:"groupVersion"`
	Resources    []APIResource `json:"resources,omitempty"`
}

// APIResource is one served type.
type APIResource struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Unclaimed counts copies and names the first few.
type Unclaimed struct {
	Count    int32    `json:"count"`
	Examples []string `json:"examples,omitempty"`
}

// NodeSummary counts nodes.
type NodeSummary struct {
	TotalNum int32 `json:"totalNum,omitempty"`
	ReadyNum int32 `json:"readyNum,omitempty"`
}

// ResourceSummary sums resources over a member.
type ResourceSummary struct {
	// Allocatable is what the ready, schedulable nodes offer.
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
	// Allocating is what pods without a node request.
	Allocating corev1.ResourceList `json:"allocating,omitempty"`
	// Allocated is what the pods on those nodes request.
	Allocated corev1.ResourceList `json:"allocated,omitempty"`
}
