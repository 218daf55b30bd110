package delivery

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

// Namespace is what the hub wants of a namespace that muster makes on demand.
type Namespace struct {
	Labels, Annotations map[string]string
	// Skip is true when muster is neither to make it nor to change it.
	Skip bool
	// Edited is true once the hub's labels or annotations have been seen to change.
	Edited bool
	// Err says why the overrides could not be applied. Labels and Annotations are then the hub's own.
	Err error
}

// New returns the namespace to create.
func (n Namespace) New(name, hub string) *corev1.Namespace {
	made := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: followed(n.Labels), Annotations: followed(n.Annotations)}}
	made.Annotations[muster.MadeForAnnotation], made.Annotations[muster.FollowsAnnotation] = hub, "true"
	return made
}

// MadeNamespace is a member's namespace that muster made on demand, and that is no copy.
type MadeNamespace struct {
	version             string
	labels, annotations map[string]string
	// written are the metadata fields that muster was the last to set.
	written fieldSet
}

// ReadMadeNamespace returns nil for a namespace that is not the hub's to change.
func ReadMadeNamespace(namespace *metav1.ObjectMeta, hub string) *MadeNamespace {
	optedOut := namespace.Labels["kubefed.io/managed"] == "false"
	isCopy := namespace.Labels[muster.HubLabel] != ""
	if namespace.Annotations[muster.MadeForAnnotation] != hub || isCopy || optedOut || namespace.DeletionTimestamp != nil {
		return nil
	}
	made := &MadeNamespace{version: namespace.ResourceVersion, labels: namespace.Labels, annotations: namespace.Annotations}
	for _, entry := range namespace.ManagedFields {
		var owned fieldSet
		if entry.Manager == muster.FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate &&
			entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil {
			made.written = owned["f:metadata"]
		}
	}
	return made
}

// Patch returns the merge patch that brings the namespace in line with the hub's, or nil if none is due.
// It removes only what muster wrote. A namespace that an earlier release made is left alone until the hub's is edited.
func (m *MadeNamespace) Patch(want Namespace) json.RawMessage {
	if want.Skip || want.Err != nil || m.annotations[muster.FollowsAnnotation] == "" && !want.Edited {
		return nil
	}
	labels := changes(m.labels, followed(want.Labels), m.written["f:labels"])
	annotations := changes(m.annotations, followed(want.Annotations), m.written["f:annotations"])
	if len(labels)+len(annotations) == 0 {
		return nil
	}
	annotations[muster.FollowsAnnotation] = new("true")
	metadata := map[string]any{"resourceVersion": m.version, "labels": labels, "annotations": annotations}
	patch, _ := json.Marshal(map[string]any{"metadata": metadata}) // strings always encode
	return patch
}

// changes has nil for an entry that is to go.
func changes(have, want map[string]string, written fieldSet) map[string]*string {
	changed := map[string]*string{}
	for key := range followed(have) {
		_, ours := written["f:"+key]
		if _, wanted := want[key]; ours && !wanted {
			changed[key] = nil
		}
	}
	for key, value := range want {
		if present, found := have[key]; !found || present != value {
			changed[key] = &value
		}
	}
	return changed
}

// followed leaves out the API server's own label, and muster's marks and settings.
func followed(entries map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range entries {
		if key != corev1.LabelMetadataName && !strings.HasPrefix(key, "muster.dev/") {
			kept[key] = value
		}
	}
	return kept
}
