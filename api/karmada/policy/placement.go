package policy

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Placement chooses clusters and their shares.
type Placement struct {
	// ClusterAffinity narrows the fleet to the clusters that match.
	ClusterAffinity *ClusterAffinity `json:"clusterAffinity,omitempty"`
	// ClusterAffinities are groups of clusters in order of preference, instead of clusterAffinity. The first that fits is used.
	ClusterAffinities []ClusterAffinityTerm `json:"clusterAffinities,omitempty"`
	// ClusterTolerations admit the workload to tainted clusters.
	ClusterTolerations []corev1.Toleration `json:"clusterTolerations,omitempty"`
	// SpreadConstraints bound the number of clusters, regions, zones or providers in use.
	SpreadConstraints []SpreadConstraint `json:"spreadConstraints,omitempty"`
	// ReplicaScheduling says whether replicas are duplicated or divided. Left out, they are duplicated.
	ReplicaScheduling *ReplicaScheduling `json:"replicaScheduling,omitempty"`
	// WorkloadAffinity is refused: muster places each workload by itself.
	WorkloadAffinity *WorkloadAffinity `json:"workloadAffinity,omitempty"`
}

// ClusterAffinity chooses the clusters that pass every test that it sets.
type ClusterAffinity struct {
	// ClusterNames are the only clusters allowed.
	ClusterNames []string `json:"clusterNames,omitempty"`
	// Exclude names clusters that are never chosen.
	Exclude []string `json:"exclude,omitempty"`
	// LabelSelector tests a cluster's labels.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// FieldSelector tests a cluster's provider, region and zones.
	FieldSelector *FieldSelector `json:"fieldSelector,omitempty"`
}

// FieldSelector tests fields of a cluster's spec.
type FieldSelector struct {
	// MatchExpressions must all hold.
	MatchExpressions []FieldRequirement `json:"matchExpressions,omitempty"`
}

// FieldRequirement tests one field.
type FieldRequirement struct {
	// Key is provider, region or zone.
	Key Field `json:"key"`
	// Operator is In or NotIn.
	Operator corev1.NodeSelectorOperator `json:"operator"`
	// Values are what the field is compared with.
	Values []string `json:"values,omitempty"`
}

// Field is a property by which clusters are chosen or grouped.
type Field string

// The values of Field.
const (
	FieldCluster  Field = "cluster"
	FieldRegion   Field = "region"
	FieldZone     Field = "zone"
	FieldProvider Field = "provider"
)

// NamedAffinity is a group of clusters.
type NamedAffinity struct {
	// AffinityName names the group.
	// +kubebuilder:validation:MaxLength=32
	AffinityName string `json:"affinityName"`

	ClusterAffinity `json:",inline"`
}

// ClusterAffinityTerm is a group of clusters, and the groups that take what it has no room for.
type ClusterAffinityTerm struct {
	NamedAffinity `json:",inline"`

	// OverflowAffinities take divided replicas, in order, when the groups before them are full. They are the first to shrink.
	OverflowAffinities []NamedAffinity `json:"overflowAffinities,omitempty"`
}

// SpreadConstraint groups clusters, and bounds the number of groups in use.
type SpreadConstraint struct {
	// SpreadByField groups by cluster, region, zone or provider. It is cluster unless spreadByLabel is set.
	// +kubebuilder:validation:Enum=cluster;region;zone;provider
	SpreadByField Field `json:"spreadByField,omitempty"`
	// SpreadByLabel groups by the value of a cluster label.
	SpreadByLabel string `json:"spreadByLabel,omitempty"`
	// MinGroups is the fewest groups that will do: 1 unless set.
	// +kubebuilder:validation:Minimum=0
	MinGroups int `json:"minGroups,omitempty"`
	// MaxGroups is the most groups to use: all unless set.
	// +kubebuilder:validation:Minimum=0
	MaxGroups int `json:"maxGroups,omitempty"`
}

// ByCluster reports whether each cluster is a group of its own.
func (c SpreadConstraint) ByCluster() bool {
	return c.SpreadByLabel == "" && (c.SpreadByField == "" || c.SpreadByField == FieldCluster)
}

// ReplicaScheduling says how many replicas each cluster gets.
type ReplicaScheduling struct {
	// ReplicaSchedulingType is Duplicated to give every cluster all replicas, or Divided to share them out.
	// +kubebuilder:validation:Enum=Duplicated;Divided
	// +kubebuilder:default=Divided
	ReplicaSchedulingType SchedulingType `json:"replicaSchedulingType,omitempty"`
	// ReplicaDivisionPreference is Weighted, the default, or Aggregated to fill as few clusters as have room.
	// +kubebuilder:validation:Enum=Aggregated;Weighted
	ReplicaDivisionPreference DivisionPreference `json:"replicaDivisionPreference,omitempty"`
	// WeightPreference gives the weights. Left out, they are equal.
	WeightPreference *WeightPreference `json:"weightPreference,omitempty"`
}

// Divides reports whether replicas are shared out. A nil ReplicaScheduling duplicates them.
func (r *ReplicaScheduling) Divides() bool {
	return r != nil && r.ReplicaSchedulingType != Duplicated
}

// SchedulingType says whether replicas are shared out.
type SchedulingType string

// The values of SchedulingType.
const (
	Duplicated SchedulingType = "Duplicated"
	Divided    SchedulingType = "Divided"
)

// DivisionPreference says how replicas are shared out.
type DivisionPreference string

// The values of DivisionPreference.
const (
	Aggregated DivisionPreference = "Aggregated"
	Weighted   DivisionPreference = "Weighted"
)

// WeightPreference weighs clusters.
type WeightPreference struct {
	// StaticWeightList gives each cluster the highest weight among the entries that match it, or none.
	StaticWeightList []StaticWeight `json:"staticWeightList,omitempty"`
	// DynamicWeight, set to AvailableReplicas, weighs clusters by the replicas that they have room for, instead of the list.
	// +kubebuilder:validation:Enum=AvailableReplicas
	DynamicWeight string `json:"dynamicWeight,omitempty"`
}

// AvailableReplicas is the one value of DynamicWeight.
const AvailableReplicas = "AvailableReplicas"

// StaticWeight is the weight of each of some clusters.
type StaticWeight struct {
	// TargetCluster chooses the clusters.
	TargetCluster ClusterAffinity `json:"targetCluster"`
	// Weight counts against the weights of the other clusters.
	// +kubebuilder:validation:Minimum=1
	Weight int64 `json:"weight"`
}

// WorkloadAffinity would keep workloads together or apart.
type WorkloadAffinity struct {
	// Affinity names the workloads to keep together.
	Affinity *WorkloadGroup `json:"affinity,omitempty"`
	// AntiAffinity names the workloads to keep apart.
	AntiAffinity *WorkloadGroup `json:"antiAffinity,omitempty"`
}

// WorkloadGroup groups workloads by a label.
type WorkloadGroup struct {
	// GroupByLabelKey is the label.
	GroupByLabelKey string `json:"groupByLabelKey"`
}

// StaticWeights returns the list that divides the replicas, if one does.
func (r *ReplicaScheduling) StaticWeights() []StaticWeight {
	if !r.Divides() || r.ReplicaDivisionPreference == Aggregated || r.WeightPreference == nil || r.WeightPreference.DynamicWeight != "" {
		return nil
	}
	return r.WeightPreference.StaticWeightList
}
