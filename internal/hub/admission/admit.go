// Package admission checks writes to the hub in its own process, where no webhook is needed.
package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/muster"
	dialect "muster.dev/muster/internal/engine/dialect/kubefed"
)

// Request is one write of a custom resource. A Check sees it only if the spec is new or has changed.
type Request struct {
	admission.Attributes
	Object *unstructured.Unstructured
	// Old is nil for a creation.
	Old        *unstructured.Unstructured
	Authorizer authorizer.Authorizer
	Hub        *Reader
}

// Check judges a request. A field.ErrorList, as an aggregate, is reported as the object's invalid fields.
type Check func(context.Context, Request) (warnings []string, err error)

// Rules are a hub's checks.
type Rules struct {
	// Engine is the user that muster itself writes as.
	Engine string
	// GarbageCollector is the user that the hub's garbage collector writes as.
	GarbageCollector string
	// Hub answers the questions that a request alone does not.
	Hub *Reader
	// Checks are by API group and kind. One under an empty kind applies to the whole group.
	Checks map[schema.GroupKind]Check
	// Previewer is nil for a server without an engine.
	Previewer Previewer
}

// Admit refuses a write that must not happen, and warns of one that removes copies.
func (r Rules) Admit(ctx context.Context, attributes admission.Attributes, rights authorizer.Authorizer) (err error) {
	object, _ := attributes.GetObject().(*unstructured.Unstructured)
	old, _ := attributes.GetOldObject().(*unstructured.Unstructured)
	request, user := Request{attributes, object, old, rights, r.Hub}, attributes.GetUserInfo().GetName()
	var warnings []string
	switch {
	case user == r.Engine:
		return nil
	case attributes.GetOperation() == admission.Delete:
		err = r.Hub.admitDeletion(ctx, attributes)
	case user == r.GarbageCollector:
		return r.Hub.holdForegroundDeletion(ctx, attributes)
	case object != nil:
		if warnings, err = r.check(ctx, request); err == nil {
			warnings = append(warnings, r.limitWarnings(ctx, request)...)
		}
	case attributes.GetResource().GroupResource() == corev1.Resource("namespaces"):
		warnings, err = r.checkLimit(ctx, request)
	}
	if err == nil {
		err = r.admitUnlessFull(ctx, attributes)
	}
	if err == nil {
		var ofHooks []string
		ofHooks, err = r.admitHelm(ctx, attributes)
		warnings = append(warnings, ofHooks...)
	}
	if err == nil && old != nil && (object == nil || !request.unchanged("spec")) {
		err = r.recordPromise(ctx, attributes, old)
	}
	if err == nil && (object != nil || old != nil) && user != r.GarbageCollector {
		warnings = append(warnings, r.removalWarnings(ctx, attributes, object, old)...)
	}

	for _, text := range warnings {
		warning.AddWarning(ctx, "", text)
	}
	if invalid := fieldErrors(err); len(invalid) > 0 {
		return apierrors.NewInvalid(attributes.GetKind().GroupKind(), attributes.GetName(), invalid)
	}
	return err
}

func (r Request) unchanged(part string) bool {
	return r.Old != nil && equality.Semantic.DeepEqual(r.Old.Object[part], r.Object.Object[part])
}

// check judges the creation or update of a custom resource.
func (r Rules) check(ctx context.Context, request Request) (warnings []string, err error) {
	kind := request.GetKind().GroupKind()
	if kind.Group == work.GroupVersion.Group {
		if !request.unchanged("spec") || !request.unchanged("status") {
			return nil, errors.New("only muster writes bindings; change the object or its policy instead")
		}
		return nil, cmp.Or(checkSteering(ctx, request), checkApproval(ctx, request), checkPrune(ctx, request))
	}
	check := r.Checks[kind]
	if check == nil {
		check = r.Checks[schema.GroupKind{Group: kind.Group}]
	}
	if check == nil {
		return nil, nil
	}
	// An object that an earlier release accepted can still be labelled and deleted.
	if warnings, err = checkAnnotations(request); err != nil || request.unchanged("spec") {
		return warnings, err
	}
	if request.Old == nil && slices.Contains(registrations, request.GetResource()) {
		if err := r.Hub.roomForMember(ctx); err != nil {
			return nil, err
		}
	}
	more, err := check(ctx, request)
	return append(warnings, more...), err
}

// checkAnnotations judges those that bear on deletion, when they are new.
func checkAnnotations(request Request) (warnings []string, err error) {
	annotations, before := request.Object.GetAnnotations(), map[string]string{}
	if request.Old != nil {
		before = request.Old.GetAnnotations()
	}
	if prune := annotations[muster.PruneRetainedAnnotation]; prune != before[muster.PruneRetainedAnnotation] && !slices.Contains([]string{"", "true", "false"}, prune) {
		warnings = append(warnings, "the annotation "+muster.PruneRetainedAnnotation+` is ignored: only "true" has an effect`)
	}
	if key := federated.DeleteOptionAnnotation; annotations[key] != before[key] {
		_, err = dialect.DeleteOptions(annotations)
	}
	return warnings, err
}

func fieldErrors(err error) (list field.ErrorList) {
	var one *field.Error
	var many interface{ Errors() []error }
	if errors.As(err, &many) {
		for _, each := range many.Errors() {
			list = append(list, fieldErrors(each)...)
		}
	} else if errors.As(err, &one) {
		list = append(list, one)
	}
	return list
}

// Typed returns a check that gets the object as a T.
func Typed[T any](check func(context.Context, Request, *T) ([]string, error)) Check {
	return func(ctx context.Context, request Request) ([]string, error) {
		object := new(T)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(request.Object.Object, object); err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%s cannot be read: %s", request.GetKind().Kind, err))
		}
		return check(ctx, request, object)
	}
}

// Require returns an error unless the requesting user may use a verb on a resource in the request's namespace.
func (r Request) Require(ctx context.Context, verb string, resource schema.GroupResource, namespace, name, purpose string) error {
	decision, _, err := r.Authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: r.GetUserInfo(), Verb: verb, Namespace: namespace, APIGroup: resource.Group, APIVersion: "*",
		Resource: resource.Resource, Name: name, ResourceRequest: true,
	})
	if decision == authorizer.DecisionAllow {
		return nil
	}
	return errors.Join(fmt.Errorf("%s takes the right to %s %s, which %s lacks", purpose, verb, resource, r.GetUserInfo().GetName()), err)
}
