package muster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"muster.dev/muster/api/karmada/policy"
)

// RolloutPolicies is the resource that serves RolloutPolicy.
var RolloutPolicies = GroupVersion.WithResource("rolloutpolicies")

// RolloutPolicy sends each new revision of the workloads that it selects to their clusters in stages.
// It reaches its own namespace. One in muster-system reaches the whole hub, cluster-scoped objects included.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=muster
// +kubebuilder:printcolumn:name="First stage",type=string,JSONPath=`.spec.stages[0].name`
// +kubebuilder:printcolumn:name="On failure",type=string,JSONPath=`.spec.onFailure`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutPolicySpec `json:"spec"`
}

// RolloutPolicySpec says in which order clusters get a revision, and what a failure does.
type RolloutPolicySpec struct {
	// ResourceSelectors choose the workloads. A federated object is chosen by its own kind or by that of its copies.
	// The ConfigMaps and Secrets that a workload uses are staged with it. A selector with `application`, which may be "*",
	// or without a kind, stages each application that it selects as one.
	// +kubebuilder:validation:MinItems=1
	ResourceSelectors []policy.ResourceSelector `json:"resourceSelectors"`
	// Stages run in order. A cluster belongs to the first that matches it, and clusters that match none go last.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(s, has(s.clusters) || s.name == self[size(self) - 1].name)",message="a stage without clusters takes all that remain, so it must be the last"
	Stages []RolloutStage `json:"stages"`
	// ProgressDeadline is how long an updated copy may take to become Healthy. The default is 10m.
	ProgressDeadline Duration `json:"progressDeadline,omitempty"`
	// FailureTolerance is how long an updated copy may stay Degraded. The default is 30s.
	FailureTolerance Duration `json:"failureTolerance,omitempty"`
	// OnFailure is Halt, which stops the rollout, or Rollback, which also returns the updated clusters to the last good revision.
	// +kubebuilder:default=Halt
	OnFailure OnFailure `json:"onFailure,omitempty"`
}

// RolloutStage is a group of clusters that get a revision together.
type RolloutStage struct {
	// Name is a DNS label, and unique in the policy.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Clusters has the shape of a clusterAffinity. Without it the stage takes all that remain.
	Clusters *policy.ClusterAffinity `json:"clusters,omitempty"`
	// Soak is how long all the stage's clusters must be seen Healthy before the stage has passed. The default is none.
	Soak Duration `json:"soak,omitempty"`
	// MaxConcurrent is how many of the stage's clusters may be updated and not yet Healthy: a number, or a percentage
	// that is rounded down, to no less than one. The default is all.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 : self.matches('^([1-9][0-9]?|100)%$')",message="must be a positive number, or a percentage from 1% to 100%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
	// Approval is Automatic, the default, or Manual: each revision then waits before this stage for `muster rollout approve`.
	Approval Approval `json:"approval,omitempty"`
}

// Duration is a length of time, such as 30s, 5m or 1h30m.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')",message="must be a duration such as 30s, 5m or 1h30m"
type Duration string

// OnFailure says what a failure does to a rollout.
// +kubebuilder:validation:Enum=Halt;Rollback
type OnFailure string

// The values of OnFailure.
const (
	Halt     OnFailure = "Halt"
	Rollback OnFailure = "Rollback"
)

// Approval says whether a stage waits for a person.
// +kubebuilder:validation:Enum=Automatic;Manual
type Approval string

// The values of Approval.
const (
	Automatic Approval = "Automatic"
	Manual    Approval = "Manual"
)

// The annotations by which users steer a rollout. They go on the workload's binding, and the engine removes each once it has heard it.
const (
	// ApproveAnnotation holds "REVISION/STAGE".
	ApproveAnnotation = "rollout.muster.dev/approve"
	// PauseAnnotation holds any text.
	PauseAnnotation = "rollout.muster.dev/pause"
	// ResumeAnnotation holds the present revision's number.
	ResumeAnnotation = "rollout.muster.dev/resume"
	// UndoAnnotation holds "REVISION/TO": the present revision's number, and that of a good one.
	UndoAnnotation = "rollout.muster.dev/undo"
)

// RolloutRequests lists the annotations by which users steer a rollout.
var RolloutRequests = []string{ApproveAnnotation, PauseAnnotation, ResumeAnnotation, UndoAnnotation}

// ApproveVerb is the right, on a RolloutPolicy, that an approval takes.
const ApproveVerb = "approve"

// SteerVerb is the right, on a binding, to pause, resume and undo its rollout without the right to patch it otherwise.
const SteerVerb = "steer"

// UnstagedAnnotation set to "true" on a ConfigMap or Secret keeps it out of the rollouts of its users and its application.
const UnstagedAnnotation = "rollout.muster.dev/unstaged"

// The marks on a ControllerRevision or Secret in which muster keeps a revision.
const (
	// RevisionPrefix begins its name.
	RevisionPrefix = "muster.revision."
	// RevisionOfLabel holds a digest of its workload's kind, namespace and name.
	RevisionOfLabel = "muster.dev/revision-of"
)
