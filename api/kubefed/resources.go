// Package kubefed says where KubeFed's API is served.
package kubefed

import "k8s.io/apimachinery/pkg/runtime/schema"

// SystemNamespace holds KubeFedClusters, their Secrets, and FederatedTypeConfigs.
const SystemNamespace = "kube-federation-system"

// CoreGroupVersion is the API group and version of KubeFedCluster and FederatedTypeConfig.
var CoreGroupVersion = schema.GroupVersion{Group: "core.kubefed.io", Version: "v1beta1"}

// The resources that serve KubeFedCluster and FederatedTypeConfig.
var (
	Clusters    = CoreGroupVersion.WithResource("kubefedclusters")
	TypeConfigs = CoreGroupVersion.WithResource("federatedtypeconfigs")
)
