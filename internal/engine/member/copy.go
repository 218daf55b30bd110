package member

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// KubeFed's label on a member's object: "false" means that it is never to be touched.
const kubeFedManagedLabel = "kubefed.io/managed"

// Copy is an object in a member, in the little form that muster keeps.
type Copy struct {
	Namespace, Name string
	Marks           delivery.Marks
	// JSON is the object without its managed fields, and for a Secret or ConfigMap without its data.
	JSON json.RawMessage

	uid         types.UID
	fields      delivery.Fields
	filled      int // counts the fields that an injector may write, and that have a value
	omitted     []string
	deleting    bool
	optedOut    bool
	dataOmitted bool // JSON lacks the data
	judged      atomic.Pointer[Judgement]

	// created and editedAt are by the member's clock. editedAt and inconclusive are as package cause has them.
	created, editedAt time.Time
	inconclusive      bool
}

// Deleting reports whether only finalizers keep the copy in the member.
func (c *Copy) Deleting() bool { return c.deleting }

// Judgement is what one kind's rules make of a copy.
type Judgement struct {
	Reading workload.Reading
	// Status is the copy's status as the kind reflects it.
	Status json.RawMessage

	at time.Time

	kind *kinds.Kind
	// generation is the one that a script was told, and zero without a script.
	generation int64
	// pods is nil for a kind without a selector, which may run pods all the same.
	pods     labels.Selector
	runsPods bool
}

// well reports whether the copy's own status shows no trouble.
func (j *Judgement) well() bool {
	return j.Reading.State == muster.Healthy || j.Reading.State == muster.Suspended
}

// Judge returns what the copy says under the given rules. It works that out once for each, unless a rule fails.
func (c *Copy) Judge(kind *kinds.Kind) *Judgement {
	if known := c.judged.Load(); known != nil && known.kind == kind && !known.retryDue() {
		return known
	}
	return c.judge(kind, delivery.Decode(c.JSON), c.Marks.Source.Generation)
}

// JudgeAt is Judge for a copy that is known to hold a generation of the hub object. One that changed nothing for it is not in its marks.
func (c *Copy) JudgeAt(kind *kinds.Kind, generation int64) *Judgement {
	if known := c.Judge(kind); known.generation == generation || !kind.Reflects() {
		return known
	}
	return c.judge(kind, delivery.Decode(c.JSON), generation)
}

func (c *Copy) judge(kind *kinds.Kind, object *unstructured.Unstructured, generation int64) *Judgement {
	judgement := &Judgement{Reading: kind.Read(object, time.Now()), kind: kind}
	judgement.pods, _ = kind.PodSelector(object)
	judgement.runsPods = cause.RunsPods(object, judgement.pods)
	if kind.Reflects() {
		judgement.generation = generation
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{work.TemplateGenerationAnnotation: strconv.FormatInt(generation, 10)}))
	}
	var err error
	if judgement.Status, err = kind.Status(object); err != nil {
		judgement.Reading.Verdict = muster.Unknown.Because(kinds.ReasonRuleFailed, "%s", text.Excerpt(err.Error()))
	}
	judgement.at = time.Now()
	c.judged.Store(judgement)
	return judgement
}

// ruleRetry is how long a rule's failure stands for a copy that does not change.
const ruleRetry = time.Second

func (j *Judgement) retryDue() bool {
	return j.Reading.Reason == kinds.ReasonRuleFailed && time.Since(j.at) > ruleRetry
}

// digestCopy turns a member's answer into a Copy.
func digestCopy(answer json.RawMessage, gvk schema.GroupVersionKind, kind *kinds.Kind) (*Copy, error) {
	lean, fields, err := delivery.SplitFields(answer)
	object := delivery.Decode(lean)
	if err != nil || object.GetUID() == "" {
		return nil, errors.New("the answer is not an object")
	}
	labelled, annotations := object.GetLabels(), object.GetAnnotations()
	c := &Copy{
		Namespace: object.GetNamespace(), Name: object.GetName(),
		Marks:       delivery.ReadMarks(labelled, annotations),
		JSON:        lean,
		uid:         object.GetUID(),
		fields:      fields,
		deleting:    object.GetDeletionTimestamp() != nil,
		optedOut:    labelled[kubeFedManagedLabel] == "false",
		dataOmitted: gvk.Group == "" && (gvk.Kind == "Secret" || gvk.Kind == "ConfigMap"),
	}
	if omitted := annotations[muster.OmittedAnnotation]; omitted != "" {
		c.omitted = strings.Split(omitted, ",")
	}

	// The items of a list do not say what they are.
	if c.dataOmitted || annotations[corev1.LastAppliedConfigAnnotation] != "" || object.GroupVersionKind() != gvk {
		object.SetGroupVersionKind(gvk)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if c.dataOmitted {
			delivery.Omit(object.Object, "data", "binaryData")
		}
		c.JSON = delivery.Encode(object)
	}
	c.filled = delivery.CountInjectable(object)
	c.created, c.inconclusive = object.GetCreationTimestamp().Time, cause.Inconclusive(object)
	if cause.NeedsEditTime(object) {
		if whole, err := kube.Decode[metav1.PartialObjectMetadata](answer, nil); err == nil {
			c.editedAt = cause.EditedAt(whole.ManagedFields)
		}
	}
	c.judge(kind, object, c.Marks.Source.Generation)
	return c, nil
}
