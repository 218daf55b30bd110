// Package kubefed holds the kinds of core.kubefed.io/v1beta1.
//
// +groupName=core.kubefed.io
// +versionName=v1beta1
package kubefed

import "k8s.io/apimachinery/pkg/runtime/schema"

// SystemNamespace holds KubeFedClusters, their Secrets, FederatedTypeConfigs and the KubeFedConfig.
const SystemNamespace = "kube-federation-system"

// CoreGroupVersion is the API group and version of this package's kinds.
var CoreGroupVersion = schema.GroupVersion{Group: "core.kubefed.io", Version: "v1beta1"}

// The resources that serve KubeFedCluster, FederatedTypeConfig and KubeFedConfig.
var (
	Clusters    = CoreGroupVersion.WithResource("kubefedclusters")
	TypeConfigs = CoreGroupVersion.WithResource("federatedtypeconfigs")
	Configs     = CoreGroupVersion.WithResource("kubefedconfigs")
)

// Switch turns something on or off.
// +kubebuilder:validation:Enum=Enabled;Disabled
type Switch string

// The positions of a Switch.
const (
	Enabled  Switch = "Enabled"
	Disabled Switch = "Disabled"
)
