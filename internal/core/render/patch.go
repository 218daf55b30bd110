package render

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/policy"
)

type operation = policy.PlaintextOverrider

func known(o policy.Operator) bool {
	return o == policy.Add || o == policy.Remove || o == policy.Replace
}

// failure says why an operation could not be carried out.
func failure(o operation) error {
	switch {
	case !known(o.Operator):
		return fmt.Errorf("cannot %s %s: the operations are add, remove and replace", o.Operator, o.Path)
	case !strings.HasPrefix(o.Path, "/"):
		return fmt.Errorf("cannot %s %q: a path starts with /", o.Operator, o.Path)
	case o.Operator == policy.Add:
		return fmt.Errorf("cannot add %s: its parent does not exist, or has no such position", o.Path)
	default:
		return fmt.Errorf("cannot %s %s: the path does not exist", o.Operator, o.Path)
	}
}

// patchJSON applies a JSON Patch. The library's errors are not passed on, since some of them quote the document.
func patchJSON(document []byte, operations []operation) ([]byte, error) {
	patch := make(jsonpatch.Patch, len(operations))
	for i, o := range operations {
		if !strings.HasPrefix(o.Path, "/") || !known(o.Operator) {
			return nil, failure(o)
		}
		patch[i] = jsonpatch.Operation{"op": quoted(string(o.Operator)), "path": quoted(o.Path), "value": new(json.RawMessage(valueOf(o)))}
	}
	options := &jsonpatch.ApplyOptions{SupportNegativeIndices: true}
	patched, err := patch.ApplyWithOptions(document, options)
	if err == nil {
		return patched, nil
	}
	culprit := sort.Search(len(patch)-1, func(i int) bool {
		_, err := patch[:i+1].ApplyWithOptions(document, options)
		return err != nil
	})
	return nil, failure(operations[culprit])
}

func valueOf(o operation) []byte {
	if o.Value == nil || len(o.Value.Raw) == 0 {
		return []byte("null")
	}
	return o.Value.Raw
}

func quoted(s string) *json.RawMessage {
	encoded, _ := json.Marshal(s) // a string always encodes
	return new(json.RawMessage(encoded))
}

func patchObject(object *unstructured.Unstructured, operations []operation) error {
	if len(operations) == 0 {
		return nil
	}
	document, err := json.Marshal(object.Object)
	if err != nil {
		return err
	}
	if document, err = patchJSON(document, operations); err != nil {
		return err
	}
	object.Object = nil
	if utiljson.Unmarshal(document, &object.Object) != nil {
		return errors.New("a value is out of range or nested too deeply")
	}
	return nil
}

var unescaper = strings.NewReplacer("~1", "/", "~0", "~")

// steps splits a JSON Pointer.
func steps(pointer string) []string {
	parts := strings.Split(pointer, "/")[1:]
	for i, part := range parts {
		parts[i] = unescaper.Replace(part)
	}
	return parts
}

// valueAt returns nil for a path that leads nowhere.
func valueAt(object *unstructured.Unstructured, path []string) any {
	var value any = object.Object
	for _, step := range path {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			parent, _ := value.(fields)
			value = parent[step]
		}
	}
	return value
}

// editString replaces the string that a pointer leads to.
func editString(object *unstructured.Unstructured, pointer string, edit func(string) (string, error)) error {
	old, ok := valueAt(object, steps(pointer)).(string)
	if !ok {
		return errors.New("the path does not lead to a string")
	}
	edited, err := edit(old)
	if err != nil {
		return err
	}
	return patchObject(object, []operation{{Operator: policy.Replace, Path: pointer, Value: &apiextensionsv1.JSON{Raw: *quoted(edited)}}})
}

// overrideField patches a document that is held in a string.
func overrideField(object *unstructured.Unstructured, o policy.FieldOverrider) error {
	patch, written := patchEmbeddedJSON, o.JSON
	if len(written) == 0 {
		patch, written = patchYAML, o.YAML
	}
	if len(written) == 0 {
		return nil
	}
	operations := make([]operation, len(written))
	for i, w := range written {
		operations[i] = operation{Path: w.SubPath, Operator: w.Operator, Value: w.Value}
	}
	encoded := object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" && strings.HasPrefix(o.FieldPath, "/data/")
	return editString(object, o.FieldPath, func(document string) (string, error) {
		if !encoded {
			patched, err := patch([]byte(document), operations)
			return string(patched), err
		}
		decoded, err := base64.StdEncoding.DecodeString(document)
		if err != nil {
			return "", errors.New("the value is not base64")
		}
		patched, err := patch(decoded, operations)
		return base64.StdEncoding.EncodeToString(patched), err
	})
}

func patchEmbeddedJSON(document []byte, operations []operation) ([]byte, error) {
	var syntax *json.SyntaxError
	var trimmed json.RawMessage
	if errors.As(json.Unmarshal(document, &trimmed), &syntax) {
		return nil, fmt.Errorf("the value is not JSON, from byte %d on", syntax.Offset)
	}
	if trimmed[0] != '{' && trimmed[0] != '[' {
		return nil, errors.New("the value is no JSON object or array")
	}
	return patchJSON(trimmed, operations)
}
