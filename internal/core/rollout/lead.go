package rollout

import (
	"slices"
	"time"

	"muster.dev/muster/api/karmada/work"
)

const (
	// gatherFor is how long no part must have changed before the first gate opens, so that one apply makes one revision.
	gatherFor = 2 * time.Second
	// leastSoak is that of the first stage, for a revision that changes no workload with pods. Running pods have not read it,
	// so their health says little, and the edit that restarts them may still be on its way to the hub.
	leastSoak = 10 * time.Second
)

// hasParts reports whether other objects may go with this one's revisions, whether or not they are on the hub yet.
func (s *Staging) hasParts() bool {
	uses, _ := s.uses()
	return s.in.Policy != nil && (len(uses) > 0 || len(s.in.Peers.Parts) > 0 || s.in.Peers.Group != Group{})
}

// parts returns the peers that can go with this object's revisions.
func (s *Staging) parts() (parts []*Peer) {
	for i := range s.in.Peers.Parts {
		p := &s.in.Peers.Parts[i]
		if r := p.rollout(); s.in.Policy != nil && !p.Idle && p.Digest != "" && (r == nil || !pausedAlone(r)) {
			parts = append(parts, p)
		}
	}
	return parts
}

// unfinished returns the parts whose present revision is not Complete.
func (s *Staging) unfinished() []*Peer {
	return slices.DeleteFunc(s.parts(), func(p *Peer) bool { return p.rollout() == nil || p.rollout().Phase == work.RolloutComplete })
}

// pausedAlone reports whether a user has paused an object's own rollout. It joins no other until it is resumed.
func pausedAlone(r *work.Rollout) bool { return r.Paused && len(r.Follows) == 0 }

// accepts reports whether one of a lead's good revisions lists a part's.
func accepts(lead *work.Rollout, part work.PartReference, revision *work.Revision) bool {
	return slices.ContainsFunc(lead.Revisions(), func(r work.Revision) bool {
		return r.Phase == work.RolloutComplete && r.Number <= lead.LastGood && r.Part(part, revision) != nil
	})
}

// news is what has happened to a lead's parts since its present revision began.
type news int

const (
	noNews news = iota
	// orphaned is a failed part that no kept revision lists, as when the lead is new.
	orphaned
	edited
)

// newsOfParts also takes in the parts that have begun again at the lead's own request.
func (s *Staging) newsOfParts(r *work.Rollout) (found news) {
	for _, p := range s.unfinished() {
		part, ref := p.rollout(), p.reference()
		listed := slices.ContainsFunc(r.Revisions(), func(kept work.Revision) bool { return kept.Part(ref, &part.Revision) != nil })
		switch {
		case len(part.Follows) == 0, r.Part(ref, &part.Revision) != nil, accepts(r, ref, &part.Revision):
		case listed && (part.Phase.Failed() || r.Phase == work.RolloutRolledBack):
		case part.Phase.Failed():
			found = max(found, orphaned)
		case !takeRetried(r, ref, part):
			found = edited
		}
	}
	return found
}

// takeRetried lists a part's new revision in place of the failed one, if the lead asked for it and its content is the same.
func takeRetried(r *work.Rollout, ref work.PartReference, part *work.Rollout) bool {
	if len(part.History) == 0 || part.History[0].StoredIn != part.StoredIn || r.Phase != work.RolloutProgressing {
		return false
	}
	asked := r.Part(ref, &part.History[0])
	if asked == nil || !asked.Retry {
		return false
	}
	*asked = work.Part{PartReference: ref, Revision: part.Number, StartedAt: part.StartedAt}
	return true
}

// listParts has the present revision carry every part that is unfinished. With retry, those that have failed begin again.
func (s *Staging) listParts(r *work.Rollout, retry bool) {
	r.Parts = nil
	for _, p := range s.unfinished() {
		part := p.rollout()
		if failed := part.Phase.Failed(); failed || !accepts(r, p.reference(), &part.Revision) {
			r.Parts = append(r.Parts, work.Part{PartReference: p.reference(), Revision: part.Number, StartedAt: part.StartedAt, Retry: retry && failed})
		}
	}
}

// failWithParts fails a lead whose part has failed with another lead, since its pods may need that part's revision.
func (s *Staging) failWithParts(r *work.Rollout) {
	for _, p := range s.unfinished() {
		part, ref := p.rollout(), p.reference()
		entry, good := r.Part(ref, &part.Revision), r.Find(r.LastGood)
		inGood := good != nil && good.Part(ref, &part.Revision) != nil
		if !part.Phase.Failed() || entry != nil && entry.Retry || entry == nil && !inGood {
			continue
		}
		before := r.LastGood + 1
		if inGood {
			before = r.LastGood
		}
		switch to := goodBefore(r, before); {
		case part.Phase == work.RolloutRolledBack && to > 0:
			r.Phase, r.LastGood = work.RolloutRolledBack, to
		case r.Phase == work.RolloutProgressing && entry != nil:
			r.Phase = work.RolloutHalted
		default:
			continue
		}
		markFailed(r, part.Failure)
	}
}

// goodBefore returns the number of the latest good revision before another, or 0.
func goodBefore(r *work.Rollout, number int64) int64 {
	for _, kept := range r.History {
		if kept.Phase == work.RolloutComplete && kept.Number < number && kept.Number <= r.LastGood {
			return kept.Number
		}
	}
	return 0
}

// markFailed brings the rest of a rollout in line with a failure that it shares with another.
func markFailed(r *work.Rollout, failure *work.RolloutFailure) {
	if r.Failure == nil {
		r.Failure = failure
		if stage := r.Current(); stage != nil && failure != nil && failure.Stage != "" {
			stage.State = work.StageFailed
		}
	}
	if r.Gathering, r.WaitingFor = false, ""; r.Phase == work.RolloutRolledBack {
		r.Updated, r.Carried = nil, nil
	}
}

// partsSettled reports whether every part has been looked at since its last edit, and has answered the lead's requests.
func (s *Staging) partsSettled(r *work.Rollout) bool {
	return !slices.ContainsFunc(s.parts(), func(p *Peer) bool {
		if !p.current() {
			return true
		}
		entry := r.Part(p.reference(), &p.rollout().Revision)
		return entry != nil && entry.Retry
	})
}

// gather ends the wait for further parts once it has lasted, and otherwise says when to look again.
func (s *Staging) gather(r *work.Rollout, since time.Time) (again time.Duration) {
	if left := gatherFor - s.in.Now.Sub(since); left > 0 {
		return left
	}
	if !s.partsSettled(r) {
		return gatherFor
	}
	r.Gathering = false
	return 0
}

// changesPods reports whether the present revision changes a workload that has pods.
func (s *Staging) changesPods(r *work.Rollout) bool {
	for i := range s.in.Desired.Copies {
		if s.in.Kind.HasPodTemplate() && (s.good == nil || !s.changesNothing(i)) {
			return true
		}
	}
	return slices.ContainsFunc(s.parts(), func(p *Peer) bool { return p.Serves && lists(r, p) })
}

// lists reports whether a lead's present revision carries a peer's.
func lists(r *work.Rollout, p *Peer) bool {
	return p.rollout() != nil && r.Part(p.reference(), &p.rollout().Revision) != nil
}

// retryParts has the parts that failed with a revision begin again when it is resumed.
func (s *Staging) retryParts(r *work.Rollout) {
	for _, p := range s.unfinished() {
		part, ref := p.rollout(), p.reference()
		if !part.Phase.Failed() {
			continue
		}
		if entry := r.Part(ref, &part.Revision); entry != nil {
			entry.Retry = true
		} else {
			r.Parts = append(r.Parts, work.Part{PartReference: ref, Revision: part.Number, StartedAt: part.StartedAt, Retry: true})
		}
	}
}
