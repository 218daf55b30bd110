package notifier

import (
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/engine/metrics"
	"muster.dev/muster/internal/kube"
)

const (
	firstRetry, longestRetry = time.Second, 30 * time.Second
	// A Secret is read before each send, and this often besides: sooner while it is unusable.
	rereadEvery, rereadBrokenEvery = 30 * time.Second, 2 * time.Second
)

// channel is what this leader knows of one receiver. Nothing is lost with it.
type channel struct {
	name string

	// Exactly one of endpoint and broken is set while the receiver exists. They are from its version readFrom.
	endpoint *endpoint
	broken   *failure
	readFrom receiverVersion
	readAt   time.Time

	// busy is true while messages are on their way.
	busy bool
	// tried is true once one has been sent, and last is how that failed, if it did.
	tried       bool
	last        *failure
	retry       backoff
	refreshedAt time.Time
	// senders are the receiver's policies, and itself for its own test.
	senders map[types.UID]*sender
}

type receiverVersion struct {
	uid        types.UID
	generation int64
}

// sender is what an object's status has yet to record, and how its own messages fare.
type sender struct {
	delivered []string
	test      *muster.TestResult
	// refused holds back this policy alone, so that a message which the receiver will not take blocks no other's.
	refused *failure
	retry   backoff
	// stuck is true while its status cannot be written.
	stuck bool
}

type backoff struct {
	wait  time.Duration
	until time.Time
}

func (b *backoff) extend(f *failure, now time.Time) {
	b.wait = min(max(2*b.wait, firstRetry), longestRetry)
	b.until = now.Add(max(b.wait, f.retryAfter))
}

// keepOnly leaves a sender for each of the objects, and no other.
func (c *channel) keepOnly(receiver *muster.NotificationReceiver, policies []*notify.Policy) {
	before := c.senders
	c.senders = make(map[types.UID]*sender, len(policies)+1)
	keep := func(uid types.UID) {
		if c.senders[uid] = before[uid]; c.senders[uid] == nil {
			c.senders[uid] = &sender{}
		}
	}
	for _, p := range policies {
		keep(p.UID)
	}
	if receiver != nil {
		keep(receiver.UID)
	} else {
		c.endpoint, c.broken, c.readFrom = nil, nil, receiverVersion{}
	}
}

func (c *channel) needsReading(receiver *muster.NotificationReceiver, now time.Time) bool {
	age := now.Sub(c.readAt)
	return receiver != nil &&
		(c.readFrom != receiverVersion{receiver.UID, receiver.Generation} || age > rereadEvery || c.broken != nil && age > rereadBrokenEvery)
}

func (n *notifier) readEndpoint(ctx context.Context, c *channel, receiver *muster.NotificationReceiver) {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	if from := (receiverVersion{receiver.UID, receiver.Generation}); from != c.readFrom {
		c.readFrom, c.tried, c.last, c.retry = from, false, nil, backoff{}
	}
	name := receiver.Spec.SecretRef.Name
	secret, err := n.Typed.CoreV1().Secrets(muster.SystemNamespace).Get(ctx, name, metav1.GetOptions{})
	c.readAt, c.endpoint = time.Now(), nil
	switch {
	case kube.IsAbsent(err, name):
		c.broken = failed(reasonSecretMissing, "the Secret %s/%s does not exist", muster.SystemNamespace, name)
	case err != nil:
		c.broken = failed(reasonSecretMissing, "the Secret %s/%s cannot be read", muster.SystemNamespace, name)
	default:
		c.endpoint, c.broken = newEndpoint(receiver.Spec, secret.Data)
	}
}

// takeIn learns how a batch fared.
func (c *channel) takeIn(results []result, now time.Time) {
	c.busy = false
	for _, r := range results {
		c.count(r.failure)
		from := c.senders[r.from]
		if from == nil {
			from = &sender{} // a refresh, or an object that has gone meanwhile
		}
		switch {
		case r.test != "":
			if from.test = testResult(r.test, r.failure); r.failure == nil {
				c.retry = backoff{}
			}
		case r.failure == nil:
			from.delivered, from.refused, from.retry, c.retry = append(from.delivered, r.id), nil, backoff{}, backoff{}
			if r.from == "" {
				c.refreshedAt = now
			}
		case r.failure.ofMessage && r.from != "":
			from.refused = r.failure
			from.retry.extend(r.failure, now)
		default:
			c.retry.extend(r.failure, now)
		}
	}
}

func (c *channel) count(f *failure) {
	if f == nil {
		metrics.Notifications.WithLabelValues("delivered").Inc()
	} else {
		metrics.Notifications.WithLabelValues("failed").Inc()
	}
	if f != nil && (c.last == nil || c.last.message != f.message) {
		slog.Warn("cannot deliver a notification", "receiver", c.name, "cause", f.message)
	}
	c.tried, c.last = true, f
}
