package engine

import (
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

// gather completes an observation from the member's outcome, or where that has no copy, from the binding's memory.
func (d *dispatch) gather(o workload.Observation, outcome member.Outcome, entry *work.ClusterStatus) {
	c := outcome.Copy
	ofThisObject := c != nil && c.Marks.Source.UID == d.spec.Resource.UID
	switch {
	case c != nil && (ofThisObject || !d.plan.Once):
		judgement := c.Judge(d.hub.Kind(d.slot().GroupVersionKind))
		o.Copy, o.Status, o.Reading, o.Cause = c.JSON, judgement.Status, &judgement.Reading, outcome.Cause
		if ofThisObject {
			d.date(&o, c, entry)
		}
	case entry != nil && (entry.Finished || outcome.Silence != nil || outcome.Connecting || outcome.Over):
		binding.Recall(&o, entry, d.previous.Status.Rule)
	}
	if outcome.Over && !entry.Finished {
		o.Reading = &workload.Reading{Finished: true, Verdict: muster.Unknown.Because("OutcomeUnknown",
			"the run was deleted there before muster saw it end, and is not started again; delete the object and create it anew to run it")}
	}

	switch {
	case outcome.Silence != nil:
		silence := *outcome.Silence
		if silence.LastSeen.IsZero() {
			silence.LastSeen = d.members.Member(o.Cluster).LastSeen
		}
		if entry != nil && entry.LastSeen != nil {
			silence.LastSeen = entry.LastSeen.Time
		}
		o.Silence = &silence
	case outcome.Connecting && o.Reading != nil && (c == nil || o.Delivery == workload.Applied):
		o.Silence = &workload.Silence{Reason: "Connecting", Message: "the hub has yet to hear from it"}
	}
	writing := o.Delivery == workload.Applying || o.Delivery == workload.Removing
	d.inFlight = d.inFlight || writing && outcome.Silence == nil
	if outcome.Connecting || outcome.Cause.IsPending() || d.memo.resumed && outcome.Silence == nil && (outcome.Diagnosing || writing) {
		d.unsure = append(d.unsure, o.Cluster)
	}
	d.observations = append(d.observations, o)
}

// date says which version of the hub object a copy holds.
func (d *dispatch) date(o *workload.Observation, c *member.Copy, entry *work.ClusterStatus) {
	o.TemplateGeneration = c.Marks.Source.Generation
	if o.Delivery == workload.Applied {
		o.TemplateGeneration = d.spec.Resource.Generation
	} else if entry != nil && entry.Revision == c.Marks.Revision.Content {
		o.TemplateGeneration = max(o.TemplateGeneration, entry.TemplateGeneration)
	}
	// A digest of a Secret would let anyone who reads bindings test guesses at it.
	if kind := d.slot().GroupKind(); kind.Group != "" || kind.Kind != "Secret" {
		o.Revision = c.Marks.Revision.Content
	}
}
