package kinds

import (
	"cmp"
	"strings"
	"unicode"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

var (
	noStatus      = muster.Progressing.Because("NoStatus", "its controller has not reported yet")
	notUnderstood = muster.Unknown.Because("StatusNotUnderstood", "its status says nothing that muster understands; describe the kind in a TypeRule")
	paused        = muster.Suspended.Because("Paused", "it is paused")
	suspended     = muster.Suspended.Because("Suspended", "it is suspended")
)

func healthy(reason string) muster.Verdict {
	return muster.Verdict{State: muster.Healthy, Reason: reason}
}

// ReasonRuleFailed is the reason when a rule gives an error. A busy machine can cause one, so it is never the last word.
const ReasonRuleFailed = "RuleFailed"

func ruleFailed(err error) muster.Verdict {
	return tidy(muster.Unknown.Because(ReasonRuleFailed, "%v", err))
}

// notObserved names no generation, because a member's numbers mean nothing on the hub.
func notObserved(s *subject) muster.Verdict {
	if len(s.status) == 0 {
		return noStatus
	}
	return muster.Progressing.Because("GenerationNotObserved", "its controller has not yet seen the latest change")
}

func terminating(s *subject) muster.Verdict {
	verdict := muster.Progressing.Because("Terminating", "it is being deleted")
	if finalizers, _ := s.object.get("metadata", "finalizers").([]any); len(finalizers) > 0 {
		if first, ok := finalizers[0].(string); ok {
			verdict.Message += ", and waits for the finalizer " + first
		}
	}
	return verdict
}

// tidy makes others' words fit for a condition and a table: a CamelCase reason, and one bounded line of plain text.
func tidy(verdict muster.Verdict) muster.Verdict {
	const longestReason = 128
	verdict.Reason = cmp.Or(camelCase(verdict.Reason[:min(len(verdict.Reason), longestReason)]), string(verdict.State))
	verdict.Message = text.Excerpt(verdict.Message)
	return verdict
}

func camelCase(words string) string {
	parts := strings.FieldsFunc(words, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	shouted := words == strings.ToUpper(words)
	for i, part := range parts {
		if shouted {
			part = strings.ToLower(part)
		}
		parts[i] = strings.ToUpper(part[:1]) + part[1:]
	}
	return strings.TrimLeft(strings.Join(parts, ""), "0123456789")
}
