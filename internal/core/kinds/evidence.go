package kinds

import (
	"cmp"
	"slices"

	"muster.dev/muster/api/muster"
)

// backed holds a rule for a custom kind to the contract: its news must be about the object's present generation.
func backed(judge func(*subject) muster.Verdict) func(*subject) muster.Verdict {
	return func(s *subject) muster.Verdict {
		verdict := judge(s)
		switch {
		case s.finished:
		case verdict.State == muster.Healthy && s.outdated():
			return notObserved(s)
		case verdict.State == muster.Healthy:
			s.vouch()
		case verdict.State == muster.Degraded && !s.failureIsCurrent():
			return notObserved(s)
		}
		return verdict
	}
}

// outdated reports whether the status, or the condition that sums it up, describes an older generation.
func (s *subject) outdated() bool {
	return s.stale() || s.predates(s.conditions.named("Ready"))
}

// failureIsCurrent allows for controllers that move observedGeneration only on success, and date a failure in its condition.
func (s *subject) failureIsCurrent() bool {
	return !s.outdated() || slices.ContainsFunc(s.conditions, func(c condition) bool { return c.generation >= s.generation })
}

func (s *subject) predates(c condition) bool { return c.generation > 0 && c.generation < s.generation }

// explained fills in what a rule left unsaid about bad news, from the generic rule where that has some too.
func explained(verdict muster.Verdict, s *subject) muster.Verdict {
	if verdict.State == muster.Healthy || verdict.Message != "" {
		return verdict
	}
	troubled := func(state muster.State) bool { return state == muster.Degraded || state == muster.Progressing }
	generic := judgeGeneric(s)
	if generic.State != verdict.State && (!troubled(generic.State) || !troubled(verdict.State)) {
		generic = muster.Verdict{Message: statusMessage(s.status)}
	}
	verdict.Reason = cmp.Or(verdict.Reason, generic.Reason)
	verdict.Message = cmp.Or(generic.Message, "its rule finds it "+string(verdict.State))
	return verdict
}

// statusMessage returns the words that a controller has left for people.
func statusMessage(status fields) string {
	for _, name := range []string{
		"failureMessage", "errorMessage", "error", "message", "statusMessage", "stateMessage", "phaseReason", "reason", "description",
	} {
		if message := status.text(name); message != "" {
			return message
		}
	}
	return ""
}
