package admission

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/engine/dialect"
)

// admitUnlessFull refuses a new member, or a new object that would be delivered, while the hub is at a limit.
func (r Rules) admitUnlessFull(ctx context.Context, request admission.Attributes) error {
	if r.Previewer == nil || request.GetOperation() != admission.Create || request.GetSubresource() != "" {
		return nil
	}
	whyFull := r.Previewer.WhyFull()
	object, err := meta.Accessor(request.GetObject())
	if whyFull == "" || err != nil {
		return nil // what has no metadata is not stored
	}
	head := meta.AsPartialObjectMetadata(object)
	head.SetGroupVersionKind(request.GetKind())
	edit := dialect.Edit{Kind: request.GetKind(), Namespace: request.GetNamespace(), Name: object.GetName()}
	edit.JSON, _ = json.Marshal(head) // API types always encode
	ctx, cancel := context.WithTimeout(ctx, previewLimit)
	defer cancel()
	federated := request.GetKind().Group == kubefed.TypesGroupVersion.Group
	if federated || slices.Contains(registrations, request.GetResource()) || r.Previewer.Selected(ctx, edit) {
		return errors.New(whyFull)
	}
	return nil
}
