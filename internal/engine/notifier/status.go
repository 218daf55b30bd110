package notifier

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/engine/metrics"
)

// The reasons of the condition Ready that do not come from a try.
const (
	reasonConfigured    = "Configured"
	reasonSecretMissing = "SecretMissing"
	reasonSecretInvalid = "SecretInvalid"
)

// updateReceiver returns the receiver with the condition that it has now, stored or not.
func (n *notifier) updateReceiver(ctx context.Context, c *channel, stored *muster.NotificationReceiver) *muster.NotificationReceiver {
	next, from := *stored, c.senders[stored.UID]
	next.Status = from.report(&stored.ObjectMeta, stored.Status, c.condition(stored), c.broken)
	if !wire.Equal(stored.Status, next.Status) {
		_, err := n.receivers.Wrote(n.writeStatus(ctx, muster.NotificationReceivers, &next.ObjectMeta, &next))
		from.wrote(stored.Name, err)
	}
	return &next
}

// condition is the receiver's. Until this leader has tried it, the last one's word stands.
func (c *channel) condition(receiver *muster.NotificationReceiver) metav1.Condition {
	stored := meta.FindStatusCondition(receiver.Status.Conditions, muster.ConditionReady)
	switch f := cmp.Or(c.broken, c.last); {
	case f != nil:
		return f.condition()
	case c.tried:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "Delivered", Message: "the receiver took the last message"}
	case stored != nil && stored.ObservedGeneration == receiver.Generation &&
		stored.Reason != reasonSecretMissing && stored.Reason != reasonSecretInvalid:
		return *stored
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: reasonConfigured, Message: "no message has been tried; `muster notify test` sends one"}
}

func (f *failure) condition() metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: f.reason, Message: f.message}
}

// updatePolicy returns the policy as the hub then has it.
func (n *notifier) updatePolicy(
	ctx context.Context, c *channel, stored *notify.Policy, receiver *muster.NotificationReceiver, to notify.Audience,
) *notify.Policy {
	next, from := *stored.NotificationPolicy, c.senders[stored.UID]
	if next.Status = notify.Step(stored, n.Facts(stored.Reach()), to, from.delivered); len(next.Status.Queue) == 0 {
		from.refused = nil
	}
	unusable := cmp.Or(misconfigured(stored, receiver), c.broken)
	var ready metav1.Condition
	if f := cmp.Or(unusable, from.refused); f != nil {
		ready = f.condition()
	} else {
		ready = *meta.FindStatusCondition(receiver.Status.Conditions, muster.ConditionReady)
	}
	next.Status.DeliveryStatus = from.report(&stored.ObjectMeta, stored.Status.DeliveryStatus, ready, unusable)
	if wire.Equal(stored.Status, next.Status) {
		from.delivered = nil
		return stored
	}
	written, err := n.policies.Wrote(n.writeStatus(ctx, muster.NotificationPolicies, &next.ObjectMeta, &next))
	if from.wrote(stored.ID(), err); err != nil {
		return stored
	}
	from.delivered = nil
	return written
}

func misconfigured(p *notify.Policy, receiver *muster.NotificationReceiver) *failure {
	switch {
	case len(p.Invalid) > 0:
		return failed("Invalid", "%s", text.Excerpt(p.Invalid.ToAggregate().Error()))
	case receiver == nil:
		return failed("ReceiverNotFound", "there is no NotificationReceiver %q; a fleet's admin defines them", p.Spec.Receiver)
	case !p.MayUse(receiver):
		return failed("ReceiverNotAllowed", "the NotificationReceiver %q does not list the namespace %s", receiver.Name, p.Namespace)
	}
	return nil
}

// report returns an object's status with a condition, and with the answer to a test. unusable answers one at once.
func (s *sender) report(object *metav1.ObjectMeta, status muster.DeliveryStatus, ready metav1.Condition, unusable *failure) muster.DeliveryStatus {
	if request := s.testDue(object, status); request != "" && unusable != nil {
		s.test = testResult(request, unusable)
	}
	ready.Type, ready.ObservedGeneration, ready.LastTransitionTime = muster.ConditionReady, object.Generation, metav1.Time{}
	status.Conditions, status.Test = slices.Clone(status.Conditions), cmp.Or(s.test, status.Test)
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

// testDue returns the request for a test that has no answer yet, or "".
func (s *sender) testDue(object *metav1.ObjectMeta, status muster.DeliveryStatus) string {
	const longest = 64
	request := text.Cut(object.Annotations[muster.TestAnnotation], longest)
	if answer := cmp.Or(s.test, status.Test); answer != nil && answer.Request == request {
		return ""
	}
	return request
}

func testResult(request string, f *failure) *muster.TestResult {
	if f != nil {
		return &muster.TestResult{Request: request, Message: f.message}
	}
	return &muster.TestResult{Request: request, Delivered: true}
}

// writeStatus names the resource version, so that no leader queues a message that another has queued.
func (n *notifier) writeStatus(
	ctx context.Context, resource schema.GroupVersionResource, head *metav1.ObjectMeta, object any,
) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	return n.JSON.Resource(resource, head.Namespace).Update(ctx, head.Name, object, "status")
}

// wrote logs the first of a run of failed writes. The next look tries again.
func (s *sender) wrote(name string, err error) {
	stuck := err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !errors.Is(err, context.Canceled)
	if stuck {
		metrics.Errors.WithLabelValues("hub").Inc()
	}
	if stuck && !s.stuck {
		slog.Warn("cannot record notifications; trying again", "object", name, "error", err)
	}
	s.stuck = stuck
}
