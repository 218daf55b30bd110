package rollout

import (
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/workload"
)

// mostLeads bounds how many of its leads a binding names.
const mostLeads = 16

// follows reports whether the object takes its gates from its leads. same is true if its present revision is the recorded one.
// A ConfigMap's revision that set out alone, as all did in earlier releases, goes on alone until a lead lists it.
func (s *Staging) follows(r *work.Rollout, same bool) bool {
	leads := s.in.Peers.Leads
	switch {
	case len(leads) == 0:
		return false
	case r == nil || len(r.Follows) > 0 || s.in.Policy == nil:
		return true
	case pausedAlone(r):
		return false
	case !same || r.Phase == work.RolloutComplete || s.in.Peers.Group != Group{}:
		return true
	}
	return slices.ContainsFunc(leads, func(lead Peer) bool { return s.entryIn(&lead, r) != nil })
}

// entryIn returns the entry for the object's present revision in a lead's, or nil.
func (s *Staging) entryIn(lead *Peer, r *work.Rollout) *work.Part {
	if lead.rollout() == nil {
		return nil
	}
	return lead.rollout().Part(referenceTo(s.in.Key), &r.Revision)
}

// askedToRetry reports whether a lead wants the object's failed revision begun again.
func (s *Staging) askedToRetry(r *work.Rollout) bool {
	return r.Phase.Failed() && slices.ContainsFunc(s.in.Peers.Leads, func(lead Peer) bool {
		entry := s.entryIn(&lead, r)
		return entry != nil && entry.Retry && lead.rollout().Phase == work.RolloutProgressing
	})
}

// alreadyOut reports whether configuration that was never staged went to its clusters as it is now.
// That is its first good revision: to stage it would only start its leads' revisions over.
func (s *Staging) alreadyOut() bool {
	spec := &s.in.Binding.Spec
	if !s.isConfig() || spec.Rollout != nil || spec.Resource.UID != s.in.Object.UID || spec.Resource.Digest != s.in.Object.Digest {
		return false
	}
	for i, wanted := range s.in.Desired.Copies {
		entry := binding.Entry(s.in.Binding, wanted.Cluster)
		if entry != nil && (entry.Reason == string(workload.DispatchSuspended) || entry.Revision != "" && !s.changesNothing(i)) {
			return false
		}
	}
	return len(spec.Named()) > 0
}

// follow brings a rollout in line with those that its leads have recorded.
func (s *Staging) follow(r *work.Rollout) {
	leads := s.in.Peers.Leads
	r.Follows, r.Paused, r.WaitingFor = nil, false, ""
	for _, lead := range leads {
		if len(r.Follows) < mostLeads {
			r.Follows = append(r.Follows, lead.reference())
		}
		if theirs := lead.rollout(); theirs != nil {
			r.Paused = r.Paused || theirs.Paused
		}
	}
	if first := leads[0].rollout(); first != nil {
		r.Policy = first.Policy
	}
	if s.failWithLeads(r); r.Phase != work.RolloutProgressing {
		return
	}

	var pending, passed []*Peer
	for i := range leads {
		if lead := &leads[i]; lead.rollout() != nil && accepts(lead.rollout(), referenceTo(s.in.Key), &r.Revision) {
			passed = append(passed, lead)
		} else {
			pending = append(pending, lead)
		}
	}
	if len(pending) == 0 {
		s.copyStages(r, passed[0].rollout(), work.StagePassed)
		r.Phase, r.LastGood, r.Updated, r.Carried, r.Gathering = work.RolloutComplete, r.Number, nil, nil, false
		return
	}
	// A lead that has yet to list this revision is about to start over, and no gate moves before it has.
	r.Gathering = slices.ContainsFunc(pending, func(lead *Peer) bool { return s.entryIn(lead, r) == nil || lead.rollout().Gathering })
	if r.Gathering {
		s.copyStages(r, pending[0].rollout(), work.StagePending)
		return
	}
	s.copyStages(r, pending[0].rollout(), "")
	s.takeGates(r, pending, passed)
}

// failWithLeads halts or rolls back a revision that a lead has.
func (s *Staging) failWithLeads(r *work.Rollout) {
	for _, lead := range s.in.Peers.Leads {
		theirs := lead.rollout()
		if theirs == nil || !theirs.Phase.Failed() {
			continue
		}
		switch to := returnsTo(r, referenceTo(s.in.Key), theirs); {
		case to > 0:
			r.Phase, r.LastGood = work.RolloutRolledBack, to
		case r.Phase == work.RolloutProgressing && s.entryIn(&lead, r) != nil:
			r.Phase = work.RolloutHalted // also for want of a good revision: going back would mean deleting
		default:
			continue
		}
		if r.Failure == nil {
			s.copyStages(r, theirs, "")
		}
		markFailed(r, theirs.Failure)
	}
}

// returnsTo returns the revision that a part had beside the one that its lead is rolled back to, or 0 if it is not to go back.
func returnsTo(r *work.Rollout, part work.PartReference, lead *work.Rollout) int64 {
	if lead.Phase != work.RolloutRolledBack {
		return 0
	}
	undone := slices.DeleteFunc(lead.Revisions(), func(kept work.Revision) bool { return kept.Number <= lead.LastGood })
	var oldest int64
	for _, own := range r.Revisions() {
		if slices.ContainsFunc(undone, func(kept work.Revision) bool { return kept.Part(part, &own) != nil }) {
			oldest = own.Number
		} else if own.Number == r.Number {
			return 0
		}
	}
	return goodBefore(r, oldest)
}

// copyStages shows a lead's stages, with this object's clusters. A state, unless empty, is that of them all.
// The clocks stay with the lead, so that they cost one binding's writes.
func (s *Staging) copyStages(r, lead *work.Rollout, state work.StageState) {
	if lead == nil {
		return
	}
	r.Stages = slices.Clone(lead.Stages)
	for i := range r.Stages {
		stage := &r.Stages[i]
		stage.Soaked.Duration = 0
		stage.Clusters = slices.DeleteFunc(slices.Clone(stage.Clusters), func(cluster string) bool {
			_, there := s.find(cluster)
			return !there
		})
		if state != "" {
			stage.State, stage.Approved = state, stage.Approved && state == work.StagePassed
		}
	}
}
