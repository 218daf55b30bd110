package member

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// This file has the only request that deletes anything in a member. The linter keeps it so.

// gone ends a removal. With a detail, a copy was left in place for that reason.
func gone(detail string) *result {
	return &result{delivery: workload.Removing, detail: detail, done: true}
}

// remove deals with a copy that is not wanted. It goes by a live read, never by the watch.
func (a attempt) remove(ctx context.Context) (*result, error) {
	answer, err := a.resource.Get(ctx, a.order.Name)
	if kube.IsAbsent(err, a.order.Name) {
		return gone(""), nil
	}
	if err != nil {
		return nil, err
	}
	c, err := digestCopy(answer, a.watched.served.GroupVersionKind, a.kind(a.order))
	switch {
	case err != nil:
		return nil, err
	case c.Marks.Owner != a.owner(a.order) || c.optedOut:
		return gone(""), nil
	case a.order.Goal == Retain:
		return &result{delivery: workload.Removing}, nil // the watch is about to show it
	case c.Marks.Source.NewerThan(a.order.Source):
		return gone("the copy is newer than its binding, as after a restore of the hub"), nil
	case c.deleting && a.order.Removal.Cause != work.ByPreservingDeletion:
		return &result{delivery: workload.Removing, detail: "the copy is being deleted, and waits for its finalizers"}, nil
	}

	ruling, err := a.deleteThroughGate(ctx, c, a.order.Removal)
	switch {
	case err != nil:
		return nil, err
	case ruling.Verb == decide.Release:
		return gone(ruling.Message), a.release(ctx, c)
	case ruling.Verb == decide.Retain:
		return &result{delivery: workload.Removing, retained: *ruling.Retained}, nil
	case ruling.Verb == decide.Hold:
		return &result{delivery: workload.Delivery(ruling.Reason), detail: ruling.Message}, nil
	}
	if _, err := a.resource.Get(ctx, c.Name); kube.IsAbsent(err, c.Name) {
		return gone(""), nil
	}
	return &result{delivery: workload.Removing}, nil
}

// replace deletes the copy of a hub object that the user has deleted and made anew.
func (a attempt) replace(ctx context.Context, c *Copy) (*result, error) {
	removal := a.order.Removal
	removal.Cause, removal.Kind = work.ByDeletion, a.order.GroupKind()
	ruling, err := a.deleteThroughGate(ctx, c, removal)
	if err != nil || ruling.Verb == decide.Delete || ruling.Verb == decide.Hold {
		return &result{delivery: workload.Applying, detail: ruling.Message}, err
	}
	why := cmp.Or(ruling.Message, "its policy preserves it; delete it there")
	return &result{delivery: workload.ApplyFailed, detail: "the copy would have to be replaced, and " + why}, nil
}

// deleteThroughGate reads what the gate needs, and deletes the copy if the gate says so.
func (a attempt) deleteThroughGate(ctx context.Context, c *Copy, removal decide.Removal) (decide.Ruling, error) {
	evidence, err := a.gatherEvidence(ctx, c, removal)
	evidence.Contested = a.member.inConflict(a.order.Slot)
	if err != nil {
		return decide.Ruling{}, unverifiedError{err}
	}
	// The hub is read last, and only when something is about to be written.
	rule := func() (ruling decide.Ruling, err error) {
		if ruling = decide.Gate(removal, evidence); ruling.Verb == decide.Retain {
			return ruling, nil
		}
		if evidence.Hub, err = a.member.options.Host.HubState(ctx, a.order.Binding, c.Marks.Source.UID); err != nil {
			return decide.Ruling{}, unverifiedError{err}
		}
		return decide.Gate(removal, evidence), nil
	}
	ruling, err := rule()
	if ruling.FreeClaims && (len(evidence.Claims) > 0 || removal.Kind == statefulSetKind) {
		if freed, err := a.freeClaims(ctx, c); err != nil || !freed {
			return decide.Ruling{Verb: decide.Hold, Reason: string(workload.Removing), Message: "its claims are being freed from it"}, err
		}
		ruling, err = rule()
	}
	if err != nil || ruling.Verb != decide.Delete {
		return ruling, err
	}

	//nolint:forbidigo // this is the gate
	err = a.resource.Delete(ctx, c.Name, metav1.DeleteOptions{
		Preconditions:      &metav1.Preconditions{UID: &c.uid},
		PropagationPolicy:  &ruling.Options.PropagationPolicy,
		GracePeriodSeconds: ruling.Options.GracePeriodSeconds,
	})
	if kube.IsAbsent(err, c.Name) {
		return ruling, nil
	}
	return ruling, err
}

func (a attempt) gatherEvidence(ctx context.Context, c *Copy, removal decide.Removal) (evidence decide.Evidence, err error) {
	evidence.HoldsData, evidence.IsHubNamespace = a.kind(a.order).HoldsData(), c.uid == a.order.HubNamespace
	lookups := removal.Lookups()
	if lookups.Contents {
		if evidence.Contents, err = a.contents(ctx); err != nil {
			return evidence, err
		}
	}
	if lookups.Users {
		if evidence.Users, err = a.users(ctx, c); err != nil {
			return evidence, err
		}
	}
	if lookups.Claims {
		var claims []ownedClaim
		claims, err = a.ownedClaims(ctx, c)
		for _, claim := range claims {
			evidence.Claims = append(evidence.Claims, decide.Related{Kind: claim.served.Kind, Name: claim.Name})
		}
	}
	return evidence, err
}

// unverifiedError says that the gate could not read what it needs.
type unverifiedError struct{ cause error }

func (e unverifiedError) Error() string {
	return "it is not deleted until muster can check that this is safe: " + e.cause.Error()
}

func (e unverifiedError) Unwrap() error { return e.cause }

func (a attempt) release(ctx context.Context, c *Copy) error {
	labels, annotations := map[string]any{muster.HubLabel: nil, kubeFedManagedLabel: nil}, map[string]any{muster.OmittedAnnotation: nil}
	for name := range c.Marks.Annotations() {
		annotations[name] = nil
	}
	patch := map[string]any{"metadata": map[string]any{"uid": c.uid, "labels": labels, "annotations": annotations}}
	_, err := a.resource.Patch(ctx, c.Name, types.MergePatchType, patch)
	return err
}

var definitions = schema.GroupVersionResource{Group: decide.DefinitionKind.Group, Version: "v1", Resource: "customresourcedefinitions"}

// removeUnserved deals with a copy whose kind the member serves in no version. Its objects outlast that, as long as their definition does.
func (s *session) removeUnserved(ctx context.Context, order *Order) (*result, error) {
	name := order.Plural + "." + order.Group
	_, err := s.client.Resource(definitions, "").Get(ctx, name)
	switch {
	case kube.IsAbsent(err, name):
		return gone(""), nil
	case err != nil && !apierrors.IsForbidden(err):
		return nil, err
	case order.Goal == Retain:
		return &result{delivery: workload.Removing}, nil
	}
	return gone(fmt.Sprintf("it serves no version of %s, so any copy that it still stores cannot be deleted", order.GroupKind())), nil
}
