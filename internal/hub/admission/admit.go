// Package admission checks writes to the hub in its own process, where no webhook is needed.
package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
)

// Request is one write of a custom resource whose spec is new or has changed.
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
	// Hub answers the questions that a request alone does not.
	Hub *Reader
	// Checks are by API group and kind. One under an empty kind applies to the whole group.
	Checks map[schema.GroupKind]Check
}

// Admit refuses a write that must not happen.
func (r Rules) Admit(ctx context.Context, attributes admission.Attributes, rights authorizer.Authorizer) error {
	object, custom := attributes.GetObject().(*unstructured.Unstructured)
	if !custom || attributes.GetUserInfo().GetName() == r.Engine {
		return nil
	}
	old, _ := attributes.GetOldObject().(*unstructured.Unstructured)
	unchanged := func(part string) bool {
		return old != nil && equality.Semantic.DeepEqual(old.Object[part], object.Object[part])
	}

	kind := attributes.GetKind().GroupKind()
	if kind.Group == work.GroupVersion.Group && (!unchanged("spec") || !unchanged("status")) {
		return errors.New("only muster writes bindings; change the object or its policy instead")
	}
	if kind.Group == work.GroupVersion.Group {
		return checkApproval(ctx, Request{attributes, object, old, rights, r.Hub})
	}
	check := r.Checks[kind]
	if check == nil {
		check = r.Checks[schema.GroupKind{Group: kind.Group}]
	}
	// An object that an earlier release accepted can still be labelled and deleted.
	if check == nil || unchanged("spec") {
		return nil
	}

	if old == nil && slices.Contains(registrations, attributes.GetResource()) {
		if err := r.Hub.roomForMember(ctx); err != nil {
			return err
		}
	}
	warnings, err := check(ctx, Request{attributes, object, old, rights, r.Hub})
	for _, text := range warnings {
		warning.AddWarning(ctx, "", text)
	}
	if invalid := fieldErrors(err); len(invalid) > 0 {
		return apierrors.NewInvalid(kind, attributes.GetName(), invalid)
	}
	return err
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
