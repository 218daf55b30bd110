package text

import (
	"strings"
	"testing"
)

func TestPlain(t *testing.T) {
	for in, want := range map[string]string{
		"pod nginx-6c9d, 東京":      "pod nginx-6c9d, 東京",
		"one\ntwo\tthree\rfour":   "one two three four",
		"\x1b[2Jcleared\a":        "[2Jcleared",
		"\u009b31mred":            "31mred",
		"\x9b31m":                 "\ufffd31m",
		"\u202eyhtlaeH\u202c\x00": "yhtlaeH",
	} {
		if got := Plain(in); got != want {
			t.Errorf("Plain(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for in, want := range map[string]string{
		"\a one\n\ttwo \x1b[2J\u202e": "one two [2J",
		strings.Repeat("x", 512):      strings.Repeat("x", 512),
		strings.Repeat("東", 200):      strings.Repeat("東", 169) + "…",
	} {
		if got := Excerpt(in); got != want {
			t.Errorf("Excerpt(%q) = %q, want %q", in, got, want)
		}
	}
}
