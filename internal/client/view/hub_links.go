package view

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/internal/core/undelivered"
	"muster.dev/muster/internal/core/workload"
)

// versionedLinks are those of one version of an object.
type versionedLinks struct {
	undelivered.Links
	version string
}

// linksOf reads the parts' whole objects, unless the watch knows that version already. One that cannot be read has no links.
func (w *hubWatch) linksOf(ctx context.Context, parts []*part) map[*part]undelivered.Links {
	// Past this many objects of a shelf, one list is cheaper than a request for each.
	const few, atOnce = 50, 8
	links, unread := map[*part]undelivered.Links{}, map[shelf]map[workload.Key]*part{}
	for _, p := range parts {
		// These name nothing, and may be large or secret.
		if p.entry == nil || p.Kind == "ConfigMap" || p.Kind == "Secret" || p.Kind == "CustomResourceDefinition" {
			continue
		}
		if known := w.links[p.key()]; known.version == p.entry.version {
			links[p] = known.Links
			continue
		}
		s := shelf{*p.entry.served, w.around(p.Namespace)}
		if unread[s] == nil {
			unread[s] = map[workload.Key]*part{}
		}
		unread[s][p.key()] = p
	}

	var mu sync.Mutex
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	read := func(s shelf, fields string, wanted map[workload.Key]*part) {
		reading.Go(func() error {
			for _, object := range w.listWhole(ctx, s, fields) {
				if p := wanted[workload.KeyOf(object)]; p != nil {
					found := undelivered.LinksOf(p.manifest(object))
					mu.Lock()
					links[p], w.links[p.key()] = found, versionedLinks{found, p.entry.version}
					mu.Unlock()
				}
			}
			return nil
		})
	}
	for s, wanted := range unread {
		if len(wanted) > few {
			read(s, "", wanted)
			continue
		}
		for key := range wanted {
			read(shelf{s.Type, key.Namespace}, nameIs(key.Name), wanted)
		}
	}
	_ = reading.Wait() // none fails
	return links
}

// listWhole returns what it can read.
func (w *hubWatch) listWhole(ctx context.Context, s shelf, fields string) []*unstructured.Unstructured {
	ctx, cancel := context.WithTimeout(ctx, 3*w.timeout)
	defer cancel()
	page, err := w.client.Resource(s.Resource(), s.namespace).List(ctx, metav1.ListOptions{FieldSelector: fields})
	if err != nil {
		return nil
	}
	var objects []*unstructured.Unstructured
	for _, raw := range page.Items {
		if object, err := decodeItem(raw, s.GroupVersionKind); err == nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// manifest returns the hub object as its copies look: for a federated one, its template.
func (p *part) manifest(object *unstructured.Unstructured) *unstructured.Unstructured {
	if p.Delivers == nil {
		return object
	}
	template := &unstructured.Unstructured{}
	template.Object, _, _ = unstructured.NestedMap(object.Object, "spec", "template") // none is an empty one
	template.SetGroupVersionKind(p.Delivers.GroupVersionKind())
	template.SetNamespace(p.Namespace)
	return template
}
