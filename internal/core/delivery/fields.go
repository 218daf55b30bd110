package delivery

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unique"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/wire"
)

// Fields are the fields of a copy that muster owns. Copies of the same shape share one value.
//
// Whoever changes or removes a field takes it from its owner. So a copy has drifted exactly when muster no
// longer owns all of the manifest, and no values need comparing, whatever the member's defaults and webhooks did to them.
type Fields struct{ set unique.Handle[string] }

// SplitFields returns an object without its managed fields, which are half its bulk, and those that muster's server-side apply owns.
func SplitFields(object json.RawMessage) (rest json.RawMessage, owned Fields, err error) {
	var parts struct {
		Metadata struct {
			ManagedFields []struct {
				Manager     string                            `json:"manager"`
				Operation   metav1.ManagedFieldsOperationType `json:"operation"`
				Subresource string                            `json:"subresource"`
				FieldsV1    jsontext.Value                    `json:"fieldsV1"`
			} `json:"managedFields,omitzero"`
			Rest jsontext.Value `json:",embed"` //nolint:staticcheck // an option of jsonv2
		} `json:"metadata"`
		Rest jsontext.Value `json:",embed"` //nolint:staticcheck // an option of jsonv2
	}
	if err := jsonv2.Unmarshal(object, &parts, wire.Lenient); err != nil {
		return nil, owned, err
	}
	for _, entry := range parts.Metadata.ManagedFields {
		if entry.Manager == muster.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			owned = Fields{unique.Make(string(entry.FieldsV1))}
		}
	}
	parts.Metadata.ManagedFields = nil
	rest, err = jsonv2.Marshal(&parts, wire.Lenient)
	return rest, owned, err
}

// Cover reports whether the fields include all that the manifest sets. The copy's content may be nil.
func (f Fields) Cover(manifest, content map[string]any) bool {
	var owned fieldSet
	if f == (Fields{}) || json.Unmarshal([]byte(f.set.Value()), &owned) != nil {
		return false
	}
	covered := true
	manifest = withoutIdentity(manifest)
	owned.compare(manifest, func(found bool) { covered = covered && found })
	return covered && (content == nil || owned.holdsWholeMaps(manifest, content))
}

// HoldMarks reports whether it was a hub that last set a copy's marks. An edit by anyone else would have taken them over.
func (f Fields) HoldMarks(marks Marks) bool {
	stamped := &unstructured.Unstructured{}
	Stamp(stamped, marks)
	return f.Cover(stamped.Object, nil)
}

// holdsWholeMaps compares values where ownership cannot tell: a map that is owned whole reads the same as one that has lost all its fields.
func (s fieldSet) holdsWholeMaps(want, have map[string]any) bool {
	for name, value := range want {
		wantMap, isMap := value.(map[string]any)
		child, owned := s["f:"+name]
		switch haveMap, _ := have[name].(map[string]any); {
		case isMap && (owned || len(s) == 0):
			if !child.holdsWholeMaps(wantMap, haveMap) {
				return false
			}
		case len(s) == 0 && !isEmpty(value) && !reflect.DeepEqual(value, have[name]):
			return false
		}
	}
	return true
}

// fieldSet is the FieldsV1 format. An empty set stands for a value that is owned whole.
type fieldSet map[string]fieldSet

// compare reports, for each part of value, whether the set has it.
func (s fieldSet) compare(value any, report func(found bool)) {
	if len(s) == 0 {
		report(true)
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			s.compareChild("f:"+name, child, report)
		}
	case []any:
		for _, item := range value {
			s.compareChild(s.keyOf(item), item, report)
		}
	}
}

func (s fieldSet) compareChild(key string, value any, report func(bool)) {
	if child, found := s[key]; found {
		child.compare(value, report)
	} else if !isEmpty(value) {
		report(false)
	}
}

// keyOf finds a list item's key. A key field that the item leaves to its default, such as a port's protocol, matches any value.
func (s fieldSet) keyOf(item any) string {
	fields, isObject := item.(map[string]any)
	if !isObject {
		encoded, _ := json.Marshal(item) // decoded JSON always encodes
		return "v:" + string(encoded)
	}
	best, leastOwned := "", 0
	for key, owned := range s {
		var keyFields map[string]json.RawMessage
		if encoded, ok := strings.CutPrefix(key, "k:"); !ok || json.Unmarshal([]byte(encoded), &keyFields) != nil || !hasKey(fields, keyFields) {
			continue
		}
		// Of the keys that fit, the item's own is the one that was applied without the fields that the item leaves out.
		if best == "" || len(owned) < leastOwned {
			best, leastOwned = key, len(owned)
		}
	}
	return best
}

func hasKey(item map[string]any, key map[string]json.RawMessage) bool {
	for name, encoded := range key {
		want := string(encoded)
		_ = json.Unmarshal(encoded, &want) // a number stays as it is written
		if value, set := item[name]; set && fmt.Sprint(value) != want {
			return false
		}
	}
	return true
}

// isEmpty reports whether a value says nothing, so that a server may record no owner for it.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if !isEmpty(child) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil
}

// withoutIdentity leaves out the fields that have no owner.
func withoutIdentity(manifest map[string]any) map[string]any {
	fields := map[string]any{}
	for name, value := range manifest {
		if name != "apiVersion" && name != "kind" && name != "status" {
			fields[name] = value
		}
	}
	metadata, _ := manifest["metadata"].(map[string]any)
	fields["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": metadata["annotations"], "finalizers": metadata["finalizers"]}
	return fields
}
