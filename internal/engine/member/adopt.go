package member

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

const earlierHookDetail = "an earlier run of that name is there, and would pass for this hook; delete it there"

// adopt deals with an object in the way: it takes it over if it may, and otherwise says why not.
func (a attempt) adopt(ctx context.Context, c *Copy, answer json.RawMessage) (*result, error) {
	head, err := kube.Decode[metav1.PartialObjectMetadata](answer, nil)
	if err != nil {
		return nil, err
	}
	options := a.member.options
	ours := c.Marks.Owner.Hub == options.Hub || c.Marks.Owner.Hub == "" && head.Annotations[muster.MadeForAnnotation] == options.Hub
	inTheWay := func(detail string) (*result, error) {
		return &result{delivery: workload.AlreadyExists, detail: text.Excerpt(detail)}, nil
	}
	switch {
	case c.uid == a.order.Source.UID:
		return inTheWay("this member is the hub's own server, so the object there is the hub object itself")
	case c.optedOut:
		return &result{delivery: workload.OptedOut, detail: optedOutDetail}, nil
	case a.order.Hook:
		return inTheWay(earlierHookDetail)
	case ours && options.Host.Claims(c.Marks.Owner.Binding, a.member.name):
		return inTheWay("the object there belongs to the binding " + c.Marks.Owner.Binding)
	case !ours && !a.order.Adopt && c.Marks.Owner.Hub != "":
		return inTheWay("the object there belongs to the hub " + c.Marks.Owner.Hub + "; it is left alone unless muster is told to adopt it")
	case !ours && !a.order.Adopt:
		return inTheWay("an object of that name is there already, and is not muster's; it is left alone unless muster is told to adopt it")
	case c.deleting || a.order.Manifest.Replicas != nil && !a.knowsAutoscalers(ctx):
		return &result{delivery: workload.Applying}, nil
	}

	if patch, err := takeOverPatch(head, a.order.Manifest); err != nil {
		return nil, err
	} else if patch != nil {
		if answer, err = a.resource.Patch(ctx, c.Name, types.JSONPatchType, patch); err != nil {
			return nil, err
		}
		if _, c.fields, err = delivery.SplitFields(answer); err != nil {
			return nil, err
		}
	}
	observed := delivery.Decode(answer)
	return nil, a.overwrite(ctx, c, observed, observed.GetResourceVersion())
}

// takeOverPatch gives muster the previous writers' fields, without which they could never be removed. It is nil if there are none.
func takeOverPatch(head *metav1.PartialObjectMetadata, manifest *delivery.Manifest) (json.RawMessage, error) {
	object := manifest.Object()
	delivery.OmitInjectable(object) // an injector is no previous writer
	writers := delivery.PreviousWriters(head.ManagedFields, object.Object)
	if len(writers) == 0 {
		return nil, nil
	}
	var remaining []metav1.ManagedFieldsEntry
	for i, entry := range head.ManagedFields {
		if entry.Subresource != "" || !slices.Contains(writers, entry.Manager) {
			continue
		}
		taken, left := delivery.SplitForAdoption(entry.FieldsV1, object)
		// csaupgrade takes over only from updates, and a writer that applied is as much the previous one.
		head.ManagedFields[i].Operation, head.ManagedFields[i].FieldsV1 = metav1.ManagedFieldsOperationUpdate, taken
		if left != nil {
			entry.FieldsV1 = left
			remaining = append(remaining, entry)
		}
	}
	if err := csaupgrade.UpgradeManagedFields(head, sets.New(writers...), muster.FieldManager); err != nil {
		return nil, err
	}
	return json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/managedFields", "value": append(head.ManagedFields, remaining...)},
		// Unlike a test, this makes a race a Conflict.
		{"op": "replace", "path": "/metadata/resourceVersion", "value": head.ResourceVersion},
	})
}
