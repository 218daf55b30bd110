// Package scheduling holds the ReplicaSchedulingPreference of scheduling.kubefed.io/v1alpha1.
//
// +groupName=scheduling.kubefed.io
// +versionName=v1alpha1
package scheduling

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/kubefed"
)

// GroupVersion is the API group and version of ReplicaSchedulingPreference.
var GroupVersion = schema.GroupVersion{Group: "scheduling.kubefed.io", Version: "v1alpha1"}

// Preferences is the resource that serves ReplicaSchedulingPreference.
var Preferences = GroupVersion.WithResource("replicaschedulingpreferences")

// ReplicaSchedulingPreference divides the replicas of the federated object that has its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rsp
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.targetKind`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.spec.totalReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ReplicaSchedulingPreference struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`
	// Status is empty: the outcome is in the federated object's status.
	Status *Status `json:"status,omitempty"`
}

// Status has no fields.
type Status struct{}

// Spec replaces the federated object's replicas and placement.
type Spec struct {
	// TargetKind is the kind of the federated object, such as FederatedDeployment.
	TargetKind string `json:"targetKind"`
	// TotalReplicas is the number to run in all clusters together.
	TotalReplicas int32 `json:"totalReplicas"`
	// Rebalance lets running replicas move, so that the shares match the weights again.
	Rebalance bool `json:"rebalance,omitempty"`
	// IntersectWithClusterSelector keeps to the clusters that the federated object selects.
	IntersectWithClusterSelector bool `json:"intersectWithClusterSelector,omitempty"`
	// Clusters has an entry per cluster, and "*" for the rest. With no entries, shares are even.
	Clusters map[string]ClusterPreference `json:"clusters,omitempty"`
}

// ClusterPreference bounds and weighs one cluster's share.
type ClusterPreference struct {
	// MinReplicas are handed out before any weight counts.
	MinReplicas int64 `json:"minReplicas,omitempty"`
	// MaxReplicas is the most that the cluster gets. Left out, there is no limit.
	MaxReplicas *int64 `json:"maxReplicas,omitempty"`
	// Weight is the cluster's part in the replicas beyond the minimums.
	Weight int64 `json:"weight,omitempty"`
}

// Validate refuses numbers that mean nothing, and warns of minimums that cannot all be met.
func (s *Spec) Validate() (warnings []string, errs field.ErrorList) {
	spec := field.NewPath("spec")
	notNegative := func(path *field.Path, n int64) {
		if n < 0 {
			errs = append(errs, field.Invalid(path, n, "must not be negative"))
		}
	}
	if !strings.HasPrefix(s.TargetKind, kubefed.KindPrefix) {
		errs = append(errs, field.Invalid(spec.Child("targetKind"), s.TargetKind, "must be a federated kind, such as FederatedDeployment"))
	}
	notNegative(spec.Child("totalReplicas"), int64(s.TotalReplicas))
	var minimums float64
	for _, name := range slices.Sorted(maps.Keys(s.Clusters)) {
		c, path := s.Clusters[name], spec.Child("clusters").Key(name)
		notNegative(path.Child("weight"), c.Weight)
		notNegative(path.Child("minReplicas"), c.MinReplicas)
		if c.MaxReplicas != nil && *c.MaxReplicas < c.MinReplicas {
			errs = append(errs, field.Invalid(path.Child("maxReplicas"), *c.MaxReplicas, "must be at least minReplicas"))
		}
		minimums += float64(c.MinReplicas)
	}
	if len(errs) == 0 && minimums > float64(s.TotalReplicas) {
		warnings = append(warnings, fmt.Sprintf("the minReplicas add up to %.0f, more than the totalReplicas of %d", minimums, s.TotalReplicas))
	}
	return warnings, errs
}
