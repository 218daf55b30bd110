package kinds

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
)

// news is the first of each sort that a status brings. A sort that it lacks is the zero Verdict.
type news struct {
	failure, halt, progress, doubt, success muster.Verdict
	// hint counts only when there is nothing else. It is never good news.
	hint muster.Verdict
}

func (n *news) add(verdict muster.Verdict) {
	switch verdict.State {
	case muster.Degraded, muster.Missing:
		n.failure = cmp.Or(n.failure, verdict)
	case muster.Suspended:
		n.halt = cmp.Or(n.halt, verdict)
	case muster.Progressing:
		n.progress = cmp.Or(n.progress, verdict)
	case muster.Unknown:
		n.doubt = cmp.Or(n.doubt, verdict)
	case muster.Healthy:
		n.success = cmp.Or(n.success, verdict)
	}
}

func (n *news) allGood() bool {
	return n.success.State != "" && *n == news{success: n.success, hint: n.hint}
}

func (s *subject) news() *news {
	if s.gathered == nil {
		s.gathered = new(gather(s, s.status, s.conditions, 0))
	}
	return s.gathered
}

// gather reads a status, and then the parts within it.
func gather(s *subject, status fields, all conditions, depth int) news {
	const deepest = 3
	var n news
	n.readConditions(s, all)
	// A phase that muster does not know outweighs scraps of good news, though not a condition.
	if phase := cmp.Or(status.text("phase"), status.text("state")); phase != "" && n.success.State == "" && toneOfPhase(phase) == neutral {
		n.add(muster.Unknown.Because(notUnderstood.Reason, "muster does not know the phase %.60q; describe the kind in a TypeRule", phase))
	}
	names := slices.Sorted(maps.Keys(status))
	for _, name := range names {
		n.readField(s, status, name)
	}
	if depth == deepest {
		return n
	}
	summedUp := n.success.State != "" || n.progress.State != ""
	for _, name := range names {
		for _, part := range partsOf(status, name) {
			within := gather(s, part, conditionsOf(part.list("conditions")), depth+1)
			n.add(within.failure)
			n.add(within.progress)
			// A part may be switched off or silent in a whole that works, and the last success may be long past.
			if !summedUp && firstWord(name) != "last" {
				n.add(within.halt)
				n.add(within.doubt)
				n.add(within.success)
			}
		}
	}
	return n
}

func partsOf(status fields, name string) []fields {
	parts := status.list(name)
	if part := status.at(name); len(part) > 0 {
		parts = append(parts, part)
	}
	if len(parts) == 0 || name == "conditions" || isElsewhen(name) {
		return nil
	}
	return parts
}

// isElsewhen reports whether a field describes something other than the object as it is now.
func isElsewhen(name string) bool {
	for word := range wordsOf(name) {
		if slices.Contains([]string{"history", "previous", "prev", "deprecated", "desired", "target", "spec", "events"}, word) {
			return true
		}
	}
	return false
}

var stateOfTone = map[tone]muster.State{
	begun: muster.Healthy, good: muster.Healthy, lacking: muster.Progressing, busy: muster.Progressing, halted: muster.Suspended, bad: muster.Degraded,
}

var errorFields = []string{"error", "errors", "errMsg", "errorMsg", "errorMessage", "failureMessage", "failureReason"}

func (n *news) readField(s *subject, status fields, name string) {
	switch value := status[name].(type) {
	case bool:
		n.add(readFlag(status, name, value))
	case int64:
		n.add(readTally(status, name))
	case []any:
		if len(value) > 0 && slices.Contains(errorFields, name) {
			first, _ := value[0].(string)
			n.add(muster.Degraded.Because("Error", "%s", cmp.Or(first, statusMessage(asFields(value[0])), "its status lists errors")))
		}
	case map[string]any:
		if message := statusMessage(value); message != "" && slices.Contains(errorFields, name) {
			n.add(muster.Degraded.Because("Error", "%s", message))
		}
	case string:
		switch {
		case value == "":
		case slices.Contains(errorFields, name):
			n.add(muster.Degraded.Because(cmp.Or(status.text("failureReason"), "Error"), "%s", cmp.Or(status.text("failureMessage"), value)))
		case name == "lastError":
			n.hint = muster.Degraded.Because("Error", "%s", value)
		case namesAState(name) && !isElsewhen(name):
			n.add(readPhase(s, status, name))
		case name == "ready":
			n.add(readFlag(status, name, strings.EqualFold(value, "true") || isWholeFraction(value)))
		}
	}
}

func readFlag(status fields, name string, set bool) muster.Verdict {
	switch name {
	case "ready", "readyToUse", "healthy", "available", "applied", "synced", "succeeded", "passed", "failed":
		return condition{name: camelCase(name), status: conditionStatus(set), message: statusMessage(status)}.verdict()
	}
	return muster.Verdict{}
}

// isWholeFraction reports whether text is such as "3/3".
func isWholeFraction(text string) bool {
	part, whole, isFraction := strings.Cut(text, "/")
	return isFraction && part == whole && whole != "0"
}

// readTally compares a count such as readyMembers with the total beside it. Replicas have a rule of their own.
func readTally(status fields, name string) muster.Verdict {
	things, counts := strings.CutPrefix(name, "ready")
	if !counts || things == "Replicas" {
		return muster.Verdict{}
	}
	ready := status.count(name)
	total := status.counterNamed([]string{"desired" + things, "expected" + things, "total" + things, "matched" + things, strings.ToLower(cmp.Or(things, "size"))})
	switch {
	case ready < total.value:
		return muster.Progressing.Because("NotReady", "%d of %d are ready", ready, total.value)
	case total.value > 0:
		return healthy("Ready")
	}
	return muster.Verdict{}
}

func namesAState(name string) bool {
	for _, suffix := range []string{"Phase", "State", "Status", "Health", "Result"} {
		if strings.HasSuffix(name, suffix) || strings.EqualFold(name, suffix) {
			return true
		}
	}
	return false
}

func readPhase(s *subject, status fields, name string) muster.Verdict {
	const longestWord = 40
	phase := status.text(name)
	verdict := muster.Verdict{State: stateOfTone[toneOfPhase(phase)]}
	switch {
	case strings.EqualFold(phase, "Unknown"):
		verdict.State = muster.Unknown
	case verdict.State == muster.Healthy && s.stillRunning(phase):
		verdict.State = muster.Progressing
	}
	if verdict.State != muster.Healthy {
		verdict.Message = cmp.Or(statusMessage(status), "its "+name+" is "+phase)
	}
	if len(phase) <= longestWord {
		verdict.Reason = phase
	}
	return verdict
}

// runs are the last words in the names of kinds that are meant to end.
var runs = []string{"job", "run", "workflow", "backup", "restore", "migration", "build", "experiment", "test", "scan", "upgrade"}

// stillRunning reports whether a word that is good news of a service is said of work that has yet to end.
func (s *subject) stillRunning(word string) bool {
	kind := s.object.text("kind")
	return slices.Contains([]string{"running", "started", "active", "created", "accepted", "initialized"}, strings.ToLower(word)) &&
		slices.Contains(runs, lastWord(kind)) && !strings.Contains(kind, "Cron") && !strings.Contains(kind, "Scheduled")
}
