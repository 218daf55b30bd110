package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/forecast"
)

// previewLimit is the longest that a write waits to be told what it removes.
const previewLimit = 2 * time.Second

// Previewer answers from the engine's view of the hub.
type Previewer interface {
	// Removals returns the copies that an edit would take out of use.
	Removals(context.Context, dialect.Edit) (forecast.Removals, error)
	// Promised returns the bindings that lack a policy's promise to preserve their copies.
	Promised(ctx context.Context, policy dialect.Edit) ([]*work.ResourceBinding, error)
	// Undelivered says why a new object would reach no member, if there is a reason.
	Undelivered(context.Context, dialect.Edit) (why string, err error)
	// UnfinishedHooks says what has become of the chosen Helm hooks in a namespace that have not succeeded.
	UnfinishedHooks(ctx context.Context, namespace string, chosen func(metav1.Object) bool) ([]string, error)
	// WhyFull says which limit the hub has reached, if any, and Selected whether a new object would count against it.
	WhyFull() string
	Selected(context.Context, dialect.Edit) bool
	// Members returns the fleet.
	Members(context.Context) ([]*workload.Cluster, error)
}

func editOf(request admission.Attributes, object *unstructured.Unstructured) dialect.Edit {
	return dialect.Edit{
		Resource: request.GetResource().GroupResource(), Kind: request.GetKind(),
		Namespace: object.GetNamespace(), Name: object.GetName(), JSON: delivery.Encode(object),
	}
}

// removalWarnings say what a write would remove. object is nil for a deletion, and old for a creation.
func (r Rules) removalWarnings(ctx context.Context, request admission.Attributes, object, old *unstructured.Unstructured) []string {
	if r.Previewer == nil || request.GetSubresource() != "" || !mayRemove(request, object, old) {
		return nil
	}
	edit := editOf(request, cmp.Or(object, old))
	if object == nil {
		edit.JSON = nil
	}
	return r.removalsOf(ctx, edit)
}

func (r Rules) removalsOf(ctx context.Context, edit dialect.Edit) []string {
	ctx, cancel := context.WithTimeout(ctx, previewLimit)
	defer cancel()
	// A user's script can take a while to notice that time is up.
	answer := make(chan []string, 1)
	go func() {
		removals, err := r.Previewer.Removals(ctx, edit)
		if err != nil {
			answer <- unchecked(err)
		} else {
			answer <- removals.Warnings()
		}
	}()
	select {
	case warnings := <-answer:
		return warnings
	case <-ctx.Done():
		return unchecked(ctx.Err())
	}
}

func unchecked(err error) []string {
	why := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		why = fmt.Sprint("that takes more than ", previewLimit)
	}
	return []string{forecast.WarningPrefix + "was not checked for copies that it deletes (" + why + "); `muster plan` lists them"}
}

// mayRemove reports whether a write is of a sort that can move copies.
func mayRemove(request admission.Attributes, object, old *unstructured.Unstructured) bool {
	resource, kind := request.GetResource(), request.GetKind().Kind
	places := resource.Group == policy.GroupVersion.Group || resource == scheduling.Preferences
	registers, federates := slices.Contains(registrations, resource), strings.HasPrefix(kind, kubefed.KindPrefix) && kind != "FederatedTypeConfig"
	switch {
	case object == nil:
		return places // deleting a federated object says what it does, and deleting a member deletes nothing
	case old == nil:
		return places || kind == kubefed.KindPrefix+"Namespace"
	case !places && !registers && !federates:
		return false
	}
	changed := func(annotation string) bool {
		return object.GetAnnotations()[annotation] != old.GetAnnotations()[annotation]
	}
	return !equality.Semantic.DeepEqual(object.Object["spec"], old.Object["spec"]) || changed(muster.PruneRetainedAnnotation) ||
		registers && !maps.Equal(object.GetLabels(), old.GetLabels())
}
