package kube

import (
	"bytes"
	"context"
	"encoding/json"

	metainternalscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// A server that cannot cut its objects down to their metadata sends them whole.
const (
	acceptMetadataList   = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	acceptMetadataEvents = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
)

var metadataProtobuf = protobuf.NewSerializer(metainternalscheme.Scheme, metainternalscheme.Scheme)

// MetadataOnly has List and Watch return no more of an object than its metadata, in which managedFields may be left out.
func (r Resource) MetadataOnly() Resource {
	r.metadataOnly = true
	return r
}

// listMetadata asks for protobuf, in which managed fields, the bulk of an object's metadata, cost neither side a parse.
func (r Resource) listMetadata(ctx context.Context, options metav1.ListOptions) (Page, error) {
	body, err := send(ctx, r.listing(options).SetHeader("Accept", acceptMetadataList))
	if err != nil || bytes.HasPrefix(body, []byte("{")) {
		return decodePage(body, err)
	}
	var list metav1.PartialObjectMetadataList
	if _, _, err := metadataProtobuf.Decode(body, nil, &list); err != nil {
		return Page{}, err
	}
	page := Page{ListMeta: list.ListMeta, Items: make([]json.RawMessage, len(list.Items))}
	for i := range list.Items {
		list.Items[i].ManagedFields = nil
		if page.Items[i], err = json.Marshal(&list.Items[i]); err != nil {
			return Page{}, err
		}
	}
	return page, nil
}
