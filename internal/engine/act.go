package engine

import (
	"log/slog"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

// observed is what the members answered to one pass's orders.
type observed struct {
	// spec is the binding's, given those answers.
	spec         work.Spec
	observations []workload.Observation
	// unsure names the clusters of which better evidence is moments away.
	unsure []string
	// inFlight is true while a write is on its way to a member that answers.
	inFlight bool
}

// act gives each member its order. None waits: a member says how its copy stands now. With lookOnly they write nothing.
func (e *engine) act(s snapshot, d *decide.Decision, lookOnly bool) observed {
	outcomes, results := make([]member.Outcome, len(d.Actions)), map[string]decide.Result{}
	for i := range d.Actions {
		action := &d.Actions[i]
		if action.Verb == decide.Forget {
			continue
		}
		order := e.orderFor(s, d, action)
		order.Hold = action.Verb == decide.Hold || lookOnly
		outcomes[i] = s.members.Member(action.Cluster).Link.Order(order)
		if action.Copy == nil {
			results[action.Cluster] = resultOf(action, outcomes[i], s.stored)
		}
		if outcome := outcomes[i]; outcome.Done && outcome.Detail != "" {
			slog.Warn("left a copy in place", "workload", s.key.String(), "cluster", action.Cluster, "why", outcome.Detail)
			e.event(s.stored, corev1.EventTypeWarning, "CopyLeft", action.Cluster+": "+outcome.Detail)
		}
	}

	seen := observed{spec: d.SpecAfter(results)}
	for i := range d.Actions {
		if action := &d.Actions[i]; action.Copy != nil || slices.Contains(seen.spec.Leaving, action.Cluster) {
			o, unsure := e.observe(s, d, action, outcomes[i])
			seen.add(o, unsure, outcomes[i].Silence == nil)
		}
	}
	if !lookOnly {
		s.memo.owed.Store(int32(seen.owed(s.priority)))
		e.dependencies.arrived(s.key, seen.observations, e.wakerFor(s.key))
	}
	return seen
}

func (seen *observed) add(o workload.Observation, unsure, answers bool) {
	seen.observations = append(seen.observations, o)
	seen.inFlight = seen.inFlight || writing(o) && answers
	if unsure {
		seen.unsure = append(seen.unsure, o.Cluster)
	}
}

func writing(o workload.Observation) bool {
	return o.Delivery == workload.Applying || o.Delivery == workload.Removing
}

// owed is the priority that the workload keeps until its writes have landed.
func (seen *observed) owed(priority member.Priority) member.Priority {
	if slices.ContainsFunc(seen.observations, writing) {
		return priority
	}
	return member.Bulk
}

// slotOf returns the place of the copies that a binding with this spec has.
func slotOf(s snapshot, spec *work.Spec) member.Slot {
	kind, namespace := binding.Copies(&work.ResourceBinding{ObjectMeta: s.stored.ObjectMeta, Spec: *spec})
	return member.Slot{GroupVersionKind: kind, Namespace: namespace, Name: s.key.Name, Binding: s.bindingID()}
}

func (e *engine) orderFor(s snapshot, d *decide.Decision, action *decide.Action) *member.Order {
	order := &member.Order{Slot: slotOf(s, &d.Spec), Priority: s.priority}
	entry := binding.Entry(d.Previous, action.Cluster)
	if order.GroupKind() == decide.NamespaceKind {
		if namespace := e.namespaces.Get("", s.key.Name); namespace != nil {
			order.HubNamespace = namespace.UID
		}
	}

	if action.Copy == nil {
		order.Goal, order.Source, order.Removal = member.Remove, s.memo.source, action.Removal
		if action.Verb == decide.Retain {
			order.Goal = member.Retain
		}
		order.Seen = s.stored.Spec.RetainedIn(action.Cluster) != nil || entry != nil && (entry.Applied || entry.Revision != "")
		guess, _ := meta.UnsafeGuessKindToResource(order.GroupVersionKind)
		order.Plural = guess.Resource
		if served, known := e.hub.Type(order.GroupVersionKind); known {
			order.Plural = served.Plural
		}
		return order
	}

	order.Source, order.Manifest, order.Default = delivery.SourceOf(d.Spec.Resource), action.Copy.Manifest, e.fillDefaults
	order.Adopt = d.Adopts(action.Copy)
	order.Recreated, order.Removal.Cascade = d.Spec.Resource.Recreated, s.workload.Cascade
	order.Once, order.Ran = d.Desired.Once, entry != nil && (entry.Revision != "" || entry.Finished)
	order.Contested = entry != nil && !entry.Applied && isBad(entry.State)
	order.Hook = s.workload.Hook != nil
	return order
}

func resultOf(action *decide.Action, outcome member.Outcome, stored *work.ResourceBinding) decide.Result {
	result := decide.Result{Gone: outcome.Done, Retained: outcome.Retained}
	if action.Verb == decide.Retain {
		// A copy that may never have been made is not called retained while the member checks.
		heard := outcome.Silence == nil && !outcome.Connecting
		result.Going = heard && outcome.Copy == nil && stored.Spec.RetainedIn(action.Cluster) == nil && action.Reason != work.VersionNotServed
	} else {
		result.Going = outcome.Copy != nil && outcome.Copy.Deleting()
	}
	return result
}

// deliveryOf says how far the wanted manifest has come in a cluster, and why it has not arrived.
func deliveryOf(d *decide.Decision, action *decide.Action, outcome member.Outcome) (workload.Delivery, string) {
	entry := binding.Entry(d.Previous, action.Cluster)
	held, noEvidence := action.Verb == decide.Hold, outcome.Silence != nil || outcome.Connecting
	switch {
	case action.Copy == nil && held:
		return workload.Delivery(action.Reason), action.Message
	case action.Copy == nil:
	case noEvidence && stillHolds(d, entry, action.Copy), entry != nil && entry.Finished && outcome.Copy == nil:
		return workload.Applied, outcome.Detail
	case held && (outcome.Delivery == workload.Waiting || noEvidence):
		return workload.Delivery(action.Reason), action.Message
	case held && action.Reason == string(workload.Waiting) && outcome.Delivery == workload.TypeNotPresent:
		return workload.Waiting, action.Message // its CRD may be among what it waits for
	case outcome.Delivery == workload.Waiting:
		return workload.Applying, outcome.Detail
	}
	return outcome.Delivery, outcome.Detail
}

// stillHolds reports whether a cluster that cannot be asked was last seen with the manifest that is wanted now.
func stillHolds(d *decide.Decision, entry *work.ClusterStatus, wanted *desired.Copy) bool {
	return entry != nil && entry.Applied && wanted.Manifest != nil && d.Previous.Spec.Resource.Digest == d.Spec.Resource.Digest &&
		(entry.Revision == "" || entry.Revision == wanted.Manifest.Revision.Content)
}
