package kinds

import (
	"strings"
	"unicode"
)

// tone is the kind of news that a phrase brings. Where its words differ, the later constant wins.
type tone int

const (
	neutral tone = iota
	// begun is a first step, such as Created. It is good news as a phase, but as a condition others should follow it.
	begun
	good
	// lacking is the absence of good news, such as NotReady.
	lacking
	busy
	halted
	bad
)

var vocabulary = func() map[string]tone {
	all := map[string]tone{}
	for tone, words := range map[tone]string{
		begun: `created initialized launched prepared resolved scheduled started updated`,
		good: `accepted active admitted alive applied approved attached available bound complete completed configured connected current
			deployed done established registered valid validated
			finished green healthy installed issued live normal ok online operational passed passing programmed provisioned published ready
			reachable reconciled running serving stable succeed succeeded success successful successfully sync synced synchronized up`,
		lacking: `inactive incomplete insufficient offline outdated partial partially stale unavailable unbound unready unsynced yellow`,
		busy:    `await init inprogress progress queued requested retry submitted wait`,
		halted:  `halted hibernated pause paused stopped suspend suspended`,
		bad: `abnormal aborted backoff bad blocked broken canceled cancelled cannot conflict conflicted conflicts corrupt corrupted crash crashed
			crashing critical dead degraded denied disconnected err errored error errors exceeded exception expired fail failed failing fails failure
			failures fatal fault faulted forbidden illegal incompatible invalid lost misconfigured mismatch missing red refused rejected revoked stalled
			stuck terminal timedout timeout unable unauthorized unhealthy unreachable unrecoverable unschedulable unsuccessful unsupported`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = tone
		}
	}
	// These end in "ing" and are no activity.
	for word := range strings.FieldsSeq(`being billing binding during existing logging mapping matching monitoring networking nothing
		ping ring routing setting something string thing tracing using warning`) {
		all[word] = neutral
	}
	return all
}()

// longestPhrase is how much of a phrase is read.
const longestPhrase = 200

// toneOf reads a phrase by whole words, so that "Installed" is not "stalled".
func toneOf(phrase string) tone {
	overall, previous, sinceNot := neutral, "", longestPhrase
	for word := range wordsOf(phrase[:min(len(phrase), longestPhrase)]) {
		t, known := vocabulary[word]
		if !known && strings.HasSuffix(word, "ing") {
			t = busy
		}
		switch sinceNot++; {
		case word == "not" || word == "no" || word == "non" || word == "without":
			sinceNot = 0
		case previous == "not" && (word == "found" || word == "allowed" || word == "permitted" || word == "supported"),
			previous == "could" && word == "not", previous == "timed" && word == "out":
			t = bad
		case previous == "of" && (word == "sync" || word == "date"):
			t = lacking
		case word == "up" && overall == busy, word == "yet":
			t = busy
		case sinceNot <= 2:
			t = t.negated()
		}
		overall, previous = max(overall, t), word
	}
	return overall
}

// phaseTones are the words that say more as a phase than in a condition.
var phaseTones = map[string]tone{"new": busy, "scheduled": busy, "disabled": halted, "enabled": good, "warn": bad, "warning": bad, "down": bad}

func toneOfPhase(phase string) tone {
	overall := toneOf(phase)
	for word := range wordsOf(phase[:min(len(phase), longestPhrase)]) {
		if t := phaseTones[word]; overall != busy {
			overall = max(overall, t)
		}
	}
	return overall
}

// firstWord and lastWord are empty for a phrase that has none.
func firstWord(phrase string) string {
	for word := range wordsOf(phrase) {
		return word
	}
	return ""
}

func lastWord(phrase string) (last string) {
	for word := range wordsOf(phrase) {
		last = word
	}
	return last
}

func (t tone) negated() tone {
	if t == good || t == begun {
		return lacking
	}
	return neutral
}

// wordsOf splits at anything but letters and where CamelCase begins a word, and yields lower case.
func wordsOf(phrase string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		start := 0
		for i := range len(phrase) + 1 {
			letter := i < len(phrase) && isLetter(phrase[i])
			if letter && !beginsWord(phrase, i) {
				continue
			}
			if start < i && !yield(strings.ToLower(phrase[start:i])) {
				return
			}
			if start = i; !letter {
				start++
			}
		}
	}
}

func beginsWord(phrase string, i int) bool {
	return i > 0 && unicode.IsUpper(rune(phrase[i])) &&
		(unicode.IsLower(rune(phrase[i-1])) || i+1 < len(phrase) && unicode.IsLower(rune(phrase[i+1])))
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
