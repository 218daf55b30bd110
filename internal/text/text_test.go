package text

import "testing"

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
