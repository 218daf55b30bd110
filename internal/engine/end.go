package engine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
)

// end lets go of a workload that has no copy left to answer for: of its binding, and of a hub object that waits for that.
func (e *engine) end(ctx context.Context, s snapshot, d *decide.Decision) (res result, err error) {
	if d.Phase == decide.Deleted && d.Spec.PreserveResourcesOnDeletion && !e.dependenciesArePreserved(s) {
		res.requeue(urgentInterval)
		return res, nil
	}
	if d.Phase == decide.Deleted {
		if err := e.endForegroundDeletion(ctx, s); err != nil {
			return res, err
		}
	}
	if err := e.dropBinding(ctx, s); err != nil {
		return res, err
	}
	e.forgetCopies(s)
	if d.Phase == decide.Deleted {
		err = e.removeFinalizer(ctx, s, s.dialect.Finalizer())
	}
	return result{finished: true}, err
}

// dependenciesArePreserved reports whether the promise to keep a workload's copies has reached its dependencies' bindings.
func (e *engine) dependenciesArePreserved(s snapshot) bool {
	return !slices.ContainsFunc(e.dependencies.followersOf(s.bindingID()), func(key workload.Key) bool {
		b := e.bindings.of(key)
		return b != nil && !b.Spec.PreserveResourcesOnDeletion && slices.Contains(binding.RequiredBy(b), s.bindingID())
	})
}

// dropBinding lets the binding go, and ignores it for as long as the hub's watch still shows it.
func (e *engine) dropBinding(ctx context.Context, s snapshot) error {
	if err := e.bindings.drop(ctx, s.stored); err != nil {
		return fmt.Errorf("delete its binding: %w", err)
	}
	if s.stored.UID != "" {
		s.memo.dropped = s.stored.UID
	}
	s.memo.carried = nil
	return nil
}

// forgetCopies ends all that the members and the dependencies remember of the binding.
func (e *engine) forgetCopies(s snapshot) {
	for _, cluster := range s.stored.Spec.Named() {
		if m := s.members.Member(cluster); m != nil {
			m.Link.Forget(slotOf(s, &s.stored.Spec))
		}
	}
	e.dependencies.arrived(s.key, nil, e.wakerFor(s.key))
	e.dependencies.declare(s.bindingID(), nil, e.wakerFor(s.key))
}

// recreateBinding lets go of a binding that someone deleted alone. Its content is stored again, so no copy is touched or forgotten.
func (e *engine) recreateBinding(ctx context.Context, s snapshot) (res result, err error) {
	if err := e.dropBinding(ctx, s); err != nil {
		return res, err
	}
	carried := *s.stored
	carried.ObjectMeta = metav1.ObjectMeta{Namespace: carried.Namespace, Name: carried.Name, Annotations: carried.Annotations}
	s.memo.carried = &carried
	res.requeue(0)
	return res, nil
}

const reasonTypeNotServed = "TypeNotServed"

// reportTypeNotServed is the pass of a workload whose type the hub has stopped serving. Its copies stay, even once the binding is deleted.
func (e *engine) reportTypeNotServed(ctx context.Context, s snapshot) (result, error) {
	if s.stored.DeletionTimestamp != nil {
		e.forgetCopies(s)
		return result{finished: true}, e.dropBinding(ctx, s)
	}
	verdict := muster.Unknown.Because(reasonTypeNotServed,
		"the hub no longer serves %s, so the copies are left as they are; delete this binding to forget them", s.key.GroupKind)
	next := *s.stored
	next.Status = binding.Status(status.Report(nil, &verdict), &verdict, nil, s.stored, s.now)
	binding.RecordChanges(&next, s.stored, s.now)
	if binding.Same(s.stored, &next) {
		return result{}, nil
	}
	written, err := e.writeBinding(ctx, s, &next)
	s.memo.show(written, &e.load)
	return result{}, err
}
