package work

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolloutPhase says how far a revision has come.
// +kubebuilder:validation:Enum=Progressing;Complete;Halted;RolledBack;Superseded
type RolloutPhase string

// The phases of a revision.
const (
	// RolloutProgressing is on its way through the stages.
	RolloutProgressing RolloutPhase = "Progressing"
	// RolloutComplete has passed every stage, which makes it a good revision.
	RolloutComplete RolloutPhase = "Complete"
	// RolloutHalted has failed, and stays in the clusters that it has reached.
	RolloutHalted RolloutPhase = "Halted"
	// RolloutRolledBack has failed or been undone, and every cluster is to hold the last good revision.
	RolloutRolledBack RolloutPhase = "RolledBack"
	// RolloutSuperseded was on its way when a newer revision came.
	RolloutSuperseded RolloutPhase = "Superseded"
)

// Failed reports whether the phase is Halted or RolledBack.
func (p RolloutPhase) Failed() bool { return p == RolloutHalted || p == RolloutRolledBack }

// Rollout is all that a staged rollout remembers. A gate is recorded here before the write that it allows.
type Rollout struct {
	// Policy is the RolloutPolicy that won, as "namespace/name". It is empty once none selects the workload.
	Policy string `json:"policy,omitempty"`
	// Revision is the one that the hub object asks for.
	Revision `json:",inline"`
	// LastGood is the number of the revision that the waiting clusters hold. Without one they are left as they are.
	LastGood int64 `json:"lastGood,omitempty"`
	// Paused is true while no further cluster is to be updated.
	Paused bool `json:"paused,omitempty"`
	// Stages are the policy's, in order.
	Stages []StageProgress `json:"stages,omitempty"`
	// Updated are the clusters whose gate is open, by name. It is empty once the revision is Complete or RolledBack.
	Updated []UpdatedCluster `json:"updated,omitempty"`
	// History holds the earlier revisions that are kept, newest first.
	History []Revision `json:"history,omitempty"`

	// Application names the one that the policy stages as one, if this is a part of it.
	Application string `json:"application,omitempty"`
	// Follows names the leads whose gates this object takes, 16 at most: the workloads that use it, or the part that leads
	// its application. It has no clocks of its own, and requests go to their bindings.
	Follows []PartReference `json:"follows,omitempty"`
	// Gathering is true while no gate opens because more parts of the revision may be reaching the hub.
	Gathering bool `json:"gathering,omitempty"`
	// Carried names the clusters that had an unfinished revision when this one began. Their pods may predate its configuration.
	Carried []string `json:"carried,omitempty"`
	// WaitingFor names another object that holds the revision up.
	WaitingFor string `json:"waitingFor,omitempty"`
}

// Revision is one version of a workload's template and overrides, replica counts aside.
type Revision struct {
	// Number counts the workload's revisions from 1.
	Number int64 `json:"revision"`
	// Phase is Progressing, Complete, Halted, RolledBack or Superseded.
	Phase RolloutPhase `json:"phase"`
	// Failure says why it is Halted or RolledBack.
	Failure *RolloutFailure `json:"failure,omitempty"`
	// StoredIn names the ControllerRevision, or for a Secret the Secret, that holds it.
	StoredIn string `json:"storedIn"`
	// Generation is that of the hub object when the revision began.
	Generation int64 `json:"generation,omitempty"`
	// StartedAt is when muster first saw it.
	StartedAt metav1.Time `json:"startedAt"`
	// Parts are the other objects that the revision changes.
	Parts []Part `json:"parts,omitempty"`
}

// RolloutFailure says where a rollout stopped and why.
type RolloutFailure struct {
	// Stage and Cluster are empty for a revision that a user has undone.
	Stage   string `json:"stage,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Reason is the copy's own, ProgressDeadlineExceeded, ConfigKeyRemoved, or Undone.
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// StageState says what a stage is doing.
// +kubebuilder:validation:Enum=Pending;AwaitingApproval;Updating;Soaking;Passed;Failed
type StageState string

// The states of a stage.
const (
	StagePending          StageState = "Pending"
	StageAwaitingApproval StageState = "AwaitingApproval"
	StageUpdating         StageState = "Updating"
	StageSoaking          StageState = "Soaking"
	StagePassed           StageState = "Passed"
	StageFailed           StageState = "Failed"
)

// StageProgress is how far the present revision has come in one stage.
type StageProgress struct {
	Name string `json:"name"`
	// State is Pending, AwaitingApproval, Updating, Soaking, Passed or Failed.
	State StageState `json:"state"`
	// Clusters are the stage's targets, by name.
	Clusters []string `json:"clusters,omitempty"`
	// Manual is true for a stage that takes an approval.
	Manual bool `json:"manual,omitempty"`
	// Approved is true once it has one for this revision.
	Approved bool `json:"approved,omitempty"`
	// Soak is how long its clusters must be seen Healthy.
	// +optional
	Soak metav1.Duration `json:"soak,omitzero"`
	// Soaked is how long they have been. It is written only now and then, so it may lag.
	// +optional
	Soaked metav1.Duration `json:"soaked,omitzero"`
}

// UpdatedCluster is a cluster that may hold the present revision. Its clocks run only while muster hears from it.
type UpdatedCluster struct {
	Name string `json:"name"`
	// Unready is how long its copy has not been Healthy.
	// +optional
	Unready metav1.Duration `json:"unready,omitzero"`
	// Degraded is how long its copy has been Degraded.
	// +optional
	Degraded metav1.Duration `json:"degraded,omitzero"`
}

// Clone returns a rollout that can be changed without changing r.
func (r *Rollout) Clone() *Rollout {
	clone := *r
	clone.Stages, clone.Updated, clone.History = slices.Clone(r.Stages), slices.Clone(r.Updated), slices.Clone(r.History)
	clone.Parts = slices.Clone(r.Parts)
	return &clone
}

// Find returns the revision of a number, or nil if it is not kept.
func (r *Rollout) Find(number int64) *Revision {
	if r.Number == number {
		return &r.Revision
	}
	if at := slices.IndexFunc(r.History, func(old Revision) bool { return old.Number == number }); at >= 0 {
		return &r.History[at]
	}
	return nil
}

// Stage returns the stage of a name, or nil.
func (r *Rollout) Stage(name string) *StageProgress {
	if at := slices.IndexFunc(r.Stages, func(s StageProgress) bool { return s.Name == name }); at >= 0 {
		return &r.Stages[at]
	}
	return nil
}

// Current returns the first stage that has not passed, or nil.
func (r *Rollout) Current() *StageProgress {
	if at := slices.IndexFunc(r.Stages, func(s StageProgress) bool { return s.State != StagePassed }); at >= 0 {
		return &r.Stages[at]
	}
	return nil
}
