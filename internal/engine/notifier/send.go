package notifier

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/core/workload"
)

// A batch is recorded in one write. It is short, since a crash has all of it sent again.
const (
	batchSize     = 50
	batchDuration = time.Second
	testsPerBatch = 3
)

// parcel is one request to a receiver.
type parcel struct {
	id   string
	body []byte
	// from is the policy or the receiver that it is from, and empty for a refresh.
	from types.UID
	// test is the request that it answers, if any.
	test string
}

type result struct {
	parcel
	failure *failure
}

type outcome struct {
	channel *channel
	results []result
}

func (n *notifier) startSending(ctx context.Context, c *channel, receiver *muster.NotificationReceiver, policies []*notify.Policy) {
	now := time.Now()
	batch := n.tests(c, receiver, policies, now)
	if now.After(c.retry.until) {
		queued := n.queued(c, policies, now)
		if len(queued) == 0 && receiver.Spec.Type == muster.Alertmanager && now.Sub(c.refreshedAt) > notify.RefreshEvery {
			queued = n.refresh(c, policies, now)
		}
		batch = append(batch, queued...)
	}
	if len(batch) == 0 {
		return
	}
	if n.readEndpoint(ctx, c, receiver); c.endpoint == nil {
		return
	}
	c.busy = true
	to := c.endpoint
	n.sending.Go(func() {
		results := send(ctx, to, batch)
		if ctx.Err() != nil {
			return // being cut short says nothing of the receiver
		}
		select {
		case n.outcomes <- outcome{c, results}:
		case <-ctx.Done():
		}
	})
}

// tests go first, and wait for no back-off.
func (n *notifier) tests(c *channel, receiver *muster.NotificationReceiver, policies []*notify.Policy, now time.Time) (batch []parcel) {
	add := func(object *metav1.ObjectMeta, status muster.DeliveryStatus, policy, what string) {
		request := c.senders[object.UID].testDue(object, status)
		if request == "" || len(batch) == testsPerBatch {
			return
		}
		at := metav1.NewTime(now).Rfc3339Copy()
		message := muster.Notification{
			ID: workload.Hash([]byte(string(object.UID) + request)), Time: at,
			Alert: muster.Alert{Event: muster.EventTest, Message: what + " works", Since: at},
		}
		body := notify.Body(receiver.Spec.Type, notify.Origin{Hub: n.Identity, Policy: policy}, message)
		batch = append(batch, parcel{id: message.ID, body: body, from: object.UID, test: request})
	}
	add(&receiver.ObjectMeta, receiver.Status, "", "the receiver "+receiver.Name)
	for _, p := range policies {
		add(&p.ObjectMeta, p.Status.DeliveryStatus, p.ID(), "the policy "+p.ID())
	}
	return batch
}

// queued returns the oldest messages that the policies' stored statuses hold.
func (n *notifier) queued(c *channel, policies []*notify.Policy, now time.Time) (batch []parcel) {
	type waiting struct {
		policy  *notify.Policy
		message *muster.Notification
		order   time.Time
	}
	var all []waiting
	for _, p := range policies {
		from := c.senders[p.UID]
		if p.Status.Receiver != c.name || now.Before(from.retry.until) {
			continue
		}
		var order time.Time
		for i := range p.Status.Queue {
			message := &p.Status.Queue[i]
			if message.Time.After(order) { // a policy's own order holds even if leaders' clocks differ
				order = message.Time.Time
			}
			if !slices.Contains(from.delivered, message.ID) {
				all = append(all, waiting{p, message, order})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b waiting) int { return a.order.Compare(b.order) })
	for _, w := range all[:min(len(all), batchSize)] {
		body := notify.Body(c.endpoint.kind, notify.Origin{Hub: n.Identity, Policy: w.policy.ID()}, *w.message)
		batch = append(batch, parcel{id: w.message.ID, body: body, from: w.policy.UID})
	}
	return batch
}

func (n *notifier) refresh(c *channel, policies []*notify.Policy, now time.Time) []parcel {
	if body := notify.Refresh(n.Identity, policies, now); body != nil {
		return []parcel{{body: body}}
	}
	c.refreshedAt = now
	return nil
}

// send posts in order, until the receiver fails or the batch has taken long enough.
func send(ctx context.Context, to *endpoint, batch []parcel) (results []result) {
	started, refused := time.Now(), map[types.UID]bool{}
	for _, p := range batch {
		if refused[p.from] {
			continue
		}
		f := to.post(ctx, p.id, p.body)
		results = append(results, result{p, f})
		if f != nil && !f.ofMessage || f == nil && p.test == "" && time.Since(started) > batchDuration {
			break
		}
		refused[p.from] = f != nil
	}
	return results
}
