// Package work holds the bindings of work.karmada.io/v1alpha2: the one durable record of each workload.
//
// +groupName=work.karmada.io
// +versionName=v1alpha2
package work

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
)

// GroupVersion is the API group and version of the bindings.
var GroupVersion = schema.GroupVersion{Group: "work.karmada.io", Version: "v1alpha2"}

// The resources that serve bindings of namespaced and of cluster-scoped objects.
var (
	ResourceBindings        = GroupVersion.WithResource("resourcebindings")
	ClusterResourceBindings = GroupVersion.WithResource("clusterresourcebindings")
)

// BindingsIn returns the resource and the kind of the bindings in a namespace; "" is the cluster scope.
func BindingsIn(namespace string) (resource schema.GroupVersionResource, kind string) {
	if namespace == "" {
		return ClusterResourceBindings, "ClusterResourceBinding"
	}
	return ResourceBindings, "ResourceBinding"
}

// ResourceBinding records where one hub object goes and how its copies are doing. Only muster writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rb,categories=karmada-io
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.status.replicas.desired`
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.replicas.current`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.replicas.upToDate`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.replicas.available`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.healthyClusters`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.since`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type ResourceBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// ClusterResourceBinding is the ResourceBinding of a cluster-scoped object.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=crb,categories=karmada-io
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.status.replicas.desired`
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.replicas.current`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.replicas.upToDate`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.replicas.available`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.healthyClusters`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.since`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type ClusterResourceBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// Spec is what muster has decided for a workload.
// +structType=atomic
type Spec struct {
	// Resource is the hub object.
	Resource ObjectReference `json:"resource"`
	// Copies is the type of the copies, where it is not the hub object's own.
	Copies *metav1.TypeMeta `json:"copies,omitempty"`
	// Policy is the propagation policy that holds the object.
	Policy *PolicyReference `json:"policy,omitempty"`
	// Placement is the one in force, for a policy that is Lazy or has failover. It stays so while a change is deferred.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Placement *policy.Placement `json:"placement,omitempty"`
	// Failover is the one that goes with Placement.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Failover *policy.Failover `json:"failover,omitempty"`
	// RequiredBy names the bindings that this object follows as a dependency.
	RequiredBy []RequiredBy `json:"requiredBy,omitempty"`
	// RequiredIn names the clusters that those bindings need it in.
	RequiredIn []string `json:"requiredIn,omitempty"`
	// Replicas is the number that the hub object asks for.
	Replicas *int32 `json:"replicas,omitempty"`

	Placed `json:",inline"`

	// Rollout is the progress of a workload that a RolloutPolicy selects.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Leaving names the clusters that are no longer targets and may still hold a copy.
	Leaving []string `json:"leaving,omitempty"`
	// Retained are the copies that stay in clusters which are no longer targets.
	Retained []RetainedCopy `json:"retained,omitempty"`
	// RemovalRequests are the removals that were asked for. Any other is implied, unless the hub object is deleted.
	RemovalRequests []RemovalRequest `json:"removalRequests,omitempty"`
	// Listed names the clusters in a FederatedNamespace's placement.clusters.
	Listed []string `json:"listed,omitempty"`
	// PruneRetained has implied removals take data too.
	PruneRetained bool `json:"pruneRetained,omitempty"`
	// PreserveResourcesOnDeletion keeps the copies when the hub object is deleted.
	PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion,omitempty"`
	// DeleteOptions are those that a deleted federated object asked for.
	DeleteOptions *DeleteOptions `json:"deleteOptions,omitempty"`
}

// Named returns every cluster that may hold a copy, by name.
func (s *Spec) Named() []string {
	names := slices.Concat(s.RequiredIn, s.Leaving)
	for _, target := range s.Clusters {
		names = append(names, target.Name)
	}
	for _, task := range s.GracefulEvictionTasks {
		names = append(names, task.FromCluster)
	}
	for _, retained := range s.Retained {
		names = append(names, retained.Cluster)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Targets reports whether a policy or a user of the object wants a copy in a cluster.
func (s *Spec) Targets(cluster string) bool {
	return slices.Contains(s.RequiredIn, cluster) || slices.ContainsFunc(s.Clusters, func(target TargetCluster) bool { return target.Name == cluster })
}

// Names reports whether a cluster is among those that Named returns.
func (s *Spec) Names(cluster string) bool {
	return s.Targets(cluster) || slices.Contains(s.Leaving, cluster) || s.RetainedIn(cluster) != nil ||
		slices.ContainsFunc(s.GracefulEvictionTasks, func(task EvictionTask) bool { return task.FromCluster == cluster })
}

// ObjectReference identifies one version of a hub object.
type ObjectReference struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace,omitempty"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid,omitempty"`
	// Created is when the object was created, in Unix seconds.
	Created int64 `json:"created,omitempty"`
	// Generation is the generation that this binding describes.
	Generation int64 `json:"generation,omitempty"`
	// Digest identifies the content that this binding describes, also for kinds without a generation.
	Digest string `json:"digest,omitempty"`
	// Recreated is true when the binding has outlived an earlier object of this name.
	Recreated bool `json:"recreated,omitempty"`
	// Deleted is true once the object is known to be gone.
	Deleted bool `json:"deleted,omitempty"`
}

// PolicyReference identifies one version of a policy. A namespaced policy is in the binding's namespace.
type PolicyReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Generation int64  `json:"generation,omitempty"`
	// Deferred is true while a Lazy policy waits for the next change to the object.
	Deferred bool `json:"deferred,omitempty"`
}

// RequiredBy names a binding whose workload depends on this one.
type RequiredBy struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}
