// Package revisionhistory decides which ReplicaSets and ControllerRevisions the hub keeps, as a cluster's controllers
// would. Helm 3 waits for a Deployment's newest ReplicaSet, and `kubectl rollout history` and `undo` read both kinds.
package revisionhistory

import (
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"muster.dev/muster/internal/core/workload"
)

// The types of the records.
var (
	ReplicaSets         = appsv1.SchemeGroupVersion.WithResource("replicasets")
	ControllerRevisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")
)

// ResourceFor returns the type in which a kind's history is kept, if it has one.
func ResourceFor(kind schema.GroupKind) (schema.GroupVersionResource, bool) {
	switch kind.String() {
	case "Deployment.apps":
		return ReplicaSets, true
	case "StatefulSet.apps", "DaemonSet.apps":
		return ControllerRevisions, true
	}
	return schema.GroupVersionResource{}, false
}

// Owner is what a Deployment, StatefulSet or DaemonSet on the hub says of its history.
type Owner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas             int32                  `json:"replicas"`
		Selector             *metav1.LabelSelector  `json:"selector"`
		Template             corev1.PodTemplateSpec `json:"template"`
		Paused               bool                   `json:"paused"`
		RevisionHistoryLimit *int32                 `json:"revisionHistoryLimit"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     int64              `json:"observedGeneration"`
		Replicas               int32              `json:"replicas"`
		UpdatedReplicas        int32              `json:"updatedReplicas"`
		AvailableReplicas      int32              `json:"availableReplicas"`
		DesiredNumberScheduled int32              `json:"desiredNumberScheduled"`
		UpdatedNumberScheduled int32              `json:"updatedNumberScheduled"`
		NumberAvailable        int32              `json:"numberAvailable"`
		Conditions             []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (o *Owner) isDeployment() bool { return o.Kind == "Deployment" }

func (o *Owner) key() workload.Key {
	return workload.Key{GroupKind: o.GroupVersionKind().GroupKind(), Namespace: o.Namespace, Name: o.Name}
}

// complete reports whether every cluster has rolled this generation out. It goes by the hub object's status, which is never early.
func (o *Owner) complete() bool {
	s := &o.Status
	heldBack := slices.ContainsFunc(s.Conditions, func(c metav1.Condition) bool {
		return c.Reason == "ProgressDeadlineExceeded" || (c.Type == "Reconciling" || c.Type == "Stalled") && c.Status == metav1.ConditionTrue
	})
	return s.ObservedGeneration == o.Generation && !heldBack &&
		s.UpdatedReplicas >= max(o.Spec.Replicas, s.Replicas) && s.AvailableReplicas >= s.UpdatedReplicas &&
		min(s.UpdatedNumberScheduled, s.NumberAvailable) >= s.DesiredNumberScheduled
}

// MaxOld is the most past revisions that are kept, whatever a workload's revisionHistoryLimit says.
const MaxOld = 20

// oldToKeep spares the last good revision for as long as its successors have not rolled out.
func (o *Owner) oldToKeep() int {
	if !o.complete() {
		return MaxOld
	}
	return min(int(ptr.Deref(o.Spec.RevisionHistoryLimit, MaxOld)), MaxOld)
}

// recordedAnnotations are all but those that `kubectl rollout undo` keeps. It replaces the rest with the record's.
func recordedAnnotations(all map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, all)
	delete(kept, corev1.LastAppliedConfigAnnotation)
	delete(kept, revisionAnnotation)
	return kept
}

func digest(value any) string {
	encoded, _ := json.Marshal(value) // these values were decoded from JSON
	return workload.Hash(encoded)
}
