package page

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"muster.dev/muster/internal/client/view"
)

// frame is a snapshot, encoded for the page. It never changes.
type frame struct {
	snapshot *view.Snapshot
	number   int
	// outdated is closed once there is a newer frame.
	outdated chan struct{}

	about        json.RawMessage
	workloads    table[view.Workload]
	clusters     table[view.Cluster]
	types        table[view.Type]
	applications table[view.Application]
}

// about is what the page says of the snapshot as a whole.
type about struct {
	Title     string   `json:"title"`
	Namespace string   `json:"namespace,omitempty"`
	Stale     string   `json:"stale,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Grouped is true if rows name their applications.
	Grouped bool `json:"grouped,omitempty"`
	// Direct is true without a hub.
	Direct bool `json:"direct,omitempty"`
}

// update is one message of the stream. One with only the time shows the page that it is still live.
type update struct {
	Time         time.Time       `json:"time"`
	About        json.RawMessage `json:"about,omitempty"`
	Workloads    changes         `json:"workloads,omitempty"`
	Clusters     changes         `json:"clusters,omitempty"`
	Types        changes         `json:"types,omitempty"`
	Applications changes         `json:"applications,omitempty"`
}

// changes are the items that are new or different, by key. One that is gone is null.
type changes map[string]json.RawMessage

func (f *frame) updated(s *view.Snapshot, opts Options) *frame {
	number := f.number + 1
	_, direct := opts.Source.(view.Contexts)
	return &frame{
		snapshot: s, number: number, outdated: make(chan struct{}),
		about: encode(about{
			Title: opts.Title, Namespace: opts.Namespace, Stale: s.Stale, Warnings: s.Warnings, Grouped: s.Applications != nil, Direct: direct,
		}),
		applications: f.applications.updated(s.Applications, func(a *view.Application) string { return a.String() }, headingOf),
		workloads:    f.workloads.updated(s.Workloads, workloadID, func(w *view.Workload) any { return rowOf(w, number) }),
		clusters:     f.clusters.updated(s.Clusters, func(c *view.Cluster) string { return c.Name }, func(c *view.Cluster) any { return c }),
		types:        f.types.updated(s.Types, func(t *view.Type) string { return t.Kind + " " + t.APIVersion }, func(t *view.Type) any { return t }),
	}
}

func (f *frame) since(sent *frame) update {
	u := update{
		Time: f.snapshot.Time, Workloads: f.workloads.since(sent.workloads), Clusters: f.clusters.since(sent.clusters),
		Types: f.types.since(sent.types), Applications: f.applications.since(sent.applications),
	}
	if !bytes.Equal(f.about, sent.about) {
		u.About = f.about
	}
	return u
}

// table is one of a snapshot's lists, by key.
type table[T any] map[string]item[T]

type item[T any] struct {
	value   *T
	encoded json.RawMessage
}

// updated encodes only those of the list that differ from what t holds.
func (t table[T]) updated(list []T, keyOf func(*T) string, shown func(*T) any) table[T] {
	next := make(table[T], len(list))
	for i := range list {
		value, key := &list[i], keyOf(&list[i])
		encoded := t[key].encoded
		if !reflect.DeepEqual(value, t[key].value) {
			encoded = encode(shown(value))
		}
		next[key] = item[T]{value, encoded}
	}
	return next
}

func (t table[T]) since(sent table[T]) changes {
	changed := changes{}
	for key, now := range t {
		if !bytes.Equal(now.encoded, sent[key].encoded) {
			changed[key] = now.encoded
		}
	}
	for key := range sent {
		if _, remains := t[key]; !remains {
			changed[key] = nil
		}
	}
	return changed
}

// encode is for this package's own plain data, on which JSON cannot fail.
func encode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
