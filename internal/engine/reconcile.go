package engine

import (
	"context"
	"slices"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

const passTimeout = time.Minute

// result is how a pass, or one of its steps, ended.
type result struct {
	// requeueAfter is when to look again if nothing else happens. It is zero for never.
	requeueAfter time.Duration
	// statusPending is true when a change of state has not been written yet.
	statusPending bool
	// recordedOnly is true when the pass stored its decision, and has left acting on it to the next.
	recordedOnly bool
	// bindingCurrent is true when the binding says what the pass found, whatever else has failed.
	bindingCurrent bool
	// finished is true when there is nothing left to remember.
	finished bool
}

// requeue asks for another pass after at most d.
func (r *result) requeue(d time.Duration) {
	if d = max(d, time.Millisecond); r.requeueAfter == 0 || d < r.requeueAfter {
		r.requeueAfter = d
	}
}

// add takes in the result of a step.
func (r *result) add(step result) {
	if step.requeueAfter > 0 {
		r.requeue(step.requeueAfter)
	}
	r.statusPending = r.statusPending || step.statusPending
	r.bindingCurrent = r.bindingCurrent || step.bindingCurrent
	r.finished = r.finished || step.finished
}

// reconcile looks at a workload, and again at once if that only recorded a decision.
func (e *engine) reconcile(ctx context.Context, key workload.Key, priority member.Priority) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	res, err := e.pass(ctx, key, priority)
	if err == nil && res.recordedOnly {
		res, err = e.pass(ctx, key, priority)
	}
	if res.recordedOnly {
		res.requeue(0)
	}
	return res, err
}

// pass is one look at one workload, with the books kept around it.
func (e *engine) pass(ctx context.Context, key workload.Key, priority member.Priority) (result, error) {
	s := snapshot{key: key, now: time.Now(), dialect: e.dialectOf(key.GroupKind), stored: e.bindings.of(key)}
	if s.dialect == nil {
		return result{}, nil
	}
	e.rollouts.linked.restored.Do(e.restoreLinks)
	s.memo = e.remember(key, s.stored, s.now)
	if priority == member.BadNews || priority == member.Alarm {
		s.statusFirst = priority == member.Alarm && e.queue.Len() > workers
		priority = member.Routine // its writes to other members are no more urgent than before
	}
	s.members, s.priority = e.fleet.Snapshot(), max(priority, member.Priority(s.memo.owed.Load()))

	res, err := e.run(ctx, s)
	s.memo.interest.CompareAndSwap(nil, &interest{source: key.GroupKind, wholeFleet: true})
	if res.bindingCurrent {
		s.memo.checked.Store(true)
	}
	if err == nil && res.finished && e.bindings.of(key) == nil {
		e.forget(key, s.memo)
	}
	return res, err
}

// run takes the four steps: it gathers the facts, decides, acts, and reports.
func (e *engine) run(ctx context.Context, s snapshot) (res result, err error) {
	if b := s.stored; b != nil && (b.UID == s.memo.dropped || b.DeletionTimestamp != nil && !slices.Contains(b.Finalizers, muster.BindingFinalizer)) {
		return res, nil // it has been let go, and its deletion will wake the workload
	}
	if s, err = e.gather(ctx, s); err != nil {
		return res, err
	}
	if s.typeNotServed {
		e.declareLinks(s.key, &decide.Decision{})
		return e.reportTypeNotServed(ctx, s)
	}

	waits := e.waitsOf(s)
	decision, err := e.decide(ctx, s, waits)
	if err != nil {
		return res, err
	}
	defer s.memo.interest.Store(interestOf(s, &decision))
	e.declareLinks(s.key, &decision)
	if s.bindingDeleted && decision.Phase == decide.Wanted {
		return e.recreateBinding(ctx, s)
	}
	if s.object, err = e.addFinalizer(ctx, s, &decision); err != nil {
		return res, err
	}
	res = e.declareNeeds(s, &decision, waits)
	if at := decision.Desired.RecheckAt; !at.IsZero() {
		res.requeue(at.Sub(s.now))
	}

	var requested bool
	s.stored, requested = withoutRequests(s.stored, &decision)
	res.recordedOnly = decision.RecordFirst(s.stored) || requested
	seen := e.act(s, &decision, res.recordedOnly)

	ends := decision.Ends(&seen.spec)
	res.recordedOnly = res.recordedOnly && !ends
	reported, err := e.withRevisionHistory(ctx, s, ends, func() (result, error) {
		if ends {
			return e.end(ctx, s, &decision)
		}
		return e.report(ctx, s, &decision, seen, res.recordedOnly)
	})
	e.shareFindings(s.key, &decision)
	res.add(reported)
	return res, err
}
