package kinds

import (
	"fmt"
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
)

// fields is decoded JSON of any shape. A field that is absent or of the wrong type reads as its zero value.
type fields map[string]any

func (f fields) get(path ...string) any {
	var value any = map[string]any(f)
	for _, name := range path {
		parent, _ := value.(map[string]any)
		value = parent[name]
	}
	return value
}

func asFields(value any) fields {
	object, _ := value.(map[string]any)
	return object
}

func (f fields) at(path ...string) fields { return asFields(f.get(path...)) }

func (f fields) text(path ...string) string {
	text, _ := f.get(path...).(string)
	return text
}

func (f fields) flag(path ...string) bool {
	flag, _ := f.get(path...).(bool)
	return flag
}

// list returns the objects in a list.
func (f fields) list(path ...string) []fields {
	items, _ := f.get(path...).([]any)
	objects := make([]fields, 0, len(items))
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// number also reads a quoted number, as some controllers write their generations.
func (f fields) number(path ...string) (int64, bool) {
	switch value := f.get(path...).(type) {
	case int64:
		return value, true
	case int:
		return int64(value), true
	case int32:
		return int64(value), true
	case float64:
		return int64(value), value == math.Trunc(value) && math.Abs(value) < math.MaxInt64
	case string:
		number, err := strconv.ParseInt(value, 10, 64)
		return number, err == nil
	}
	return 0, false
}

func (f fields) count(path ...string) int32 { return f.countOr(0, path...) }

func (f fields) countOr(absent int32, path ...string) int32 {
	if number, ok := f.number(path...); ok {
		return clamp(number)
	}
	return absent
}

func (f fields) decode(into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(f, into)
}

func clamp(number int64) int32 {
	switch {
	case number < 0:
		return 0
	case number > math.MaxInt32:
		return math.MaxInt32
	}
	return int32(number)
}

// replicaCount is strict, because what it returns is divided and written back.
func replicaCount(value any) (int32, error) {
	number, ok := fields{"": value}.number("")
	if _, quoted := value.(string); quoted || !ok || number != int64(clamp(number)) {
		return 0, fmt.Errorf("%.40q is not a number of replicas", fmt.Sprint(value))
	}
	return clamp(number), nil
}
