package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
)

const passTimeout = time.Minute

// pass is one look at one workload.
type pass struct {
	*engine
	key      workload.Key
	memo     *memo
	dialect  dialect.Dialect
	members  *fleet.Snapshot
	priority member.Priority
	now      time.Time

	// stored is the binding on the hub. One that is yet to be created has no resource version.
	stored *work.ResourceBinding
	// object is nil when the hub's watch does not show one, and workload is then zero.
	object   *hubcache.Object
	workload workload.Workload

	interest interest
	again    time.Duration
	// statusPending is true when more than progress has been put off.
	statusPending bool
	// over is true when there is nothing left to remember.
	over bool
}

// reconcile looks at a workload, and returns when to look again if nothing else happens.
func (e *engine) reconcile(ctx context.Context, key workload.Key, priority member.Priority) (again time.Duration, err error) {
	p := &pass{engine: e, key: key, now: time.Now(), dialect: e.dialectOf(key.GroupKind), stored: e.bindings.of(key)}
	if p.dialect == nil {
		e.backlog.settle(key, p.now)
		return 0, nil
	}
	p.memo = e.remember(key, p.stored, p.now)
	p.members, p.priority = e.fleet.Snapshot(), max(priority, member.Priority(p.memo.owed.Load()))
	p.interest = interest{source: key.GroupKind, wholeFleet: true}
	defer func() {
		if p.memo.interest.Store(new(p.interest)); p.over && err == nil && e.bindings.of(key) == nil {
			e.forget(key, p.memo)
		}
	}()

	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	if err = p.run(ctx); err == nil && !p.statusPending {
		e.backlog.settle(key, p.now)
	}
	return p.again, err
}

func (p *pass) run(ctx context.Context) error {
	if b := p.stored; b != nil && (b.UID == p.memo.dropped || b.DeletionTimestamp != nil && !slices.Contains(b.Finalizers, muster.BindingFinalizer)) {
		return nil // it has been let go, and its deletion will wake the workload
	}
	if p.stored == nil {
		p.stored = p.memo.carried
	}
	if err := p.resolve(); err != nil {
		return err
	}
	deleted := p.object == nil || p.object.DeletionTimestamp != nil && p.dialect.Finalizer() != ""
	switch {
	case deleted && p.stored == nil:
		return p.finish(ctx)
	case deleted:
		return p.retire(ctx)
	}
	return p.deliver(ctx)
}

// resolve finds the hub object, in the version that its workload calls for, and what the user asks for with it.
func (p *pass) resolve() error {
	var known bool
	p.object, p.workload, known = dialect.Look(p.hub, p.dialect, p.key, p.stored)
	if !known {
		return errBehind
	}
	return nil
}

// lookAgain asks for another pass after at most d.
func (p *pass) lookAgain(d time.Duration) {
	if d = max(d, time.Millisecond); p.again == 0 || d < p.again {
		p.again = d
	}
}

// deliver is the pass of a workload whose hub object exists.
func (p *pass) deliver(ctx context.Context) error {
	w := &p.workload
	users := p.usersOf()
	unwanted := w.Freeze.Unwanted() && (len(users.bindings) == 0 || w.Freeze.Bars())
	if unwanted && p.stored == nil {
		p.dependencies.arrived(p.key, nil, p.wakeAll)
		p.over = true
		return nil
	}
	if p.stored != nil && p.stored.DeletionTimestamp != nil {
		if replaced, err := p.replaceBinding(ctx, unwanted); replaced || err != nil {
			return err
		}
	}
	if err := p.hold(ctx); err != nil {
		return err
	}
	if p.stored == nil {
		p.stored = p.bindings.blank(p.key)
	}

	previous, reference := p.carryOver()
	input := desired.Input{
		Key: p.key, Workload: w, Kind: p.hub.Kind(w.Type), Fleet: p.members.Clusters, Previous: previous.Spec,
		Presence: func(cluster string) muster.Presence { return p.members.Member(cluster).Link.Presence(w.Type) },
		Copies:   p.memo.copies, RequiredIn: users.clusters, Now: p.now,
	}
	planned := desired.For(input)
	d := &dispatch{pass: p, plan: planned, previous: previous, spec: p.specFor(reference, &planned, users), adopt: w.Adopt || users.adopt}
	p.noteInterest(d)
	// A dependency of a workload whose copies were preserved stays with them.
	d.release = d.spec.PreserveResourcesOnDeletion && w.Freeze.Unwanted() && !w.Freeze.Bars() && len(planned.Holders) == 0
	if unwanted && len(planned.Copies) == 0 && len(planned.Abandoned) == 0 {
		return d.dissolve(ctx)
	}
	return d.rollOut(ctx, input)
}

// carryOver returns the binding as far as it still holds for the hub object, which may be a new one of the same name.
func (p *pass) carryOver() (*work.ResourceBinding, work.ObjectReference) {
	reference, before := p.object.Reference(), p.stored.Spec.Resource
	reference.Recreated = before.Recreated
	if source := delivery.SourceOf(reference); source.UID != p.memo.source.UID || source.NewerThan(p.memo.source) {
		p.memo.source = source
	}
	if before.UID == "" || before.UID == reference.UID {
		return p.stored, reference
	}
	reference.Recreated = !p.stored.Spec.PreserveResourcesOnDeletion
	previous := *p.stored
	previous.Status.AggregatedStatus, p.memo.copies = nil, nil
	if p.workload.Freeze.Unwanted() {
		// The copies are those of an object that the user deleted, and nothing asks for new ones.
		previous.Spec.Placed, previous.Spec.Leaving = work.Placed{}, p.stored.Spec.Named()
	}
	return &previous, reference
}

func (p *pass) specFor(reference work.ObjectReference, planned *desired.State, users users) work.Spec {
	w := &p.workload
	spec := work.Spec{
		Resource: reference, Policy: w.Policy, Replicas: planned.Replicas, Placed: planned.Placed,
		RequiredBy: users.bindings, RequiredIn: planned.RequiredIn, Leaving: planned.Leaving,
		PreserveResourcesOnDeletion: w.Preserve || users.preserve,
	}
	if w.Type.GroupKind() != p.key.GroupKind {
		spec.Copies = &metav1.TypeMeta{APIVersion: w.Type.GroupVersion().String(), Kind: w.Type.Kind}
	}
	// Without a policy to say otherwise, a promise to keep the copies stands.
	if w.Freeze != nil && w.Policy == nil || len(p.stored.Spec.RequiredBy) > 0 {
		spec.PreserveResourcesOnDeletion = spec.PreserveResourcesOnDeletion || p.stored.Spec.PreserveResourcesOnDeletion
	}
	return spec
}

func (p *pass) noteInterest(d *dispatch) {
	w := &p.workload
	p.interest = interest{
		source: p.key.GroupKind, copies: w.Type.GroupKind(), clusters: d.spec.Named(), considers: w.Selects,
		wholeFleet: d.plan.Refusal != nil || w.Failover != nil || w.Preference != nil,
		needsRoom:  placement.NeedsCapacity(&w.Placement) && (p.memo.state != muster.Healthy || d.plan.Refusal != nil || !d.plan.RecheckAt.IsZero()),
	}
	if rules := w.Placement; w.Selects == nil && w.Freeze == nil {
		p.interest.considers = func(c *workload.Cluster) bool { return placement.Considers(&rules, c) }
	}
	if !d.plan.RecheckAt.IsZero() {
		p.lookAgain(d.plan.RecheckAt.Sub(p.now))
	}
}

// replaceBinding lets go of a binding that someone deleted alone. Its content is stored again, so no copy is touched or forgotten.
func (p *pass) replaceBinding(ctx context.Context, unwanted bool) (replaced bool, err error) {
	if p.key.Namespace != "" {
		namespace, err := p.hub.Typed.CoreV1().Namespaces().Get(ctx, p.key.Namespace, metav1.GetOptions{})
		if err != nil {
			return false, fmt.Errorf("read its namespace: %w", err)
		}
		if namespace.DeletionTimestamp != nil {
			return false, nil // the object is about to follow, and the copies with it
		}
	}
	if err := p.dropBinding(ctx); err != nil {
		return false, err
	}
	if p.over = unwanted; unwanted {
		p.forgetCopies()
		return true, nil
	}
	carried := *p.stored
	carried.ObjectMeta = metav1.ObjectMeta{Namespace: carried.Namespace, Name: carried.Name}
	p.memo.carried = &carried
	p.lookAgain(0)
	return true, nil
}

// dropBinding lets the binding go, and ignores it for as long as the hub's watch still shows it.
func (p *pass) dropBinding(ctx context.Context) error {
	if err := p.bindings.drop(ctx, p.stored); err != nil {
		return fmt.Errorf("delete its binding: %w", err)
	}
	p.memo.dropped, p.memo.carried = p.stored.UID, nil
	return nil
}

func (p *pass) bindingID() string { return binding.ID(p.stored.Namespace, p.stored.Name) }
