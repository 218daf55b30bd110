package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

// A policy's status stays below the store's limit of 1.5 MiB, however much breaks.
const (
	// MaxAlerts is how many alerts a policy tracks. Silent members are told even past it.
	MaxAlerts = 300
	// maxQueueBytes is room for about a thousand messages. A full queue holds back further news, and loses none that lasts.
	maxQueueBytes  = 512 << 10
	trackedMessage = 200
	longestReason  = 64
	// MaxAge is how long a message is tried.
	MaxAge = 24 * time.Hour
)

// Audience is who hears a policy.
type Audience struct {
	// Type is the receiver's, if that exists.
	Type muster.ReceiverType
	// Policies are all that share the receiver. Of a silent member it hears from the first, and of the end from the last.
	Policies []*Policy
}

// Step returns a policy's status with the messages that are now due added to its queue, and the delivered ones taken off.
// They may be sent only once that status is stored.
func Step(p *Policy, facts Facts, to Audience, delivered []string) muster.NotificationPolicyStatus {
	s := &step{policy: p, to: to, now: facts.Now, status: p.Status}
	if s.status.Receiver != p.Spec.Receiver {
		s.status = muster.NotificationPolicyStatus{DeliveryStatus: p.Status.DeliveryStatus, Receiver: p.Spec.Receiver}
	}
	queue := s.status.Queue
	s.status.Queue = nil
	for _, n := range queue {
		switch {
		case slices.Contains(delivered, n.ID):
		case facts.Now.Sub(n.Time.Time) > MaxAge:
			s.status.Dropped++
		default:
			s.enqueue(n)
		}
	}
	if len(p.Invalid) == 0 {
		s.follow(newSurvey(p, s.status.Alerts, facts))
	}
	s.status.Firing, s.status.Queued = 0, int32(len(s.status.Queue))
	for _, tracked := range s.status.Alerts {
		if !tracked.Pending {
			s.status.Firing++
		}
	}
	return s.status
}

type step struct {
	policy     *Policy
	to         Audience
	now        time.Time
	status     muster.NotificationPolicyStatus
	queueBytes int
}

func (s *step) stamp() metav1.Time { return metav1.NewTime(s.now).Rfc3339Copy() }

func (s *step) follow(seen *survey) {
	before, overflow := s.status.Alerts, key{event: muster.EventOverflow}
	s.status.Alerts = nil
	var overflowing *muster.TrackedAlert
	for _, tracked := range before {
		if key := keyOf(&tracked.Alert); key == overflow {
			overflowing = &tracked
		} else {
			s.carry(tracked, seen)
			delete(seen.found, key)
		}
	}

	untold := 0
	for _, alert := range slices.SortedFunc(maps.Values(seen.found), byUrgency) {
		switch {
		case isState(alert.Event) && !s.policy.lasted(alert.Since, s.now): // the binding keeps the time, so a flap costs no write
		case len(s.status.Alerts) >= MaxAlerts && alert.Member == "":
			untold++
		default:
			s.begin(alert)
		}
	}
	if untold > 0 {
		seen.found[overflow] = muster.Alert{
			Event: muster.EventOverflow, Message: fmt.Sprintf("%d more, past the limit of %d; `muster status` lists them", untold, MaxAlerts),
		}
	}
	if overflowing != nil {
		s.carry(*overflowing, seen)
	} else if untold > 0 {
		s.begin(seen.found[overflow])
	}
}

func byUrgency(a, b muster.Alert) int {
	first, second := keyOf(&a), keyOf(&b)
	return cmp.Or(
		cmp.Compare(first.event, second.event), cmp.Compare(a.Event, b.Event),
		workload.CompareKeys(first.workload, second.workload), cmp.Compare(a.Member, b.Member))
}

// begin tracks a new alert. What the binding does not date is dated from now.
func (s *step) begin(alert muster.Alert) {
	due := isState(alert.Event) || alert.Event == muster.EventOverflow || s.policy.after == 0
	if alert.Since.IsZero() {
		alert.Since = s.stamp()
	}
	if !due {
		s.track(muster.TrackedAlert{Alert: alert, Pending: true})
	} else if s.tell(alert, "") {
		s.track(muster.TrackedAlert{Alert: alert})
	}
}

// carry moves a tracked alert on.
func (s *step) carry(tracked muster.TrackedAlert, seen *survey) {
	alert, holds := seen.found[keyOf(&tracked.Alert)]
	var end *ending
	if !holds {
		end = seen.endOf(&tracked.Alert)
	}
	if end == nil {
		tracked.ClearSince = nil
	}
	switch {
	case holds && tracked.Pending:
		if alert.Since = tracked.Since; s.policy.lasted(alert.Since, s.now) && s.tell(alert, "") {
			tracked = muster.TrackedAlert{Alert: alert}
		}
	case holds && alert.Event != tracked.Event:
		if s.policy.lasted(alert.Since, s.now) && s.tell(alert, tracked.Event) {
			tracked.Alert = alert
		}
	case end != nil && tracked.Pending:
		return
	case end != nil:
		tracked.ClearSince = cmp.Or(tracked.ClearSince, new(s.stamp()))
		if s.policy.lasted(*tracked.ClearSince, s.now) && s.tellEnd(tracked, end) {
			return
		}
	}
	s.track(tracked)
}

func (s *step) track(tracked muster.TrackedAlert) {
	tracked.Reason, tracked.Message = text.Cut(tracked.Reason, longestReason), text.Cut(tracked.Message, trackedMessage)
	if tracked.Since.IsZero() {
		tracked.Since = s.stamp()
	}
	s.status.Alerts = append(s.status.Alerts, tracked)
}

// tell reports whether the alert is dealt with, which it is not while the queue is full.
func (s *step) tell(alert muster.Alert, replaces muster.Event) bool {
	toldByAnother := s.shared(alert.Member, func(other *Policy) bool { return other.tells(muster.EventUnknown) })
	return !s.policy.tells(alert.Event) || toldByAnother || s.send(alert, replaces)
}

func (s *step) tellEnd(tracked muster.TrackedAlert, end *ending) bool {
	// An Alertmanager shows an alert until it hears of the end.
	tellsEnd := func(p *Policy) bool {
		return s.to.Type == muster.Alertmanager || isState(tracked.Event) && p.tells(muster.EventRecovered)
	}
	if !tellsEnd(s.policy) || s.shared(tracked.Member, tellsEnd) {
		return true
	}
	return s.send(muster.Alert{
		Event: end.event, Workload: tracked.Workload, Member: tracked.Member, Revision: tracked.Revision, Stage: tracked.Stage,
		Message: end.why, Since: *tracked.ClearSince,
	}, tracked.Event)
}

// shared reports whether another of the receiver's policies, of those that count, tracks a member's silence.
func (s *step) shared(member string, counts func(*Policy) bool) bool {
	return member != "" && slices.ContainsFunc(s.to.Policies, func(other *Policy) bool {
		return other.UID != s.policy.UID && other.Status.Receiver == s.status.Receiver && counts(other) &&
			slices.ContainsFunc(other.Status.Alerts, func(t muster.TrackedAlert) bool { return t.Member == member })
	})
}

func (s *step) send(alert muster.Alert, ends muster.Event) bool {
	if s.queueBytes >= maxQueueBytes {
		return false
	}
	alert.Reason, alert.Message = text.Cut(alert.Reason, longestReason), text.Excerpt(alert.Message)
	if alert.Since.IsZero() {
		alert.Since = s.stamp()
	}
	id := workload.Hash(fmt.Append(nil, s.policy.UID, keyOf(&alert), alert.Event, s.now.UnixNano()))
	s.enqueue(muster.Notification{ID: id, Time: s.stamp(), Alert: alert, Ends: ends})
	return true
}

func (s *step) enqueue(n muster.Notification) {
	encoded, _ := json.Marshal(n) // API types always encode
	s.status.Queue, s.queueBytes = append(s.status.Queue, n), s.queueBytes+len(encoded)
}
