package kubefed

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ConfigName is the name of the one KubeFedConfig that counts.
const ConfigName = "kubefed"

// KubeFedConfig holds KubeFed's settings. The one named kubefed in kube-federation-system counts.
//
// +kubebuilder:object:root=true
type KubeFedConfig struct { //nolint:revive // the type's name is the kind's
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ConfigSpec `json:"spec"`
}

// ConfigSpec has every setting of KubeFed's, of which muster acts on syncController.adoptResources.
type ConfigSpec struct {
	// Scope must be Cluster.
	Scope Scope `json:"scope,omitempty"`
	// SyncController says how copies are written.
	SyncController *SyncController `json:"syncController,omitempty"`
	// FeatureGates may not disable PushReconciler or SchedulerPreferences. The others are ignored.
	FeatureGates []FeatureGate `json:"featureGates,omitempty"`
	// ClusterHealthCheck is ignored: see the flag --silence-after.
	ClusterHealthCheck *ClusterHealthCheck `json:"clusterHealthCheck,omitempty"`
	// ControllerDuration is ignored.
	ControllerDuration *ControllerDuration `json:"controllerDuration,omitempty"`
	// LeaderElect is ignored.
	LeaderElect *LeaderElect `json:"leaderElect,omitempty"`
	// StatusController is ignored.
	StatusController *Concurrency `json:"statusController,omitempty"`
}

// SyncController says how copies are written.
type SyncController struct {
	// AdoptResources, unless Disabled, takes over a member's object that has a federated object's name.
	AdoptResources Switch `json:"adoptResources,omitempty"`

	Concurrency `json:",inline"`
}

// Concurrency sized a controller of KubeFed's.
type Concurrency struct {
	// MaxConcurrentReconciles is ignored.
	MaxConcurrentReconciles *int64 `json:"maxConcurrentReconciles,omitempty"`
}

// FeatureGate switches a part of KubeFed.
type FeatureGate struct {
	Name          string `json:"name"`
	Configuration Switch `json:"configuration"`
}

// ClusterHealthCheck paced KubeFed's probes.
type ClusterHealthCheck struct {
	Period           string `json:"period,omitempty"`
	Timeout          string `json:"timeout,omitempty"`
	FailureThreshold int64  `json:"failureThreshold,omitempty"`
	SuccessThreshold int64  `json:"successThreshold,omitempty"`
}

// ControllerDuration delayed KubeFed's reactions.
type ControllerDuration struct {
	AvailableDelay   string `json:"availableDelay,omitempty"`
	UnavailableDelay string `json:"unavailableDelay,omitempty"`
	CacheSyncTimeout string `json:"cacheSyncTimeout,omitempty"`
}

// LeaderElect tuned KubeFed's election.
type LeaderElect struct {
	LeaseDuration string `json:"leaseDuration,omitempty"`
	RenewDeadline string `json:"renewDeadline,omitempty"`
	RetryPeriod   string `json:"retryPeriod,omitempty"`
	ResourceLock  string `json:"resourceLock,omitempty"`
}

// Adopts reports whether objects in the way are taken over.
func (s *ConfigSpec) Adopts() bool {
	return s.SyncController == nil || s.SyncController.AdoptResources != Disabled
}

// Validate names the settings that muster ignores, and refuses those that it would be harmful to ignore.
func (s *ConfigSpec) Validate() (warnings []string, errs field.ErrorList) {
	spec := field.NewPath("spec")
	ignore := func(set bool, path *field.Path, why string) {
		if set {
			warnings = append(warnings, path.String()+" is ignored: "+why)
		}
	}
	const selfSizing = "muster sizes its own queues"
	ignore(s.ClusterHealthCheck != nil, spec.Child("clusterHealthCheck"), "the flag --silence-after says when a member counts as silent")
	ignore(s.ControllerDuration != nil, spec.Child("controllerDuration"), "muster acts on a member's return at once, and waits for no other")
	ignore(s.LeaderElect != nil, spec.Child("leaderElect"), "muster has its own Lease")
	ignore(s.StatusController != nil, spec.Child("statusController"), selfSizing)
	ignore(s.SyncController != nil && s.SyncController.MaxConcurrentReconciles != nil, spec.Child("syncController", "maxConcurrentReconciles"), selfSizing)

	if s.Scope == Namespaced {
		errs = append(errs, field.Invalid(spec.Child("scope"), s.Scope, "muster serves every namespace; set Cluster, and give each namespace a FederatedNamespace"))
	}
	for i, gate := range s.FeatureGates {
		path, off := spec.Child("featureGates").Index(i), gate.Configuration == Disabled
		switch {
		case gate.Name == "PushReconciler" && off:
			errs = append(errs, field.Forbidden(path, "PushReconciler cannot be disabled; set propagation: Disabled in a FederatedTypeConfig"))
		case gate.Name == "SchedulerPreferences" && off:
			errs = append(errs, field.Forbidden(path, "SchedulerPreferences cannot be disabled; delete the ReplicaSchedulingPreferences"))
		case gate.Name == "RawResourceStatusCollection":
			ignore(off, path, "statusCollection in each FederatedTypeConfig decides on remoteStatus")
		default:
			ignore(gate.Name != "PushReconciler" && gate.Name != "SchedulerPreferences", path, "muster has no such feature")
		}
	}
	return warnings, errs
}
