package member

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// Slot is the place of one binding's copy in a member.
type Slot struct {
	schema.GroupVersionKind
	Namespace, Name string
	// Binding is "namespace/name", or the name of a cluster-scoped binding.
	Binding string
}

// Priority orders work: higher goes first.
type Priority int

// Fresh work outranks bulk work.
const (
	// Bulk is what a restart or a change to a member or policy sets off.
	Bulk Priority = iota
	// Routine is news from a copy, or one of a flood of users' changes.
	Routine
	// BadNews is a binding that has yet to say that a member has fallen silent, and Alarm a hub object that has too.
	BadNews
	Alarm
	// Fresh is a user's change.
	Fresh
)

// Goal is what is to become of a slot.
type Goal int

// The goals of an order.
const (
	// Deliver makes the slot hold the manifest.
	Deliver Goal = iota
	// Remove takes the copy to the gate, which deletes, releases or retains it.
	Remove
	// Retain writes nothing, and only reports when the copy is gone.
	Retain
)

// Order is the engine's wish for a slot. It repeats the order until the outcome is what it wants.
type Order struct {
	Slot
	Goal     Goal
	Source   delivery.Source
	Priority Priority
	// Hold asks only how things stand: nothing is written.
	Hold bool

	// Manifest may be nil only with Hold, or a Goal other than Deliver.
	Manifest *delivery.Manifest
	// Adopt takes over an object that is in the way.
	Adopt bool
	// Contested says that an object was last seen in the way, so that a look comes before any write.
	Contested bool
	// Recreated says that the user deleted the hub object and made it again: a copy of the earlier one may be replaced.
	Recreated bool
	// Once marks work that runs to completion, and Ran that the binding has seen it in this member.
	Once, Ran bool
	// Hook marks a run that Helm waits for. No earlier run of its name may pass for it.
	Hook bool
	// Removal is what the gate is told.
	Removal decide.Removal
	// Plural is the hub's name for the kind's resource. Seen says that the binding knows of a copy in this member.
	Plural string
	Seen   bool
	// HubNamespace is the UID of the hub's namespace of the copy's name. A member that is the hub's own server never has that deleted.
	HubNamespace types.UID
	// Default fills in an object as the hub would, to tell its defaults from the user's choices.
	Default func(*unstructured.Unstructured) error
}

// Outcome is how a slot stands against an order.
type Outcome struct {
	// Delivery is Applied or how far that has come. It is Waiting when a write is due and the order holds it back.
	Delivery workload.Delivery
	Detail   string
	// Copy is the binding's copy, if there is one. A run that has finished outlasts its deletion here.
	Copy  *Copy
	Cause *workload.Cause
	// Silence is set when there is no evidence.
	Silence *workload.Silence
	// Connecting is true when evidence is expected within moments, and Diagnosing when a cause may be.
	Connecting, Diagnosing bool
	// Over is true for work that ran here and is gone. It is not started again.
	Over bool
	// Done is true when the member holds no copy of the binding's any more. Detail then says why one was left, if one was.
	Done bool
	// Retained is set when the gate has spared the copy.
	Retained *work.RetainedCopy
}

// Order says how a slot stands, and queues a write if one is due. It never waits for the member.
func (m *Member) Order(order *Order) Outcome {
	status, s := m.Status(), m.session.Load()
	outcome := Outcome{Delivery: workload.Applying}
	if order.Goal != Deliver {
		outcome.Delivery = workload.Removing
	}
	served, present := status.typeFor(order)
	switch {
	case s == nil && status.Silence != nil && order.Goal == Remove && !order.Seen && status.Lacks(order.GroupKind()):
		m.Forget(order.Slot)
		outcome.Done = true // no copy is known, and none could be made, so not even its silence delays a deletion
	case s == nil && status.Silence != nil:
		outcome.Silence = status.Silence
	case s == nil:
		outcome.Connecting = true
	case !present && status.DiscoveryFailure(order.Group) != nil:
		outcome.Silence = status.DiscoveryFailure(order.Group)
	case !present && order.Goal != Deliver:
		s.enqueue(order, &outcome)
	case !present:
		m.Forget(order.Slot)
		outcome.Delivery, outcome.Detail = workload.TypeNotPresent, absence(status, order.GroupVersionKind)
	case served.Namespaced != (order.Namespace != "") || !s.reaches(order.Namespace):
		outcome.Done = order.Goal != Deliver
		if !outcome.Done {
			outcome.Delivery = workload.ApplyFailed
		}
		if !outcome.Done || order.Seen {
			outcome.Detail = s.outOfReach(order, served.Namespaced)
		}
	default:
		s.observe(s.watch(served), order, &outcome)
	}
	return outcome
}

// typeFor returns the version to carry an order out in. A copy can be removed through any that the member serves.
func (s *Status) typeFor(order *Order) (served kube.Type, found bool) {
	served, found = s.Types.Find(order.GroupVersionKind)
	if versions := s.Types[order.GroupKind()]; !found && order.Goal != Deliver && len(versions) > 0 {
		return versions[0], true
	}
	return served, found
}

// Forget drops all that the member remembers of a slot that is no longer the engine's concern.
func (m *Member) Forget(slot Slot) {
	m.history.forget(slot)
	if s := m.session.Load(); s != nil {
		s.writes.cancel(slot)
		s.diagnoses.forget(slot)
	}
}

func absence(status *Status, kind schema.GroupVersionKind) string {
	var versions []string
	for _, other := range status.Types[kind.GroupKind()] {
		versions = append(versions, other.Version)
	}
	if len(versions) > 0 {
		return fmt.Sprintf("it serves %s as %s, not as %s", kind.GroupKind(), strings.Join(versions, " and "), kind.Version)
	}
	return fmt.Sprintf("it does not serve %s; install the type there", kind.GroupKind())
}

func (s *session) outOfReach(order *Order, namespaced bool) string {
	if namespaced != (order.Namespace != "") {
		return fmt.Sprintf("%s has another scope there than on the hub", order.GroupKind())
	}
	return "the hub's credential there is limited to the namespaces " + strings.Join(s.namespaces, ", ")
}

// observe fills in the outcome from the watch, and queues or cancels the slot's write.
func (s *session) observe(w *watch, order *Order, outcome *Outcome) {
	outcome.Silence = w.silence.Load()
	outcome.Connecting = outcome.Silence == nil && !w.copies.Synced()
	if c := w.copies.Get(order.Namespace, order.Name); c != nil && c.Marks.Owner == s.owner(order) {
		outcome.Copy = c
	}
	if order.Goal == Deliver && s.settled(order, outcome) || order.Goal == Retain && outcome.Copy != nil {
		s.writes.cancel(order.Slot)
	} else {
		s.enqueue(order, outcome)
	}
	if order.Goal == Deliver && s.member.inConflict(order.Slot) {
		outcome.Delivery, outcome.Detail = workload.IdentityConflict, conflictDetail
	}
	if outcome.Copy != nil && outcome.Silence == nil && order.Goal != Retain {
		outcome.Cause, outcome.Diagnosing = s.diagnoses.consider(order.Slot, outcome.Copy, s.kind(order))
	} else {
		s.diagnoses.forget(order.Slot)
	}
}

// settled reports whether a delivery needs no write, and says why in the outcome.
func (s *session) settled(order *Order, outcome *Outcome) bool {
	c := outcome.Copy
	if order.Once && (c == nil || c.deleting) {
		ended, interrupted := s.member.history.run(order.Slot, order.Source.UID)
		switch {
		case ended != nil:
			outcome.Copy, outcome.Delivery = ended, workload.Applied
			return true
		case c == nil && order.Ran && !interrupted:
			// It may have finished and expired while nobody watched.
			outcome.Over, outcome.Delivery = !outcome.Connecting && outcome.Silence == nil, workload.Applied
			return true
		}
	}
	switch {
	case c == nil || order.Manifest == nil:
		return false
	case c.optedOut:
		outcome.Delivery, outcome.Detail = workload.OptedOut, optedOutDetail
	case c.deleting:
		outcome.Detail = "the copy is being deleted there, and will be put back once it is gone"
	case s.holds(c, order):
		outcome.Delivery = workload.Applied
	default:
		return false
	}
	return true
}

const optedOutDetail = "the object there is labelled " + kubeFedManagedLabel + "=false"

// enqueue queues the order, and reports how the last try went.
func (s *session) enqueue(order *Order, outcome *Outcome) {
	switch {
	case order.Hold:
		s.writes.cancel(order.Slot)
		if order.Goal == Deliver {
			outcome.Delivery = workload.Waiting
		}
	case outcome.Connecting && order.Priority < Fresh:
		// The list will soon show whether there is anything to write.
	default:
		if result := s.writes.submit(order, outcome.Copy); result != nil {
			outcome.Delivery, outcome.Detail, outcome.Done = result.delivery, result.detail, result.done
			if result.retained.Reason != "" {
				outcome.Retained = &result.retained
			}
		}
	}
}
