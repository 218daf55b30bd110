package revisionhistory

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"muster.dev/muster/internal/core/workload"
)

// Verb is the kind of a write.
type Verb int

// The verbs. The body of a patch is a JSON patch.
const (
	Create Verb = iota
	Patch
	PatchStatus
	Delete
)

// Write is one change to a workload's records.
type Write struct {
	Verb Verb
	// Record is nil for Create.
	Record *Record
	Body   any
	// Retracts is true when the write takes back a claim of readiness. Until it is made, the owner's status must not move on.
	Retracts bool
}

// Next returns the write that is due first, or nil when the records are as they should be. With no owner none is kept.
//
// A ReplicaSet has no status until every cluster is complete. Helm allows it to lack maxUnavailable replicas,
// and no single count could say whether each cluster is within its own allowance.
func Next(key workload.Key, owner *Owner, records []*Record) *Write {
	records = slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return !r.madeFor(key) })
	slices.SortFunc(records, func(a, b *Record) int {
		return cmp.Or(cmp.Compare(b.revision, a.revision), cmp.Compare(a.Name, b.Name))
	})
	if owner == nil {
		if len(records) == 0 {
			return nil
		}
		return &Write{Verb: Delete, Record: records[0], Retracts: slices.ContainsFunc(records, (*Record).vouches)}
	}

	var current *Record
	var old, strays []*Record
	template := digest(owner.Spec.Template)
	for _, r := range records {
		switch {
		case r.Owner.UID != owner.UID, r.template == template && current != nil:
			strays = append(strays, r)
		case r.template == template:
			current = r
		default:
			old = append(old, r)
		}
	}
	for _, r := range records {
		if r.vouches() && (r != current || !owner.vouchedBy(r)) {
			return &Write{Verb: PatchStatus, Record: r, Body: r.set(op{Path: "/status", Value: appsv1.ReplicaSetStatus{}}), Retracts: true}
		}
	}
	if write := owner.advance(current, old); write != nil {
		return write
	}
	if excess := slices.Concat(strays, old[min(len(old), owner.oldToKeep()):]); len(excess) > 0 {
		return &Write{Verb: Delete, Record: excess[0]}
	}
	if i := slices.IndexFunc(old, func(r *Record) bool { return r.replicas != 0 }); i >= 0 && current != nil {
		return &Write{Verb: Patch, Record: old[i], Body: old[i].set(op{Path: "/spec/replicas", Value: 0})}
	}
	return nil
}

func (o *Owner) vouchedBy(r *Record) bool {
	return o.complete() && r.replicas == o.Spec.Replicas && r.ready == r.replicas && r.observedGeneration == r.generation
}

// advance makes the record of the present template the latest, and has it say what its owner does. old is newest first.
func (o *Owner) advance(current *Record, old []*Record) *Write {
	revision := int64(1)
	if len(old) > 0 {
		revision = old[0].revision + 1
	}
	if current == nil {
		if o.Spec.Paused { // the edits made during a pause are one revision
			return nil
		}
		return &Write{Verb: Create, Body: o.newRecord(revision)}
	}

	revision = max(revision, current.revision)
	number, replicas := op{Path: "/revision", Value: revision}, int32(0)
	if o.isDeployment() {
		number, replicas = op{Path: "/spec/replicas", Value: o.Spec.Replicas}, o.Spec.Replicas
	}
	if current.revision != revision || current.replicas != replicas || current.annotations != digest(recordedAnnotations(o.Annotations)) {
		return &Write{Verb: Patch, Record: current, Body: current.set(number, op{Path: "/metadata/annotations", Value: o.annotationsAt(revision)})}
	}
	if o.isDeployment() && o.complete() && !current.vouches() {
		return &Write{Verb: PatchStatus, Record: current, Body: current.set(op{Path: "/status", Value: appsv1.ReplicaSetStatus{
			ObservedGeneration: current.generation, Replicas: replicas, FullyLabeledReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		}})}
	}
	return nil
}

// op is one operation of a JSON patch.
type op struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// set returns a patch that sets fields of this record, and fails on another of its name.
func (r *Record) set(fields ...op) []op {
	for i := range fields {
		fields[i].Op = "add"
	}
	return append([]op{{Op: "test", Path: "/metadata/uid", Value: r.UID}}, fields...)
}
