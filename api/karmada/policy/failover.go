package policy

import "cmp"

// Failover says which faults move a workload.
type Failover struct {
	// Cluster moves the workload off a member that stays not ready for 300 s,
	// or for as long as a NoExecute toleration of cluster.karmada.io/not-ready says.
	Cluster *ClusterFailover `json:"cluster,omitempty"`
	// Application moves the workload off a member where its copy stays unhealthy.
	Application *ApplicationFailover `json:"application,omitempty"`
}

// ClusterFailover is the answer to a lost or tainted member.
type ClusterFailover struct {
	// PurgeMode says when the old copy goes: Directly, or Gracefully once its replacement is available.
	// +kubebuilder:validation:Enum=Directly;Gracefully
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// StatePreservation is refused: muster carries no state from one copy to the next.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// ApplicationFailover is the answer to a failing copy.
type ApplicationFailover struct {
	// DecisionConditions say when a copy has failed.
	DecisionConditions DecisionConditions `json:"decisionConditions"`
	// PurgeMode says when the old copy goes: Directly, Gracefully once its replacement is available, or Never.
	// Immediately and Graciously are older names of the first two.
	// +kubebuilder:validation:Enum=Directly;Gracefully;Never;Immediately;Graciously
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// GracePeriodSeconds is the longest that Gracefully waits: 600 unless set.
	// +kubebuilder:validation:Minimum=1
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// StatePreservation is refused: muster carries no state from one copy to the next.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// DecisionConditions say when a copy has failed.
type DecisionConditions struct {
	// TolerationSeconds is how long a copy may be unhealthy.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:default=300
	TolerationSeconds *int32 `json:"tolerationSeconds,omitempty"`
}

// PurgeMode says what becomes of the copy that a workload has moved away from.
type PurgeMode string

// The values of PurgeMode.
const (
	PurgeDirectly   PurgeMode = "Directly"
	PurgeGracefully PurgeMode = "Gracefully"
	PurgeNever      PurgeMode = "Never"
)

var olderPurgeModes = map[PurgeMode]PurgeMode{"Immediately": PurgeDirectly, "Graciously": PurgeGracefully}

// Current returns the mode under its present name.
func (m PurgeMode) Current() PurgeMode { return cmp.Or(olderPurgeModes[m], m) }

// StatePreservation would turn fields of the old copy's status into labels of the new one.
type StatePreservation struct {
	// Rules pair fields with labels.
	Rules []StatePreservationRule `json:"rules"`
}

// StatePreservationRule pairs one field with one label.
type StatePreservationRule struct {
	// AliasLabelName is the label.
	AliasLabelName string `json:"aliasLabelName"`
	// JSONPath finds the field in the status.
	JSONPath string `json:"jsonPath"`
}
