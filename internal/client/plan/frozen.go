package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
)

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// frozen is a transport that shows the hub standing still, with some documents applied. It passes on no write.
// The engine's own readers run over it, so none of them needs to know of previews.
type frozen struct {
	next      http.RoundTripper
	prefix    string
	lists     *lists
	documents []*document
}

func dialFrozen(config *rest.Config, lists *lists, documents []*document) (hubcache.Clients, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return hubcache.Clients{}, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = 0 // it would end the idle watches
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &frozen{next, strings.TrimSuffix(server.Path, "/"), lists, documents}
	})
	return hubcache.Dial(config)
}

func (f *frozen) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, fmt.Errorf("a preview does not %s", r.Method)
	}
	bare := r.Clone(r.Context())
	bare.URL.Path = strings.TrimPrefix(r.URL.Path, f.prefix)
	info, err := requestInfo.NewRequestInfo(bare)
	if err != nil {
		return nil, err
	}
	answer := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Request: r}
	switch info.Verb {
	case "watch":
		events, quiet := io.Pipe()
		context.AfterFunc(r.Context(), func() { quiet.CloseWithError(r.Context().Err()) })
		answer.Body = events
	case "list":
		body, err := f.list(r.Context(), query{
			resource:  schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
			namespace: info.Namespace, labels: info.LabelSelector, fields: info.FieldSelector,
		})
		if err != nil {
			return nil, err
		}
		answer.Body = io.NopCloser(bytes.NewReader(body))
	default:
		return f.next.RoundTrip(r)
	}
	return answer, nil
}

// list puts the documents last, where they replace the stored objects of their names.
func (f *frozen) list(ctx context.Context, q query) ([]byte, error) {
	stored, err := f.lists.read(ctx, q)
	if err != nil {
		return nil, err
	}
	page := kube.Page{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: slices.Clone(stored)}
	for _, d := range f.documents {
		inScope := q.namespace == "" || q.namespace == d.GetNamespace()
		if d.action != None && d.served.Resource().GroupResource() == q.resource.GroupResource() && inScope && q.labels+q.fields == "" {
			page.Items = append(page.Items, delivery.Encode(d.applied))
		}
	}
	return json.Marshal(page)
}
