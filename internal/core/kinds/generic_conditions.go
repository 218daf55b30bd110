package kinds

import (
	"cmp"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
)

var (
	// summaries are the conditions that speak for the whole object.
	summaries = []string{"Ready", "Available", "Healthy", "Succeeded", "Complete", "Completed"}
	// decisions are the conditions that are false because something was refused.
	decisions = []string{"Accepted", "Admitted", "Valid", "Validated"}
)

func (c condition) sumsUp() bool { return slices.Contains(summaries, c.name) }

func (n *news) readConditions(s *subject, all conditions) {
	vouched := false
	for _, c := range all {
		if c.sumsUp() {
			vouched = vouched || c.status == isTrue
			n.readCondition(s, c)
		}
	}
	for _, c := range all {
		// Beside a true summary, an old condition is a leftover, and a false one that names no trouble is a feature not in use.
		if !c.sumsUp() && (!vouched || !s.predates(c) && (c.status == isTrue || c.namesTrouble())) {
			n.readCondition(s, c)
		}
	}
}

func (c condition) namesTrouble() bool {
	reason := toneOf(c.reason)
	return reason == bad || reason == busy || slices.Contains([]string{"ready", "healthy"}, lastWord(c.name))
}

func (n *news) readCondition(s *subject, c condition) {
	switch verdict := c.verdict(); {
	case s.predates(c):
		n.add(notObserved(s))
	case verdict.State == muster.Healthy && toneOf(c.name) == begun:
		n.hint = cmp.Or(n.hint, muster.Progressing.Because(c.name, "no condition yet says that it is ready"))
	case verdict.State == muster.Healthy && s.stillRunning(c.name):
		n.hint = c.means(muster.Progressing)
	case verdict.State == "" && c.status == isFalse && toneOf(c.name) == neutral && c.soundsLikeAGoal():
		n.hint = cmp.Or(n.hint, c.means(c.shortfall()))
	default:
		n.add(verdict)
	}
}

func (c condition) soundsLikeAGoal() bool {
	return strings.HasSuffix(c.name, "ed") || strings.HasSuffix(c.name, "able")
}

// verdict reads a condition by its polarity. It is zero for one that brings no news.
func (c condition) verdict() muster.Verdict {
	polarity, reason := toneOf(c.name), toneOf(c.reason)
	// Some controllers list only the conditions that hold, and give them no status.
	holds := c.status == isTrue || c.status == "" && polarity != good
	switch {
	case holds && (polarity == neutral || polarity == busy && reason == good):
	case holds && c.sumsUp() && reason == bad, holds && polarity == lacking && c.shortfall() == muster.Degraded:
		return c.means(muster.Degraded)
	case holds && c.name == "Running" && reason != bad && toneOf(c.message) == busy && firstWord(c.message) != "awaiting",
		holds && c.name == "Running" && c.message == "Running reconciliation":
		return c.means(muster.Progressing) // what runs is the controller, as in operators built on Ansible
	case holds:
		return c.means(stateOfTone[polarity])
	case polarity == good || polarity == begun:
		return c.means(c.shortfall())
	case polarity != bad && polarity != halted && c.status == isFalse && reason == bad:
		return c.means(muster.Degraded)
	}
	return muster.Verdict{}
}

// shortfall says how grave it is that something good is not so.
func (c condition) shortfall() muster.State {
	switch reason := toneOf(c.reason); {
	case reason == halted:
		return muster.Suspended
	case c.status != isFalse && c.status != isTrue, c.severity == "Info":
		return muster.Progressing
	case reason == bad, c.severity == "Error", toneOf(firstWord(c.message)) == bad:
		return muster.Degraded
	case reason == busy:
		return muster.Progressing
	case toneOf(c.message) == bad, slices.Contains(decisions, c.name):
		return muster.Degraded
	}
	return muster.Progressing
}
