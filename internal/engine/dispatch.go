package engine

import (
	"context"
	"slices"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/sequence"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

const hubSuspended = "delivery is suspended on the whole hub"

// dispatch carries a plan out: it gives each member its order, and gathers what they answer.
type dispatch struct {
	*pass
	plan desired.State
	// previous is the stored binding, less what it says of an earlier object of this name.
	previous *work.ResourceBinding
	spec     work.Spec
	adopt    bool
	// release is true when the copies in the clusters that are leaving stay, without muster's marks.
	release bool
	// first caches the prerequisites.
	first []sequence.Prerequisite
	// staging is nil unless a rollout is staged. unrecorded is true when the stored binding lacks a decision about one.
	staging    *rollout.Staging
	unrecorded bool

	observations []workload.Observation
	// unsure names the clusters of which better evidence is moments away.
	unsure []string
	// departed names the clusters that no longer hold a copy.
	departed []string
	// inFlight is true while a write is on its way to a member that answers.
	inFlight bool
	// grace is how long the status may wait for such writes, where that is longer than usual.
	grace time.Duration
}

// carryOut is the act and the report of a pass.
func (d *dispatch) carryOut(ctx context.Context) error {
	needs := d.declareNeeds()
	if !d.committed() {
		d.observe(needs, true)
		if err := d.publish(ctx, true); err != nil {
			return err
		}
		d.previous = d.stored
		d.observe(needs, false)
		d.lookAgain(progressWindow)
		if d.inFlight || len(d.unsure) > 0 {
			return nil
		}
	} else {
		d.observe(needs, false)
	}
	return d.publish(ctx, false)
}

// committed reports whether the stored binding already answers for every write that the plan calls for.
func (d *dispatch) committed() bool {
	stored := &d.stored.Spec
	if d.unrecorded || d.stored.ResourceVersion == "" || stored.Resource.UID != d.spec.Resource.UID || stored.Resource.Deleted ||
		!slices.Contains(d.stored.Finalizers, muster.BindingFinalizer) ||
		stored.PreserveResourcesOnDeletion != d.spec.PreserveResourcesOnDeletion || !slices.Equal(stored.RequiredBy, d.spec.RequiredBy) {
		return false
	}
	named := stored.Named()
	return !slices.ContainsFunc(d.plan.Copies, func(stop desired.Copy) bool {
		_, found := slices.BinarySearch(named, stop.Cluster)
		return !found
	})
}

// observe gives the members their orders. With lookOnly they write nothing.
func (d *dispatch) observe(needs []workload.Key, lookOnly bool) {
	d.observations, d.unsure, d.departed, d.inFlight, d.spec.Leaving = nil, nil, nil, false, nil
	for i := range d.plan.Copies {
		d.observeStop(&d.plan.Copies[i], needs, lookOnly)
	}
	for _, cluster := range d.plan.Leaving {
		d.observeLeaving(cluster, lookOnly)
	}
	for _, cluster := range d.plan.Abandoned {
		if m := d.members.Member(cluster); m != nil {
			m.Link.Forget(d.slot())
		}
	}
	if lookOnly {
		return
	}
	owed := member.Bulk
	if slices.ContainsFunc(d.observations, func(o workload.Observation) bool {
		return o.Delivery == workload.Applying || o.Delivery == workload.Removing
	}) {
		owed = d.priority
	}
	d.memo.owed.Store(int32(owed))
	d.dependencies.arrived(d.key, d.observations, d.wakeAll)
}

func (d *dispatch) slot() member.Slot {
	kind, namespace := binding.Copies(&work.ResourceBinding{ObjectMeta: d.stored.ObjectMeta, Spec: d.spec})
	return member.Slot{GroupVersionKind: kind, Namespace: namespace, Name: d.key.Name, Binding: d.bindingID()}
}

func (d *dispatch) observeStop(stop *desired.Copy, needs []workload.Key, lookOnly bool) {
	w, entry := &d.workload, binding.Entry(d.previous, stop.Cluster)
	order := &member.Order{
		Slot: d.slot(), Source: delivery.SourceOf(d.spec.Resource), Priority: d.priority, Manifest: stop.Manifest,
		Adopt: d.adopt, KeepReplicas: w.KeepReplicas, Cascade: w.Cascade, Recreated: d.spec.Resource.Recreated, Default: d.fillDefaults,
		Once: d.plan.Once, Ran: entry != nil && (entry.Revision != "" || entry.Finished), Contested: entry != nil && !entry.Applied && isBad(entry.State),
	}
	if namespace := d.namespaces.Get("", order.Namespace); namespace != nil {
		order.NamespaceLabels = namespace.Labels
	}
	held, why := d.holdOn(stop, needs, order.Namespace != "" && order.NamespaceLabels == nil)
	order.Hold = held != "" || lookOnly
	outcome := d.members.Member(stop.Cluster).Link.Order(order)

	o := workload.Observation{Cluster: stop.Cluster, Target: stop.Target, Overrides: stop.Overrides, Delivery: outcome.Delivery, Detail: outcome.Detail}
	if stop.Manifest != nil {
		o.Share = stop.Manifest.Replicas
	}
	noEvidence := outcome.Silence != nil || outcome.Connecting
	switch {
	case noEvidence && d.stillHolds(entry, stop), entry != nil && entry.Finished && outcome.Copy == nil:
		o.Delivery = workload.Applied
	case held != "" && (outcome.Delivery == workload.Waiting || noEvidence):
		o.Delivery, o.Detail = held, why
	case outcome.Delivery == workload.Waiting:
		o.Delivery = workload.Applying
	}
	d.gather(o, outcome, entry)
}

// holdOn says why nothing may be written to a cluster just now, if there is a reason.
func (d *dispatch) holdOn(stop *desired.Copy, needs []workload.Key, namespaceUnread bool) (workload.Delivery, string) {
	switch {
	case stop.Err != nil:
		return workload.OverrideFailed, stop.Err.Error()
	case stop.Suspended != "":
		return workload.DispatchSuspended, stop.Suspended
	case d.suspended():
		return workload.DispatchSuspended, hubSuspended
	case namespaceUnread:
		// A namespace made without the hub's labels would lack its Pod Security level.
		d.lookAgain(urgentInterval)
		return workload.Applying, ""
	}
	if missing, waits := d.dependencies.awaited(needs, stop.Cluster); waits {
		return workload.Waiting, "it waits for " + missing.Kind + " " + missing.Name
	}
	if first, waits := d.awaitsTurn(stop.Cluster); waits {
		return workload.Waiting, "it waits for " + first.Kind + " " + first.Name
	}
	return "", ""
}

// stillHolds reports whether a cluster that cannot be asked was last seen with the manifest that is wanted now.
func (d *dispatch) stillHolds(entry *work.ClusterStatus, stop *desired.Copy) bool {
	return entry != nil && entry.Applied && stop.Manifest != nil && d.previous.Spec.Resource.Digest == d.spec.Resource.Digest &&
		(entry.Revision == "" || entry.Revision == stop.Manifest.Revision.Content)
}

func (d *dispatch) observeLeaving(cluster string, lookOnly bool) {
	order := &member.Order{
		Slot: d.slot(), Goal: member.Delete, Source: d.memo.source, Priority: d.priority,
		Cascade: d.workload.Cascade, Hold: lookOnly,
	}
	if namespace := d.namespaces.Get("", d.key.Name); namespace != nil {
		order.HubNamespace = namespace.UID
	}
	if d.release {
		order.Goal = member.Release
	}
	entry, link := binding.Entry(d.previous, cluster), d.members.Member(cluster).Link
	held, why := d.holdOnLeaving(cluster)
	order.Hold = order.Hold || held != ""
	outcome := link.Order(order)
	if outcome.Done && !lookOnly {
		if outcome.Detail != "" {
			d.leftBehind(cluster, outcome.Detail)
		}
		d.departed = append(d.departed, cluster)
		return
	}
	d.spec.Leaving = append(d.spec.Leaving, cluster)
	o := workload.Observation{Cluster: cluster, Delivery: outcome.Delivery, Detail: outcome.Detail}
	if held != "" {
		o.Delivery, o.Detail = held, why
	}
	d.gather(o, outcome, entry)
}

func (d *dispatch) holdOnLeaving(cluster string) (workload.Delivery, string) {
	switch {
	case d.suspended():
		return workload.DispatchSuspended, "its copy is to be removed, but " + hubSuspended
	case !d.spec.Resource.Deleted && d.workload.Suspension.Covers(cluster) && !d.members.Member(cluster).Evacuating:
		return workload.DispatchSuspended, "its copy is to be removed, but the policy suspends dispatching"
	}
	return "", ""
}
