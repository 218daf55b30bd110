package muster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotificationReceivers is the resource that serves NotificationReceiver.
var NotificationReceivers = GroupVersion.WithResource("notificationreceivers")

// NotificationReceiver is a place that the hub sends messages to. It is for a fleet's admin to define, since the hub dials it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=muster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type NotificationReceiver struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NotificationReceiverSpec `json:"spec"`
	Status DeliveryStatus           `json:"status,omitempty"`
}

// NotificationReceiverSpec says where messages go, in which form, and from whom.
type NotificationReceiverSpec struct {
	// Type is Webhook, Slack or Alertmanager.
	Type ReceiverType `json:"type"`
	// SecretRef names a Secret in muster-system with the key url, for a Webhook signingKey, and optionally token and caBundle.
	SecretRef SecretReference `json:"secretRef"`
	// Namespaces are the only ones, beside muster-system, whose policies may name the receiver. The default is all.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	Namespaces []string `json:"namespaces,omitempty"`
}

// SecretReference names a Secret in muster-system.
type SecretReference struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// ReceiverType is the form of a receiver's messages.
// +kubebuilder:validation:Enum=Webhook;Slack;Alertmanager
type ReceiverType string

// The types of receiver.
const (
	Webhook      ReceiverType = "Webhook"
	Slack        ReceiverType = "Slack"
	Alertmanager ReceiverType = "Alertmanager"
)

// The keys of a receiver's Secret.
const (
	// ReceiverURL is the address to post to.
	ReceiverURL = "url"
	// ReceiverSigningKey signs a Webhook's messages.
	ReceiverSigningKey = "signingKey"
	// ReceiverToken is sent as a bearer token.
	ReceiverToken = "token"
	// ReceiverCABundle holds the certificates to trust in place of the machine's.
	ReceiverCABundle = "caBundle"
)

// The headers of a Webhook's message.
const (
	// SignatureHeader holds "sha256=" and the body's HMAC-SHA256 in hex.
	SignatureHeader = "X-Muster-Signature"
	// DeliveryHeader holds the message's ID.
	DeliveryHeader = "X-Muster-Delivery"
)

// TestAnnotation on a NotificationPolicy or a NotificationReceiver has the hub send a test message for each new value.
const TestAnnotation = "muster.dev/test"

// ConditionReady is false while a policy's or a receiver's messages cannot be delivered.
const ConditionReady = "Ready"

// DeliveryStatus says whether messages get through. It never holds the receiver's address, token or answer.
type DeliveryStatus struct {
	// Conditions has Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Test is how the last test message fared.
	Test *TestResult `json:"test,omitempty"`
}

// TestResult answers TestAnnotation.
type TestResult struct {
	// Request is the annotation's value, of which 64 characters count.
	Request   string `json:"request"`
	Delivered bool   `json:"delivered"`
	// Message says why it was not.
	Message string `json:"message,omitempty"`
}
