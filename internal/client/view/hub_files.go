package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/undelivered"
	"muster.dev/muster/internal/core/workload"
)

// Files are manifests whose objects are taken as one application, whatever their marks.
type Files struct {
	// Name stands for them in the status.
	Name string
	// Objects have names. One without a namespace is in the query's, if its kind is namespaced.
	Objects []*unstructured.Unstructured
}

// findInFiles reads only the types and namespaces that the files name.
func (w *hubWatch) findInFiles(ctx context.Context, snapshot *Snapshot) (*assembly, []*group, error) {
	a, err := w.newAssembly(ctx, snapshot)
	if err != nil {
		return nil, nil, err
	}
	keys := make([]workload.Key, len(w.query.Files.Objects))
	var shelves []shelf
	for i, object := range w.query.Files.Objects {
		key := workload.KeyOf(object)
		served, known := a.inventory.types.served[key.GroupKind]
		if key.Namespace = cmp.Or(key.Namespace, w.query.Namespace); known && !served.Namespaced {
			key.Namespace = ""
		}
		if keys[i] = key; known && !slices.Contains(shelves, shelf{served, key.Namespace}) {
			shelves = append(shelves, shelf{served, key.Namespace})
		}
	}
	if _, failures := w.survey(ctx, a.inventory, shelves, ""); len(failures) > 0 {
		return nil, nil, failures[0]
	}

	g := &group{}
	g.Name = w.query.Files.Name
	seen := map[workload.Key]bool{}
	for i, key := range keys {
		e, unreadable, object := a.inventory.entries[key], a.inventory.unreadable(key), w.query.Files.Objects[i]
		switch {
		case seen[key]:
		case unreadable != nil && undelivered.Exempt(key, object):
			snapshot.warn(unreadable.Error() + ", so " + w.refIn(key) + " is not looked for")
		case unreadable != nil, e != nil && e.role != roleExempt && e.role != roleRelease:
			g.add(key)
		case e == nil && !application.IsHook(object): // a hook is there only while it runs
			snapshot.NotFound = append(snapshot.NotFound, w.refIn(key))
		}
		seen[key] = true
	}
	g.lacking = strings.Join(snapshot.NotFound, ", ")
	return a, []*group{g}, nil
}

// refIn names an object as kubectl would take it, with its namespace if that is not the query's.
func (w *hubWatch) refIn(key workload.Key) string {
	ref := strings.ToLower(key.Kind) + "/" + key.Name
	if key.Namespace != "" && key.Namespace != w.query.Namespace {
		ref += " in " + key.Namespace
	}
	return ref
}
