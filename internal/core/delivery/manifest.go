package delivery

import (
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Manifest is what one cluster should hold. It is immutable, and clusters that get the same share one.
type Manifest struct {
	// JSON is the object, without muster's marks.
	JSON     json.RawMessage
	Revision Revision
	// Replicas is the count that it asks for, or nil for a kind without.
	Replicas *int32
	// KeepReplicas leaves the count of an existing copy to its member, as one of its autoscalers would.
	KeepReplicas bool
	// ConflictResolution is the annotation of that name, after overrides.
	ConflictResolution string
}

// Object returns the manifest as a new object.
func (m *Manifest) Object() *unstructured.Unstructured { return Decode(m.JSON) }

// Decode turns JSON that muster itself encoded back into an object.
func Decode(encoded json.RawMessage) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	_ = utiljson.Unmarshal(encoded, &object.Object) // it was encoded from such an object
	return object
}

// Encode turns an object that was decoded from JSON back into JSON.
func Encode(object *unstructured.Unstructured) json.RawMessage {
	encoded, _ := json.Marshal(object.Object) // decoded JSON always encodes
	return encoded
}

// Stamp puts the marks on an object. It comes last, so that no template or override can forge them.
func Stamp(object *unstructured.Unstructured, marks Marks) {
	labels, annotations := map[string]string{}, map[string]string{}
	maps.Copy(labels, object.GetLabels())
	maps.Copy(labels, marks.Labels())
	maps.Copy(annotations, object.GetAnnotations())
	maps.Copy(annotations, marks.Annotations())
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
}
