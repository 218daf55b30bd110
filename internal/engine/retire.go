package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/kube"
)

// retire is the pass of a workload whose hub object is being deleted, or seems to be gone.
func (p *pass) retire(ctx context.Context) error {
	if certain, err := p.isDeleted(ctx); err != nil || !certain {
		return err
	}
	stored := p.stored.Spec
	d := &dispatch{pass: p, previous: p.stored, spec: work.Spec{
		Resource: stored.Resource, Copies: stored.Copies, Policy: stored.Policy,
		PreserveResourcesOnDeletion: stored.PreserveResourcesOnDeletion,
	}}
	d.spec.Resource.Deleted = true
	if p.object != nil {
		d.spec.PreserveResourcesOnDeletion = p.workload.Preserve
	}
	d.release = d.spec.PreserveResourcesOnDeletion
	d.plan = desired.State{Verdict: new(muster.Progressing.Because("Deleting", "the hub object is deleted, and its copies are being removed"))}
	for _, cluster := range stored.Named() {
		if p.members.Member(cluster) != nil {
			d.plan.Leaving = append(d.plan.Leaving, cluster)
		}
	}
	p.interest = interest{source: p.key.GroupKind, copies: d.slot().GroupKind(), clusters: d.plan.Leaving}
	return d.dissolve(ctx)
}

// isDeleted looks for positive evidence that the user deleted the object that the binding records.
func (p *pass) isDeleted(ctx context.Context) (bool, error) {
	ref := p.stored.Spec.Resource
	if p.object != nil || ref.Deleted || ref.UID != "" && p.memo.gone == ref.UID {
		return true, nil
	}
	served, ok := p.hub.Type(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if ok {
		_, err := p.hub.JSON.Resource(served.Resource(), p.key.Namespace).Get(ctx, p.key.Name)
		switch {
		case err == nil:
			return false, errBehind
		case kube.IsAbsent(err, p.key.Name):
			p.memo.gone = ref.UID
			return true, nil
		case !apierrors.IsNotFound(err):
			return false, fmt.Errorf("check that it is deleted: %w", err)
		}
	}
	// With the type itself gone there is nobody to ask, and only a deletion that the hub reported counts.
	if p.memo.sawDeleted.Load() == ref.UID {
		return true, nil
	}
	return false, p.strand(ctx)
}

// strand reports a workload whose type the hub has stopped serving. Its copies stay until the user deletes the binding, and after.
func (p *pass) strand(ctx context.Context) error {
	if p.stored.DeletionTimestamp != nil {
		p.forgetCopies()
		p.over = true
		return p.dropBinding(ctx)
	}
	verdict := muster.Unknown.Because("TypeNotServed",
		"the hub no longer serves %s, so the copies are left as they are; delete this binding to forget them", p.key.GroupKind)
	next := *p.stored
	next.Status = binding.Status(status.Report(nil, &verdict), &verdict, nil, p.stored, p.now)
	if binding.Same(p.stored, &next) {
		return nil
	}
	binding.Seal(&next)
	_, err := p.bindings.store(ctx, next)
	p.memo.show(verdict.State)
	return err
}

// dissolve removes the copies, and then the binding. Until then the binding names every cluster that may still hold one.
func (d *dispatch) dissolve(ctx context.Context) error {
	d.observe(nil, false)
	if len(d.spec.Leaving) > 0 {
		const promptRemoval = 500 * time.Millisecond
		d.grace = promptRemoval
		return d.publish(ctx, false)
	}
	if err := d.dropBinding(ctx); err != nil {
		return err
	}
	d.forgetCopies()
	if d.object != nil && d.object.DeletionTimestamp == nil {
		d.over = true
		return nil
	}
	return d.finish(ctx)
}

// forgetCopies ends all that the members and the dependencies remember of the binding.
func (p *pass) forgetCopies() {
	slot := (&dispatch{pass: p, spec: p.stored.Spec}).slot()
	for _, cluster := range p.stored.Spec.Named() {
		if m := p.members.Member(cluster); m != nil {
			m.Link.Forget(slot)
		}
	}
	p.dependencies.declare(p.bindingID(), nil, p.wakeAll)
}

func (d *dispatch) leftBehind(cluster, why string) {
	slog.Warn("left a copy in place", "workload", d.key.String(), "cluster", cluster, "why", why)
	d.event(d.stored, corev1.EventTypeWarning, "CopyLeft", cluster+": "+why)
}
