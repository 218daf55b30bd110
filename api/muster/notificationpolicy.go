package muster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
)

// NotificationPolicies is the resource that serves NotificationPolicy.
var NotificationPolicies = GroupVersion.WithResource("notificationpolicies")

// NotificationPolicy says which changes to tell a receiver of, and after how long.
// It reaches its own namespace. One in muster-system reaches the whole hub, cluster-scoped objects included.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=muster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Receiver",type=string,JSONPath=`.spec.receiver`
// +kubebuilder:printcolumn:name="After",type=string,JSONPath=`.spec.after`
// +kubebuilder:printcolumn:name="Firing",type=integer,JSONPath=`.status.firing`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.queued`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type NotificationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NotificationPolicySpec   `json:"spec"`
	Status NotificationPolicyStatus `json:"status,omitempty"`
}

// NotificationPolicySpec says what to tell whom.
type NotificationPolicySpec struct {
	// Receiver names a NotificationReceiver.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Receiver string `json:"receiver"`
	// Events are the changes to tell. The default is all.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum=Degraded;Missing;Unknown;Recovered;RolloutFailed;RolloutAwaitingApproval;CopyRetained
	Events []Event `json:"events,omitempty"`
	// After is how long a change must last before it is told, a recovery too.
	// +kubebuilder:default="1m"
	After Duration `json:"after,omitempty"`
	// ResourceSelectors narrow the workloads. A federated object is chosen by its own kind or by that of its copies.
	// +kubebuilder:validation:MaxItems=64
	ResourceSelectors []policy.ResourceSelector `json:"resourceSelectors,omitempty"`
}

// Event is a change that can be told.
type Event string

// The events that a policy can list.
const (
	EventDegraded                Event = "Degraded"
	EventMissing                 Event = "Missing"
	EventUnknown                 Event = "Unknown"
	EventRecovered               Event = "Recovered"
	EventRolloutFailed           Event = "RolloutFailed"
	EventRolloutAwaitingApproval Event = "RolloutAwaitingApproval"
	EventCopyRetained            Event = "CopyRetained"
)

// The events that only messages have.
const (
	// EventClosed ends an alert without a recovery, as when its workload is deleted.
	EventClosed Event = "Closed"
	// EventOverflow stands for the alerts past a policy's limit.
	EventOverflow Event = "Overflow"
	// EventTest was asked for with TestAnnotation.
	EventTest Event = "Test"
)

// NotificationPolicyStatus is all that muster remembers for a policy, so that another leader can go on from it.
type NotificationPolicyStatus struct {
	DeliveryStatus `json:",inline"`

	// Receiver is the one that Alerts and Queue are for. A new receiver is told afresh.
	Receiver string `json:"receiver,omitempty"`
	// Firing counts the alerts that have been told and have not ended.
	// +optional
	Firing int32 `json:"firing"`
	// Queued counts the messages that wait for the receiver.
	// +optional
	Queued int32 `json:"queued"`
	// Dropped counts the messages that the receiver did not take within a day.
	Dropped int32 `json:"dropped,omitempty"`
	// Alerts are those that have not ended.
	Alerts []TrackedAlert `json:"alerts,omitempty"`
	// Queue holds the messages that wait, oldest first.
	Queue []Notification `json:"queue,omitempty"`
}

// Alert is something that needs attention, in one workload or one member.
type Alert struct {
	Event Event `json:"event"`
	// Workload is absent from an alert about a member.
	Workload *WorkloadReference `json:"workload,omitempty"`
	// Member is the cluster that has fallen silent.
	Member string `json:"member,omitempty"`
	// Clusters names the first few in which the workload has the trouble, and More counts the rest.
	Clusters []string `json:"clusters,omitempty"`
	More     int32    `json:"more,omitempty"`
	// Revision and Stage are a rollout's.
	Revision int64  `json:"revision,omitempty"`
	Stage    string `json:"stage,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`
	// Since is when it began.
	Since metav1.Time `json:"since"`
}

// WorkloadReference names a hub object.
type WorkloadReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// TrackedAlert is an alert that has not ended.
type TrackedAlert struct {
	Alert `json:",inline"`

	// Pending is true until it has lasted long enough to be told.
	Pending bool `json:"pending,omitempty"`
	// ClearSince is set while its end waits out the delay.
	ClearSince *metav1.Time `json:"clearSince,omitempty"`
}

// Notification is one message.
type Notification struct {
	// ID is the same at each try.
	ID string `json:"id"`
	// Time is when it was queued.
	Time metav1.Time `json:"time"`

	Alert `json:",inline"`

	// Ends is the event of the alert that this message ends or replaces.
	Ends Event `json:"ends,omitempty"`
}
