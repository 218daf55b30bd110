package revisionhistory

import (
	"encoding/json"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// Record is what needs to be remembered of a stored ReplicaSet or ControllerRevision.
type Record struct {
	Name string
	UID  types.UID
	// Of is the label that it shares with the other records of its workload.
	Of string
	// Owner is zero once the record is an orphan.
	Owner metav1.OwnerReference

	revision, generation int64
	// template and annotations are digests.
	template, annotations string
	replicas              int32
	// ready is the count that the status vouches for, as of observedGeneration. Without one it vouches for nothing.
	ready              int32
	observedGeneration int64
}

func (r *Record) vouches() bool { return r.observedGeneration != 0 || r.ready != 0 }

// Read digests a ReplicaSet or a ControllerRevision.
func Read(encoded json.RawMessage) (*Record, error) {
	type spec struct {
		Replicas int32                  `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	}
	var stored struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              spec                    `json:"spec"`
		Status            appsv1.ReplicaSetStatus `json:"status"`
		Revision          int64                   `json:"revision"`
		Data              *struct {
			Spec spec `json:"spec"`
		} `json:"data"`
	}
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, err
	}
	if stored.Data != nil {
		stored.Spec = stored.Data.Spec
	} else {
		stored.Revision, _ = strconv.ParseInt(stored.Annotations[revisionAnnotation], 10, 64) // without a number it is the oldest
	}
	r := &Record{
		Name: stored.Name, UID: stored.UID, Of: stored.Labels[muster.HistoryOfLabel],
		revision: stored.Revision, generation: stored.Generation,
		template: digest(stored.Spec.Template), annotations: digest(recordedAnnotations(stored.Annotations)),
		replicas: stored.Spec.Replicas, ready: stored.Status.ReadyReplicas, observedGeneration: stored.Status.ObservedGeneration,
	}
	if owner := metav1.GetControllerOf(&stored); owner != nil {
		r.Owner = *owner
	}
	return r, nil
}

// LabelFor returns the value of the label on a workload's records.
func LabelFor(key workload.Key) string { return workload.Hash([]byte(key.String())) }

const suffixLength = 10

func namePrefix(owner string) string {
	const longestName = 253
	return strings.TrimRight(owner[:min(len(owner), longestName-suffixLength-1)], ".") + "-"
}

// madeFor is false for a user's copy of a record, which has its label under another name.
func (r *Record) madeFor(key workload.Key) bool {
	suffix, ok := strings.CutPrefix(r.Name, namePrefix(key.Name))
	return ok && len(suffix) == suffixLength && strings.Trim(suffix, "0123456789abcdef") == ""
}

func (o *Owner) annotationsAt(revision int64) map[string]string {
	annotations := recordedAnnotations(o.Annotations)
	if o.isDeployment() {
		annotations[revisionAnnotation] = strconv.FormatInt(revision, 10)
	}
	return annotations
}

// newRecord has the template's labels, since readers find it by its owner's selector.
func (o *Owner) newRecord(revision int64) any {
	meta := metav1.ObjectMeta{
		Name:            namePrefix(o.Name) + digest([]any{o.UID, o.Generation})[:suffixLength],
		Labels:          labels.Merge(o.Spec.Template.Labels, labels.Set{muster.HistoryOfLabel: LabelFor(o.key())}),
		Annotations:     o.annotationsAt(revision),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, UID: o.UID, Controller: new(true)}},
	}
	if o.isDeployment() {
		return appsv1.ReplicaSet{
			TypeMeta: metav1.TypeMeta{APIVersion: o.APIVersion, Kind: "ReplicaSet"}, ObjectMeta: meta,
			Spec: appsv1.ReplicaSetSpec{Replicas: &o.Spec.Replicas, Selector: o.Spec.Selector, Template: o.Spec.Template},
		}
	}
	return appsv1.ControllerRevision{
		TypeMeta: metav1.TypeMeta{APIVersion: o.APIVersion, Kind: "ControllerRevision"}, ObjectMeta: meta,
		Revision: revision, Data: runtime.RawExtension{Raw: restoringPatch(&o.Spec.Template)},
	}
}

// restoringPatch is the strategic merge patch that `kubectl rollout undo` sends. It compares the bytes too, so the keys are sorted.
func restoringPatch(template *corev1.PodTemplateSpec) []byte {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // it was decoded from JSON
	fields["$patch"] = "replace"
	patch, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
	return patch
}
