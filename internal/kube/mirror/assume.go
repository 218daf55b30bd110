package mirror

import (
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/types"
)

// Assume returns a copy that stands still, in which one object is as given, or with nil is gone.
func (m *Mirror[T]) Assume(namespace, name string, object json.RawMessage) *Mirror[T] {
	assumed := New(m.options)
	m.mu.RLock()
	for in, named := range m.objects {
		assumed.objects[in] = maps.Clone(named)
	}
	m.mu.RUnlock()

	var edited entry[T]
	if object != nil {
		if value, err := m.options.Digest(object); err == nil { // as in a watch, one that cannot be read counts as absent
			edited.value = value
		}
	}
	assumed.store(types.NamespacedName{Namespace: namespace, Name: name}, edited)
	return assumed
}
