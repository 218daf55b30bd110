// Package kube reads and writes objects of any type as JSON.
//
// It is client-go's REST client without the decoding: the dynamic client turns every answer into maps,
// where muster mostly wants a struct or the bytes themselves.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/wire"
)

// Client talks to one API server.
type Client struct{ rest *rest.RESTClient }

// NewClient returns a client that sends its requests through transport.
func NewClient(config *rest.Config, transport *http.Client) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	config.GroupVersion = &schema.GroupVersion{}
	client, err := rest.RESTClientForConfigAndClient(config, transport)
	return &Client{client}, err
}

// Resource is the objects of one type in one namespace; "" is every namespace, or the cluster scope.
type Resource struct {
	client    *Client
	resource  schema.GroupVersionResource
	namespace string

	metadataOnly bool
	listFields   string
}

// Resource selects a type and a namespace.
func (c *Client) Resource(resource schema.GroupVersionResource, namespace string) Resource {
	return Resource{client: c, resource: resource, namespace: namespace}
}

func (r Resource) request(verb string) *rest.Request {
	prefix := path.Join("/apis", r.resource.Group, r.resource.Version)
	if r.resource.Group == "" {
		prefix = path.Join("/api", r.resource.Version)
	}
	return r.client.rest.Verb(verb).AbsPath(prefix).
		NamespaceIfScoped(r.namespace, r.namespace != "").Resource(r.resource.Resource)
}

// write spares the server a second, strict parse, whose warnings nobody would read. An apply still refuses unknown fields.
func (r Resource) write(verb string) *rest.Request {
	return r.request(verb).Param("fieldManager", muster.FieldManager).Param("fieldValidation", metav1.FieldValidationIgnore)
}

func send(ctx context.Context, request *rest.Request) (json.RawMessage, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

func sendObject(ctx context.Context, request *rest.Request, object any) (json.RawMessage, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return send(ctx, request.SetHeader("Content-Type", "application/json").Body(body))
}

// Get reads an object from the server's store, never from its cache.
func (r Resource) Get(ctx context.Context, name string) (json.RawMessage, error) {
	return send(ctx, r.request(http.MethodGet).Name(name))
}

// Page is part of a list. The items of built-in types have no apiVersion or kind.
type Page struct {
	metav1.ListMeta `json:"metadata"`
	Items           []json.RawMessage `json:"items"`
}

// ListFieldsHeader names, as dotted paths with commas between them, the only fields of a list's items that the client reads.
// A hub honours it for bindings. Other servers send whole objects.
const ListFieldsHeader = "X-Muster-List-Fields"

// ListingOnly lets List leave out all but some fields, and those that identify an object. A path runs through the lists on its way.
func (r Resource) ListingOnly(paths string) Resource {
	r.listFields = paths
	return r
}

// List reads one page.
func (r Resource) List(ctx context.Context, options metav1.ListOptions) (Page, error) {
	if r.metadataOnly {
		return r.listMetadata(ctx, options)
	}
	request := r.listing(options)
	if r.listFields != "" {
		request.SetHeader(ListFieldsHeader, r.listFields)
	}
	return decodePage(send(ctx, request))
}

func decodePage(body json.RawMessage, err error) (Page, error) {
	var answer struct {
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []jsontext.Value `json:"items"`
	}
	if err == nil {
		err = jsonv2.Unmarshal(body, &answer, wire.Lenient)
	}
	page := Page{ListMeta: answer.Metadata, Items: make([]json.RawMessage, len(answer.Items))}
	for i, item := range answer.Items {
		page.Items[i] = json.RawMessage(item)
	}
	return page, err
}

// Version returns the resource version that the server's store is at. It reads the metadata of one object at most.
func (r Resource) Version(ctx context.Context, fieldSelector string) (string, error) {
	request := r.listing(metav1.ListOptions{Limit: 1, FieldSelector: fieldSelector}).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	page, err := Decode[Page](send(ctx, request))
	if err != nil {
		return "", err
	}
	if page.ResourceVersion == "" {
		return "", errors.New("the answer is not a list")
	}
	return page.ResourceVersion, nil
}

// Watch opens a stream of JSON watch events.
func (r Resource) Watch(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	options.Watch = true
	if r.metadataOnly {
		return r.listing(options).SetHeader("Accept", acceptMetadataEvents).Stream(ctx)
	}
	return r.listing(options).Stream(ctx)
}

func (r Resource) listing(options metav1.ListOptions) *rest.Request {
	return r.request(http.MethodGet).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// Create stores a new object.
func (r Resource) Create(ctx context.Context, object any) (json.RawMessage, error) {
	return sendObject(ctx, r.write(http.MethodPost), object)
}

// Update replaces an object, or its subresource, if it still has the resource version that it names.
func (r Resource) Update(ctx context.Context, name string, object any, subresource ...string) (json.RawMessage, error) {
	return sendObject(ctx, r.write(http.MethodPut).Name(name).SubResource(subresource...), object)
}

// Patch changes an object or its subresource. A server-side apply takes the fields from their other owners.
func (r Resource) Patch(ctx context.Context, name string, format types.PatchType, patch any, subresource ...string) (json.RawMessage, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	request := r.write(http.MethodPatch).Name(name).SubResource(subresource...).SetHeader("Content-Type", string(format))
	if format == types.ApplyPatchType {
		request = request.Param("force", "true")
	}
	return send(ctx, request.Body(body))
}

// Delete deletes an object.
func (r Resource) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	_, err := sendObject(ctx, r.request(http.MethodDelete).Name(name), options)
	return err
}

// IsAbsent reports whether err is an API server's word that the named object does not exist.
// A bare 404, as from a proxy or for a type that is not served, is no such evidence.
func IsAbsent(err error, name string) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name == name
}

// Decode turns an answer into a T.
func Decode[T any](answer json.RawMessage, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(answer, value)
}
