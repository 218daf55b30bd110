package engine

import (
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

// observe makes an observation from a member's outcome, or where that has no copy, from the binding's memory.
// It is unsure when better evidence is moments away.
func (e *engine) observe(s snapshot, d *decide.Decision, action *decide.Action, outcome member.Outcome) (o workload.Observation, unsure bool) {
	o.Cluster = action.Cluster
	o.Delivery, o.Detail = deliveryOf(d, action, outcome)
	if wanted := action.Copy; wanted != nil {
		o.Target, o.Overrides = wanted.Target, wanted.Overrides
		if wanted.Manifest != nil {
			o.Share = wanted.Manifest.Replicas
		}
	}

	c, entry := outcome.Copy, binding.Entry(d.Previous, action.Cluster)
	ofThisObject := c != nil && c.Marks.Source.UID == d.Spec.Resource.UID
	switch {
	case c != nil && (ofThisObject || !d.Desired.Once):
		if ofThisObject {
			o.TemplateGeneration = generationOf(c, o.Delivery, &d.Spec, entry)
		}
		judgement := c.JudgeAt(e.hub.Kind(s.copies), o.TemplateGeneration)
		o.Copy, o.Status, o.Reading, o.Cause = c.JSON, judgement.Status, &judgement.Reading, outcome.Cause
		// A digest of a Secret would let anyone who reads bindings test guesses at it.
		if ofThisObject && (s.copies.Group != "" || s.copies.Kind != "Secret") {
			o.Revision = c.Marks.Revision.Content
		}
	case entry != nil && (entry.Finished || outcome.Silence != nil || outcome.Connecting || outcome.Over):
		binding.Recall(&o, entry, d.Previous.Status.Rule)
	}
	if outcome.Over && !entry.Finished {
		o.Reading = &workload.Reading{Finished: true, Verdict: muster.Unknown.Because("OutcomeUnknown",
			"the run was deleted there before muster saw it end, and is not started again; delete the object and create it anew to run it")}
	}

	switch {
	case outcome.Silence != nil:
		silence := *outcome.Silence
		if silence.LastSeen.IsZero() {
			silence.LastSeen = s.members.Member(o.Cluster).LastSeen
		}
		if entry != nil && entry.LastSeen != nil {
			silence.LastSeen = entry.LastSeen.Time
		}
		o.Silence = &silence
	case outcome.Connecting && o.Reading != nil && (c == nil || o.Delivery == workload.Applied):
		o.Silence = &workload.Silence{Reason: workload.ReasonConnecting, Message: "the hub has yet to hear from it"}
	}
	return o, outcome.Connecting || outcome.Cause.IsPending() || s.memo.resumed && outcome.Silence == nil && (outcome.Diagnosing || writing(o))
}

// generationOf says which generation of the hub object a copy holds.
func generationOf(c *member.Copy, delivery workload.Delivery, spec *work.Spec, entry *work.ClusterStatus) int64 {
	switch {
	case delivery == workload.Applied:
		return spec.Resource.Generation
	case entry != nil && entry.Revision == c.Marks.Revision.Content:
		return max(c.Marks.Source.Generation, entry.TemplateGeneration)
	}
	return c.Marks.Source.Generation
}
