package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
)

// withoutRequests takes the users' requests off a binding, for the write that records them to remove. It reports whether there were any.
func withoutRequests(stored *work.ResourceBinding, d *decide.Decision) (*work.ResourceBinding, bool) {
	rest := maps.Clone(stored.Annotations)
	maps.DeleteFunc(rest, func(key, _ string) bool {
		return key == muster.PruneAnnotation || d.Staging != nil && slices.Contains(muster.RolloutRequests, key)
	})
	if len(rest) == len(stored.Annotations) {
		return stored, false
	}
	stored = new(*stored)
	stored.Annotations = rest
	return stored, true
}

// withHubStatus returns the hub object with the status that it should have, or nil if it has that already.
func withHubStatus(s snapshot, d *decide.Decision, report workload.Report, next *work.ResourceBinding) (*unstructured.Unstructured, error) {
	if !s.object.Type.HasStatus {
		return nil, nil
	}
	encoded, err := s.dialect.Status(dialect.Findings{
		Object: s.object, Workload: s.workload, Report: report, Binding: next, Divided: d.Desired.Divided, Now: s.now,
		Failed: rollout.Failure(next.Spec.Rollout),
	})
	var status any
	if err == nil && encoded != nil {
		err = utiljson.Unmarshal(encoded, &status)
	}
	if err != nil {
		return nil, fmt.Errorf("derive its status: %w", err)
	}
	object := s.object.Decode()
	if encoded == nil || reflect.DeepEqual(object.Object["status"], status) {
		return nil, nil
	}
	object.Object["status"] = status
	return object, nil
}

// write stores the hub object's status and the binding; either may be nil. It returns the binding as the hub then has it.
// Bad news reaches the hub object first, and good news both at once.
func (e *engine) write(ctx context.Context, s snapshot, withStatus *unstructured.Unstructured, next *work.ResourceBinding, good bool) (*work.ResourceBinding, error) {
	statusWritten := make(chan error, 1)
	go func() { statusWritten <- e.writeStatus(ctx, s, withStatus) }()
	var statusErr error
	if !good {
		if statusErr = <-statusWritten; apierrors.IsConflict(statusErr) {
			return s.stored, statusErr
		}
	}
	written, err := e.writeBinding(ctx, s, next)
	if good {
		statusErr = <-statusWritten
	}
	return written, errors.Join(err, statusErr)
}

// writeStatus names the object's resource version, so that a status never lands on a generation that it does not describe.
func (e *engine) writeStatus(ctx context.Context, s snapshot, object *unstructured.Unstructured) error {
	if object == nil {
		return nil
	}
	resource := e.hub.JSON.Resource(s.object.Type.Resource(), s.key.Namespace)
	if _, err := s.object.Wrote(resource.Update(ctx, s.key.Name, object.Object, "status")); err != nil {
		return fmt.Errorf("write its status: %w", err)
	}
	return nil
}

func (e *engine) writeBinding(ctx context.Context, s snapshot, next *work.ResourceBinding) (*work.ResourceBinding, error) {
	if next == nil {
		return s.stored, nil
	}
	binding.Seal(next)
	written, err := e.bindings.store(ctx, *next)
	if err != nil {
		return s.stored, fmt.Errorf("write its binding: %w", err)
	}
	return written, nil
}

// afterWrite tells all who go by the binding, since the hub's watch does not report the engine's own writes.
func (e *engine) afterWrite(s snapshot, d *decide.Decision, written *work.ResourceBinding) {
	s.memo.carried = nil
	for _, action := range d.Actions {
		if m := s.members.Member(action.Cluster); action.Copy == nil && m != nil && !written.Spec.Names(action.Cluster) {
			m.Link.Forget(slotOf(s, &d.Spec))
		}
	}
	e.dependencies.update(s.bindingID(), func() decide.User { return d.AsUser(written) }, e.wakerFor(s.key))
	e.announce(s, written)
}
