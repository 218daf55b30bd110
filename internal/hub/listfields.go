package hub

import (
	"context"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/kube"
)

// The API server copies and encodes a custom resource field by field, which for 10,000 bindings takes over a second.
// So a list of bindings may name the fields that it wants. It is authorized, paged and dated as any other list.

// serveListFields has the front server pass the header on to the storage of bindings.
func serveListFields(front *genericserver.Config, custom *generic.RESTOptionsGetter) {
	*custom = trimmingOptions{*custom}
	chain := front.BuildHandlerChainFunc
	front.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler {
		return chain(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			info, known := request.RequestInfoFrom(req.Context())
			if paths := req.Header.Get(kube.ListFieldsHeader); paths != "" && known && info.Verb == "list" {
				req = req.WithContext(context.WithValue(req.Context(), listFieldsKey{}, paths))
			}
			api.ServeHTTP(w, req)
		}), c)
	}
}

type listFieldsKey struct{}

type trimmingOptions struct{ generic.RESTOptionsGetter }

func (t trimmingOptions) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := t.RESTOptionsGetter.GetRESTOptions(resource, example)
	if err != nil || resource.Group != work.GroupVersion.Group {
		return options, err
	}
	decorate := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, keyOf func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attributes storage.AttrFunc, triggers storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		store, destroy, err := decorate(config, prefix, keyOf, newObject, newList, attributes, triggers, indexers)
		return trimmingStorage{store}, destroy, err
	}
	return options, nil
}

type trimmingStorage struct{ storage.Interface }

func (s trimmingStorage) GetList(ctx context.Context, key string, options storage.ListOptions, into runtime.Object) error {
	err := s.Interface.GetList(ctx, key, options, into)
	paths, asked := ctx.Value(listFieldsKey{}).(string)
	if list, ok := into.(*unstructured.UnstructuredList); ok && asked && err == nil {
		wanted := parseFields("apiVersion,kind,metadata.namespace,metadata.name,metadata.resourceVersion," + paths)
		for i := range list.Items {
			list.Items[i].Object = wanted.of(list.Items[i].Object) // the old map is the watch cache's, and stays as it is
		}
	}
	return err
}

// fieldTree has the wanted fields of an object, or of each item of a list. Nil stands for the whole of a value.
type fieldTree map[string]fieldTree

// parseFields reads dotted paths with commas between them.
func parseFields(paths string) fieldTree {
	const mostPaths, deepest = 100, 8
	root := fieldTree{}
	for _, path := range strings.SplitN(paths, ",", mostPaths) {
		root.add(strings.SplitN(path, ".", deepest))
	}
	return root
}

func (t fieldTree) add(path []string) {
	below, known := t[path[0]]
	switch {
	case len(path) == 1:
		t[path[0]] = nil
	case !known:
		t[path[0]] = fieldTree{}
		t[path[0]].add(path[1:])
	case below != nil:
		below.add(path[1:])
	}
}

// of returns a new object, which shares with the old one the values that are wanted whole.
func (t fieldTree) of(object map[string]any) map[string]any {
	kept := map[string]any{}
	for name, below := range t {
		if value, there := object[name]; there {
			kept[name] = below.ofValue(value)
		}
	}
	return kept
}

func (t fieldTree) ofValue(value any) any {
	if t == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return t.of(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = t.ofValue(item)
		}
		return items
	}
	return value
}
