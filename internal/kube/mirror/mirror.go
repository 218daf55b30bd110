// Package mirror keeps a server's objects of one type in memory, in whatever small form the caller needs.
//
// It differs from an informer in what muster's contracts rest on: it knows when it last had evidence,
// it shows the caller's own writes at once, and it never holds a whole list undigested.
package mirror

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/kube"
)

// Options say what to mirror and whom to tell.
type Options[T any] struct {
	Resource schema.GroupVersionResource
	// Namespaces limits the mirror to those; nil is all.
	Namespaces                   []string
	LabelSelector, FieldSelector string
	// MetadataOnly spares the server the rest of each object.
	MetadataOnly bool
	// ListFields are all that Digest reads, if it reads few: see kube.Resource.ListingOnly.
	ListFields string
	// Heartbeat is how often the server must prove that the watch is alive. The default is five minutes.
	Heartbeat time.Duration
	// Digest turns an object into what is kept. The default decodes it into a T.
	Digest func(json.RawMessage) (*T, error)
	// Changed hears of each change that the server reports, once the mirror shows it.
	Changed func(Change[T])
	// HealthChanged hears when the first list ends, and when the watch fails or recovers.
	HealthChanged func()
}

// Change is one object's creation (Old is nil), update or deletion (New is nil).
type Change[T any] struct {
	Name     types.NamespacedName
	Old, New *T
	// Listed is true when a list showed the change. Old is then not necessarily the object's last state.
	Listed bool
}

// Mirror is safe for concurrent use. Callers must not change what it returns.
type Mirror[T any] struct {
	options Options[T]
	synced  chan struct{}

	mu         sync.RWMutex
	objects    map[string]map[string]entry[T] // by namespace, then name
	reflectors map[string]*reflector          // by watched namespace
}

type entry[T any] struct {
	value   *T
	version string
	// ahead is true for a write of the caller's that the watch has not yet reported.
	ahead bool
}

// Start mirrors until ctx ends.
func Start[T any](ctx context.Context, client *kube.Client, options Options[T]) *Mirror[T] {
	m := New(options)
	m.Start(ctx, client)
	return m
}

// New returns a mirror that has not started, for callers whose callbacks refer to it.
func New[T any](options Options[T]) *Mirror[T] {
	if options.Digest == nil {
		options.Digest = func(object json.RawMessage) (*T, error) { return kube.Decode[T](object, nil) }
	}
	if options.Heartbeat == 0 {
		options.Heartbeat = 5 * time.Minute
	}
	if options.Namespaces == nil {
		options.Namespaces = []string{""}
	}
	m := &Mirror[T]{options: options, synced: make(chan struct{}), objects: map[string]map[string]entry[T]{}, reflectors: map[string]*reflector{}}
	for _, namespace := range options.Namespaces {
		m.reflectors[namespace] = &reflector{namespace: namespace, heardAt: time.Now()}
	}
	return m
}

// Start mirrors until ctx ends.
func (m *Mirror[T]) Start(ctx context.Context, client *kube.Client) {
	for _, reflector := range m.reflectors {
		reflector.resource = client.Resource(m.options.Resource, reflector.namespace).ListingOnly(m.options.ListFields)
		if m.options.MetadataOnly {
			reflector.resource = reflector.resource.MetadataOnly()
		}
		go m.listAndWatch(ctx, reflector)
	}
}

// Resource is the type that is mirrored.
func (m *Mirror[T]) Resource() schema.GroupResource { return m.options.Resource.GroupResource() }

// Get returns an object, or nil. That is no evidence of its absence from the server.
func (m *Mirror[T]) Get(namespace, name string) *T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.objects[namespace][name].value
}

// In returns the objects of one namespace, in no order.
func (m *Mirror[T]) In(namespace string) []*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return appendValues(nil, m.objects[namespace])
}

// All returns every object, in no order.
func (m *Mirror[T]) All() []*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var all []*T
	for _, named := range m.objects {
		all = appendValues(all, named)
	}
	return all
}

// Len is the number of objects.
func (m *Mirror[T]) Len() (n int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, named := range m.objects {
		n += len(named)
	}
	return n
}

func appendValues[T any](values []*T, named map[string]entry[T]) []*T {
	for _, entry := range named {
		values = append(values, entry.value)
	}
	return values
}

// Wrote shows the server's answer to a write without waiting for the watch, and returns it digested.
// Changed does not hear of that write.
func (m *Mirror[T]) Wrote(answer json.RawMessage, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	head, err := headerOf(answer)
	if err != nil {
		return nil, err
	}
	m.mu.RLock()
	known := m.objects[head.Namespace][head.Name]
	m.mu.RUnlock()
	if known.version == head.ResourceVersion {
		return known.value, nil
	}
	value, err := m.options.Digest(answer)
	if err != nil {
		return nil, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	reflector := m.reflectors[head.Namespace]
	if reflector == nil {
		reflector = m.reflectors[""]
	}
	// Once the watch has passed this version it has reported the write, and perhaps a deletion after it.
	if reflector != nil && newer(head.ResourceVersion, reflector.version) && newer(head.ResourceVersion, m.objects[head.Namespace][head.Name].version) {
		m.store(head.name(), entry[T]{value: value, version: head.ResourceVersion, ahead: true})
	}
	return value, nil
}

// header is the part of an object that the mirror itself reads.
type header struct {
	identity `json:"metadata"`
}

func headerOf(object json.RawMessage) (*header, error) {
	head := new(header)
	return head, jsonv2.Unmarshal(object, head, wire.Lenient)
}

type identity struct {
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	ResourceVersion string `json:"resourceVersion"`
}

func (i identity) name() types.NamespacedName {
	return types.NamespacedName{Namespace: i.Namespace, Name: i.Name}
}

// newer reports whether version a is known to come after b.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return b == "" || err == nil && order > 0
}

// observe takes in one object, or its deletion, as the server reported it.
func (m *Mirror[T]) observe(reflector *reflector, head *header, object json.RawMessage, how arrival) {
	m.mu.RLock()
	known := m.objects[head.Namespace][head.Name]
	m.mu.RUnlock()

	value := known.value
	if how == deleted || known.version != head.ResourceVersion {
		var err error
		if value, err = m.options.Digest(object); err != nil {
			slog.Warn("cannot read an object", "resource", m.options.Resource.GroupResource(), "object", head.name(), "error", err)
			value = nil
		}
	}

	m.mu.Lock()
	if how != listed {
		reflector.version = head.ResourceVersion
	}
	known = m.objects[head.Namespace][head.Name]
	change := Change[T]{Name: head.name(), Old: known.value, New: value, Listed: how == listed}
	switch {
	case known.ahead && newer(known.version, head.ResourceVersion):
		change.New = change.Old
	case how == deleted:
		change.New = nil
		if value != nil {
			change.Old = value
		}
		m.store(head.name(), entry[T]{})
	case known.version == head.ResourceVersion:
		change.New = change.Old
		m.store(head.name(), entry[T]{value: known.value, version: known.version})
	default:
		m.store(head.name(), entry[T]{value: value, version: head.ResourceVersion})
	}
	m.mu.Unlock()
	m.notify(change)
}

func (m *Mirror[T]) notify(change Change[T]) {
	if change.Old != change.New && m.options.Changed != nil {
		m.options.Changed(change)
	}
}

// store sets an entry, or drops it if it has no value. The caller holds the lock.
func (m *Mirror[T]) store(name types.NamespacedName, e entry[T]) {
	if m.objects[name.Namespace] == nil {
		m.objects[name.Namespace] = map[string]entry[T]{}
	}
	named := m.objects[name.Namespace]
	if e.value != nil {
		named[name.Name] = e
		return
	}
	delete(named, name.Name)
	if len(named) == 0 {
		delete(m.objects, name.Namespace)
	}
}
