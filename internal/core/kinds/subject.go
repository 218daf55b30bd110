package kinds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster.dev/muster/api/muster"
)

// subject is an object under judgement.
type subject struct {
	object, spec, status fields
	generation           int64
	conditions           conditions
	replicas             *muster.Replicas
	finished             bool
	now                  time.Time
	// countsOnlyCurrent is true when the status says how many replicas exist, but not how many are ready.
	countsOnlyCurrent bool
	// gathered is what the generic rule has found, once it has looked.
	gathered *news
	// outranked are the rules below the one that is judging.
	outranked []*Rule
}

func newSubject(object fields, now time.Time) *subject {
	s := &subject{object: object, spec: object.at("spec"), status: object.at("status"), now: now}
	s.generation, _ = object.number("metadata", "generation")
	s.conditions = conditionsOf(s.status.list("conditions"))
	return s
}

// stale reports whether the status says that it describes an older generation.
func (s *subject) stale() bool {
	observed, ok := s.status.number("observedGeneration")
	return ok && observed < s.generation
}

// unobserved is for kinds whose controller always records the generation that it has seen.
func (s *subject) unobserved() bool {
	_, ok := s.status.number("observedGeneration")
	return !ok || s.stale()
}

// The statuses of a condition.
const (
	isTrue  = "True"
	isFalse = "False"
)

type condition struct {
	name, status, reason, message, severity string
	// generation is zero when the condition does not say which one it describes.
	generation int64
}

type conditions []condition

func conditionsOf(list []fields) conditions {
	all := make(conditions, len(list))
	for i, item := range list {
		all[i] = condition{
			name: item.text("type"), status: conditionStatus(item["status"]),
			reason: item.text("reason"), message: item.text("message"), severity: item.text("severity"),
		}
		all[i].generation, _ = item.number("observedGeneration")
	}
	return all
}

func conditionStatus(value any) string {
	text, _ := value.(string)
	switch {
	case value == true || strings.EqualFold(text, isTrue):
		return isTrue
	case value == false || strings.EqualFold(text, isFalse):
		return isFalse
	}
	return text
}

// named returns the last condition of a type, since some controllers append. It is zero when there is none.
func (all conditions) named(name string) condition {
	for _, c := range slices.Backward(all) {
		if c.name == name {
			return c
		}
	}
	return condition{}
}

// means returns a verdict in the condition's own words.
func (c condition) means(state muster.State) muster.Verdict {
	reason := c.name
	if c.status != isTrue {
		reason = "Not" + c.name
	}
	if c.reason != "" && !strings.Contains(c.reason, " ") {
		reason = c.reason
	}
	message := c.message
	if message == "" && state != muster.Healthy {
		message = c.name + " is " + cmp.Or(c.status, "not set")
		if c.reason != "" {
			message += ": " + c.reason
		}
	}
	return muster.Verdict{State: state, Reason: reason, Message: message}
}
