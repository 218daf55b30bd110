package work

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
)

// The conditions of a binding.
const (
	// Scheduled is true when placement found clusters.
	Scheduled = "Scheduled"
	// FullyApplied is true when every target holds the current revision.
	FullyApplied = "FullyApplied"
	// Healthy is true when the state is Healthy.
	Healthy = "Healthy"
)

// Status shows the totals and each cluster. It is written together with the spec, so the two always agree.
// +structType=atomic
type Status struct {
	muster.Verdict `json:",inline"`

	// Since is when the workload entered its state. It is absent until a state that an earlier release stored changes.
	Since *metav1.Time `json:"since,omitempty"`
	// History holds the last ten changes, newest first, with the fields time, state, reason, message, clusters, more,
	// generation and revision.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	History []Change `json:"history,omitempty"`
	// Ready is ready over desired replicas, as in "2/4".
	Ready string `json:"ready,omitempty"`
	// Replicas are the totals over all clusters. A kind with no replicas has none.
	Replicas *muster.Replicas `json:"replicas,omitempty"`
	// HealthyClusters is Healthy over all copies, as in "1/2".
	HealthyClusters string `json:"healthyClusters,omitempty"`
	// Rule names the rule that judged the copies.
	Rule string `json:"rule,omitempty"`
	// Conditions are Scheduled, FullyApplied and Healthy.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// AggregatedStatus has an entry per cluster, by name, with the fields clusterName, applied, appliedMessage, health,
	// status, state, reason, message, since, replicas, restarts, lastFailure, templateGeneration, revision, lastSeen, finished
	// and overrides.
	// Only muster writes it, and it has no schema, so that the API server does not check each entry at each write.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	AggregatedStatus []ClusterStatus `json:"aggregatedStatus,omitempty"`
	// PassedOver says why the other clusters are not targets.
	PassedOver []PassedOver `json:"passedOver,omitempty"`
	// Omitted says what was left out to keep this object small.
	Omitted string `json:"omitted,omitempty"`
	// SchedulerObservedGeneration is the generation of this binding.
	SchedulerObservedGeneration int64 `json:"schedulerObservedGeneration,omitempty"`
	// SchedulerObservingAffinityName is the group of clusterAffinities in use.
	SchedulerObservingAffinityName string `json:"schedulerObservingAffinityName,omitempty"`
}

// Health is Karmada's summary of a state.
type Health string

// The values of Health.
const (
	HealthHealthy   Health = "Healthy"
	HealthUnhealthy Health = "Unhealthy"
	HealthUnknown   Health = "Unknown"
)

// HealthOf returns the Health that follows from a state.
func HealthOf(state muster.State) Health {
	switch state {
	case muster.Healthy:
		return HealthHealthy
	case muster.Unknown:
		return HealthUnknown
	default:
		return HealthUnhealthy
	}
}

// ClusterStatus is how the copy in one cluster is doing.
type ClusterStatus struct {
	ClusterName string `json:"clusterName"`
	// Applied is true when the cluster holds the current revision.
	Applied bool `json:"applied,omitempty"`
	// AppliedMessage says why it does not.
	AppliedMessage string `json:"appliedMessage,omitempty"`
	// Health is Healthy, Unhealthy or Unknown, and follows from the state.
	Health Health `json:"health,omitempty"`
	// Status is the copy's own status.
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`

	muster.Verdict `json:",inline"`

	// Since is when the copy entered its state.
	Since *metav1.Time `json:"since,omitempty"`
	// Replicas are the copy's counters. With LastSeen set they are the last ones known.
	Replicas *muster.Replicas `json:"replicas,omitempty"`
	// Restarts is how often the containers of this revision's present pods have been restarted.
	Restarts int32 `json:"restarts,omitempty"`
	// LastFailure is there until this revision has recovered from it.
	LastFailure Failure `json:"lastFailure,omitzero"`
	// TemplateGeneration is the generation of the hub object that this cluster holds.
	TemplateGeneration int64 `json:"templateGeneration,omitempty"`
	// Revision identifies the manifest that this cluster holds, replicas aside. It is left out for a Secret.
	Revision string `json:"revision,omitempty"`
	// LastSeen is when a silent member last answered.
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
	// Finished records that work which runs to completion has ended here, so that it never runs again.
	Finished bool `json:"finished,omitempty"`
	// Overrides names the override policies that shape this copy, as "Kind/name", in the order applied.
	Overrides []string `json:"overrides,omitempty"`
}

// Failure is the latest death of a copy that keeps dying, or a CronJob's latest bad run.
// The binding holds it because the pod or the Job that shows it may be deleted.
type Failure struct {
	muster.Verdict `json:",inline"`

	// Of is the UID of the pod or the Job, if there was one.
	Of types.UID `json:"of,omitempty"`
	// Time is when the pod's run ended, or when the Job was due, by the member's clock.
	Time metav1.Time `json:"time"`
	// Ran is how long the pod's run lasted.
	Ran metav1.Duration `json:"ran,omitzero"`
}
