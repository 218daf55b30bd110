package status

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

type schema = apiextensionsv1.JSONSchemaProps

// conform returns a status as the API server would accept and store it, or false when nothing truthful fits the schema.
// It knows types, required fields, enums, bounds, patterns, pruning and defaults, but no rules in CEL.
func (h *hub) conform(status map[string]any) (map[string]any, bool) {
	f := fitter{epoch: h.Object.GetCreationTimestamp().UTC().Format(time.RFC3339)}
	return f.object(status, h.Schema)
}

// fitter fits values to schemas, without changing its input.
type fitter struct {
	// epoch stands in for a required time, since it never moves.
	epoch string
}

func (f fitter) fit(value any, s *schema) (any, bool) {
	if len(s.Enum) > 0 {
		encoded, _ := json.Marshal(value) // decoded JSON always encodes
		return value, slices.ContainsFunc(s.Enum, func(e apiextensionsv1.JSON) bool { return bytes.Equal(e.Raw, encoded) })
	}
	is := func(types ...string) bool { return s.Type == "" || slices.Contains(types, s.Type) }
	switch value := value.(type) {
	case map[string]any:
		fitted, ok := f.object(value, s)
		return fitted, ok && is("object")
	case []any:
		fitted := f.array(value, s)
		return fitted, is("array") && int64(len(fitted)) >= ptr.Deref(s.MinItems, 0)
	case string:
		fitted, ok := fitString(value, s)
		return fitted, ok && is("string")
	case int64:
		return value, is("integer", "number") && inBounds(float64(value), s)
	case float64:
		return value, is("number") && inBounds(value, s)
	case bool:
		return value, is("boolean")
	}
	return nil, s.Nullable
}

func (f fitter) object(value map[string]any, s *schema) (map[string]any, bool) {
	fitted := map[string]any{}
	for name, field := range value {
		property, known := s.Properties[name]
		if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
			property, known = *s.AdditionalProperties.Schema, true
		}
		if !known || s.XEmbeddedResource && name == "metadata" {
			if known || ptr.Deref(s.XPreserveUnknownFields, false) {
				fitted[name] = field
			}
		} else if field, ok := f.fit(field, &property); ok {
			fitted[name] = field
		}
	}
	for name, property := range s.Properties {
		if _, has := fitted[name]; has || property.Default == nil && !slices.Contains(s.Required, name) {
			continue
		}
		field, ok := f.fill(name, &property, value)
		if !ok {
			return nil, false
		}
		fitted[name] = field
	}
	return fitted, int64(len(fitted)) >= ptr.Deref(s.MinProperties, 0)
}

func (f fitter) array(value []any, s *schema) []any {
	if s.Items == nil || s.Items.Schema == nil {
		return value
	}
	fitted := []any{}
	for _, item := range value {
		if item, ok := f.fit(item, s.Items.Schema); ok && (s.MaxItems == nil || int64(len(fitted)) < *s.MaxItems) {
			fitted = append(fitted, item)
		}
	}
	return fitted
}

// undecided are the values of an enum that claim nothing.
var undecided = []string{"", "unknown", "pending", "progressing", "inprogress", "reconciling", "provisioning", "creating", "initializing"}

// fill returns a field's default or, for a required one, the value that says least.
func (f fitter) fill(name string, s *schema, siblings map[string]any) (any, bool) {
	var blank any
	switch {
	case s.Default != nil:
		if json.Unmarshal(s.Default.Raw, &blank) != nil {
			return nil, false
		}
	case name == "type" || name == "status" && siblings["type"] != nil:
		return nil, false // a condition that the schema has no word for is left out, not renamed
	case len(s.Enum) > 0:
		for _, option := range s.Enum {
			if word := lenient[*string](option.Raw); word != nil && slices.Contains(undecided, strings.ToLower(*word)) {
				return *word, true
			}
		}
		return nil, false
	case s.Format == "date-time":
		changed, _ := siblings["lastTransitionTime"].(string)
		blank = cmp.Or(changed, f.epoch)
	case s.Type == "string" && (s.Pattern != "" || ptr.Deref(s.MinLength, 0) > 0):
		kind, _ := siblings["type"].(string)
		blank = cmp.Or(kind, "Unknown")
	default:
		blank = map[string]any{
			"string": "", "boolean": false, "integer": int64(0), "number": int64(0), "array": []any{}, "object": map[string]any{}, "": int64(0),
		}[s.Type]
	}
	return f.fit(blank, s)
}

func fitString(value string, s *schema) (string, bool) {
	runes := []rune(value)
	if s.MaxLength != nil && int64(len(runes)) > *s.MaxLength {
		value = string(runes[:*s.MaxLength])
	}
	if s.Pattern != "" {
		if matched, _ := regexp.MatchString(s.Pattern, value); !matched {
			return "", false
		}
	}
	return value, int64(len(runes)) >= ptr.Deref(s.MinLength, 0)
}

func inBounds(number float64, s *schema) bool {
	return (s.Minimum == nil || number > *s.Minimum || number == *s.Minimum && !s.ExclusiveMinimum) &&
		(s.Maximum == nil || number < *s.Maximum || number == *s.Maximum && !s.ExclusiveMaximum)
}
