package member

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/metrics"
)

const (
	// writers bounds the requests that change one member at a time.
	writers      = 8
	writeTimeout = 30 * time.Second
	firstRetry   = 200 * time.Millisecond
	slowestRetry = 8 * time.Second
	// slowestRecheck is how often the gate looks whether a retained copy is still in use.
	slowestRecheck = time.Minute
)

// writes is a member's queue of orders. A slot has at most one, and is never worked on twice at once.
type writes struct {
	queue   priorityqueue.PriorityQueue[Slot]
	history *history

	mu     sync.Mutex
	orders map[Slot]*pending
}

type pending struct {
	order    *Order
	queuedAt time.Time
	tries    int
	last     *result
}

// result is how one try went, unless it simply succeeded.
type result struct {
	delivery workload.Delivery
	detail   string
	// done ends a removal.
	done bool
	// retained is zero unless the gate has spared the copy.
	retained work.RetainedCopy
}

// retryAfter returns how long to wait after so many tries, and false when another would find the same.
func (r *result) retryAfter(tries int) (time.Duration, bool) {
	if r.retained.Reason == work.InUse {
		return backoff(tries, slowestRecheck), true
	}
	return backoff(tries, slowestRetry), !r.done && r.retained.Reason == ""
}

func backoff(tries int, longest time.Duration) time.Duration {
	return min(firstRetry<<min(tries, 10), longest)
}

// same reports whether two orders ask for the same write.
func same(a, b *Order) bool {
	return a.Goal == b.Goal && a.Source.UID == b.Source.UID && a.Adopt == b.Adopt && reflect.DeepEqual(a.Removal, b.Removal) &&
		(a.Goal != Deliver || a.Manifest.Revision == b.Manifest.Revision && a.Manifest.KeepReplicas == b.Manifest.KeepReplicas)
}

// submit queues an order unless the same one is under way, and returns the result of that one's last try.
func (w *writes) submit(order *Order, present *Copy) *result {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.orders[order.Slot]
	if p != nil && same(p.order, order) {
		// A copy that was being deleted is looked for as soon as the watch has lost it.
		vanished := p.last != nil && p.last.delivery == workload.Removing && !p.last.done && present == nil
		if p.tries == 0 && order.Priority > p.order.Priority || vanished {
			w.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(order.Priority))}, order.Slot)
		}
		p.order = order
		return p.last
	}
	w.orders[order.Slot] = &pending{order: order, queuedAt: time.Now()}
	w.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(order.Priority)), After: max(w.history.repairDelay(order), 0)}, order.Slot)
	return nil
}

func (w *writes) cancel(slot Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.orders, slot)
}

// Backlog is the number of writes that wait their turn.
func (m *Member) Backlog() int {
	if s := m.session.Load(); s != nil {
		return s.writes.queue.Len()
	}
	return 0
}

func (s *session) startWriting() {
	w := &s.writes
	w.queue, w.history, w.orders = priorityqueue.New[Slot](""), &s.member.history, map[Slot]*pending{}
	context.AfterFunc(s.ctx, w.queue.ShutDown)
	go func() {
		// An order is taken only once a writer is free, so that an urgent one can still overtake it.
		busy := make(chan struct{}, writers)
		for {
			busy <- struct{}{}
			slot, _, closed := w.queue.GetWithPriority()
			if closed {
				return
			}
			go func() {
				defer func() { w.queue.Done(slot); <-busy }()
				s.work(slot)
			}()
		}
	}()
}

// work gives a slot's order one try, and tells the engine if that is news.
func (s *session) work(slot Slot) {
	w := &s.writes
	w.mu.Lock()
	p := w.orders[slot]
	if p == nil || p.last != nil && p.last.done {
		w.mu.Unlock()
		return
	}
	before := *p
	w.mu.Unlock()

	outcome, tries, last := s.try(before), before.tries, before.last
	if s.ctx.Err() != nil {
		return
	}

	w.mu.Lock()
	switch {
	case w.orders[slot] != p:
	case outcome == nil:
		delete(w.orders, slot)
		metrics.DeliverySeconds.Observe(time.Since(p.queuedAt).Seconds())
	default:
		p.last, p.tries = outcome, tries+1
		if wait, again := outcome.retryAfter(tries); again {
			w.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(Routine)), After: wait}, slot)
		}
	}
	w.mu.Unlock()
	if outcome == nil || last == nil || *outcome != *last {
		s.member.options.Host.CopyChanged(slot.Binding)
	}
}

// carryOut makes the requests of one try.
func (s *session) carryOut(p pending) (*result, error) {
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	order, status := p.order, s.member.Status()
	served, present := status.typeFor(order)
	switch {
	case order.Goal == Deliver && (!present || s.member.options.Host.Suspended()):
		return &result{delivery: workload.Applying}, nil
	case status.Lacks(order.GroupKind()):
		return s.removeUnserved(ctx, order)
	case !present:
		return &result{delivery: workload.Removing}, nil
	}
	attempt := attempt{s, s.watch(served), s.client.Resource(served.Resource(), order.Namespace), order, p.queuedAt}
	if order.Goal == Deliver {
		return attempt.deliver(ctx, order.Contested || p.last != nil && p.last.delivery != workload.ApplyFailed)
	}
	outcome, err := attempt.remove(ctx)
	// One edit often removes a copy together with its user, whose binding may not say so yet.
	const triesToBeSure = 3
	if err == nil && outcome.retained.UsedBy != "" && p.tries < triesToBeSure {
		return &result{delivery: workload.Removing, detail: outcome.retained.Message}, nil
	}
	return outcome, err
}

// try carries an order out once, and turns a failure into what the binding is to say.
func (s *session) try(p pending) *result {
	order, tries, last := p.order, p.tries, p.last
	waiting, failed := workload.Applying, workload.ApplyFailed
	if order.Goal != Deliver {
		waiting, failed = workload.Removing, workload.RemovalFailed
	}
	outcome, err := s.carryOut(p)
	switch {
	case err == nil:
		return outcome
	case apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		s.rediscover()
	}
	metrics.Errors.WithLabelValues("member").Inc()
	if !isRefusal(err, tries) {
		if last != nil && last.delivery == failed {
			return last
		}
		return &result{delivery: waiting}
	}
	message := err.Error()
	if order.Manifest != nil {
		message = delivery.Redact(message, order.Manifest.Object())
	}
	// A refusal's figures and names can differ from try to try, and each new wording would be a write to the hub.
	if last != nil && last.delivery == failed && tries > 3 && tries%16 != 0 {
		return last
	}
	return &result{delivery: failed, detail: text.Excerpt(message)}
}

// isRefusal tells an answer that the user must hear of from a hitch that the next try may not meet.
func isRefusal(err error, tries int) bool {
	const patience = 3
	var status apierrors.APIStatus
	var request interface{ Timeout() bool }
	if !errors.As(err, &status) {
		// A network that fails is the probe's to report, but a list that the gate needs may time out alone.
		return (!errors.As(err, &request) || errors.As(err, new(unverifiedError))) && tries >= patience
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return true
	case http.StatusTooManyRequests, http.StatusUnauthorized:
		return false
	}
	return tries >= patience
}
