package muster

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TypeRules is the resource that serves TypeRule.
var TypeRules = GroupVersion.WithResource("typerules")

// TypeRule tells muster what the objects of some kinds mean. What it leaves out comes from the rule that it outranks.
// Its expressions are CEL, over the variables apiVersion, kind, metadata, spec, status, data and self, the whole object.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=muster
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.targets[0].group`
// +kubebuilder:printcolumn:name="Kinds",type=string,JSONPath=`.spec.targets[0].kinds`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type TypeRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec TypeRuleSpec `json:"spec"`
}

// TypeRuleSpec describes one or more kinds.
type TypeRuleSpec struct {
	// Targets are the kinds that the rule describes.
	// +kubebuilder:validation:MinItems=1
	Targets []TypeTarget `json:"targets"`
	// Health gives an object's state.
	Health *HealthRule `json:"health,omitempty"`
	// Inert says that nothing reports on these objects, so they are Healthy once applied. It excludes health.
	Inert bool `json:"inert,omitempty"`
	// Counters give an object's five counters.
	Counters *CounterRule `json:"counters,omitempty"`
	// Finished is an expression that is true once an object has ended, well or badly.
	// It marks the kind as work that runs to completion, which muster runs only once.
	Finished string `json:"finished,omitempty"`
	// HoldsData says that deleting one of these objects loses data, so that muster deletes a copy only when asked to.
	HoldsData bool `json:"holdsData,omitempty"`
	// ReplicasPath is the field that holds the wanted replicas, such as ".spec.replicas". With it they can be divided.
	ReplicasPath string `json:"replicasPath,omitempty"`
	// PodTemplatePath is the field that holds the pod template, such as ".spec.template".
	// It gives the dependencies, and what each replica requests.
	PodTemplatePath string `json:"podTemplatePath,omitempty"`
	// PodSelector is an expression that finds the object's pods: a map of labels, a LabelSelector, or a selector string.
	PodSelector string `json:"podSelector,omitempty"`
}

// TypeTarget selects kinds of one API group.
type TypeTarget struct {
	// Group is the API group, in which "*" stands for any text. Empty is the core group.
	Group string `json:"group,omitempty"`
	// Kinds are the kinds' names, in which "*" stands for any text.
	// +kubebuilder:validation:MinItems=1
	Kinds []string `json:"kinds"`
	// Versions limits the rule to these API versions. Empty means all.
	Versions []string `json:"versions,omitempty"`
}

// HealthRule gives a state. The first true expression decides, in the order checks, inProgress, failed, current.
// When none is true the state is Progressing if current is set, and otherwise comes from the outranked rule.
type HealthRule struct {
	// Checks are tried in order.
	Checks []HealthCheck `json:"checks,omitempty"`
	// InProgress is an expression that means Progressing, as in Flux's healthCheckExprs.
	InProgress string `json:"inProgress,omitempty"`
	// Failed is an expression that means Degraded, as in Flux's healthCheckExprs.
	Failed string `json:"failed,omitempty"`
	// Current is an expression that means Healthy, as in Flux's healthCheckExprs.
	Current string `json:"current,omitempty"`
	// Message is an expression for the message, where a check has none of its own.
	Message string `json:"message,omitempty"`
}

// HealthCheck gives a state when its expression is true.
type HealthCheck struct {
	// When is a boolean expression. Empty means always.
	When string `json:"when,omitempty"`
	// State is Degraded, Missing, Unknown, Progressing, Suspended or Healthy.
	State State `json:"state"`
	// Reason is the cause as one CamelCase word. It defaults to the state.
	Reason string `json:"reason,omitempty"`
	// Message is an expression for the message.
	Message string `json:"message,omitempty"`
}

// CounterRule has an integer expression per counter. One that reads an absent field gives zero,
// except desired: then the object has no counters.
type CounterRule struct {
	// Desired replicas are wanted.
	Desired string `json:"desired"`
	// Current replicas are created, ready or not. It defaults to ready.
	Current string `json:"current,omitempty"`
	// Ready replicas pass their readiness checks.
	Ready string `json:"ready"`
	// UpToDate replicas run the wanted template. It defaults to current.
	UpToDate string `json:"upToDate,omitempty"`
	// Available replicas have been ready for long enough. It defaults to ready.
	Available string `json:"available,omitempty"`
}
