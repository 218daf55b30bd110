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
	case ours && options.Host.Claims(c.Marks.Owner.Binding, a.member.name):
		return inTheWay("the object there belongs to the binding " + c.Marks.Owner.Binding)
	case !ours && !a.order.Adopt && c.Marks.Owner.Hub != "":
		return inTheWay("the object there belongs to the hub " + c.Marks.Owner.Hub + "; it is left alone unless muster is told to adopt it")
	case !ours && !a.order.Adopt:
		return inTheWay("an object of that name is there already, and is not muster's; it is left alone unless muster is told to adopt it")
	case c.deleting || a.order.Manifest.Replicas != nil && !a.knowsAutoscalers(ctx):
		return &result{delivery: workload.Applying}, nil
	}

	if patch, err := inheritance(head, a.order.Manifest); err != nil {
		return nil, err
	} else if patch != nil {
		if answer, err = a.resource.Patch(ctx, c.Name, types.JSONPatchType, patch); err != nil {
			return nil, err
		}
	}
	observed := delivery.Decode(answer)
	return nil, a.overwrite(ctx, c, observed, observed.GetResourceVersion())
}

// inheritance is the patch that gives muster the previous writers' fields, without which they could never be removed.
func inheritance(head *metav1.PartialObjectMetadata, manifest *delivery.Manifest) (json.RawMessage, error) {
	writers := delivery.PreviousWriters(head.ManagedFields, manifest.Object().Object)
	for i, entry := range head.ManagedFields {
		// csaupgrade takes over only from updates, and a writer that applied is as much the previous one.
		if entry.Subresource == "" && slices.Contains(writers, entry.Manager) {
			head.ManagedFields[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	return csaupgrade.UpgradeManagedFieldsPatch(head, sets.New(writers...), muster.FieldManager)
}
