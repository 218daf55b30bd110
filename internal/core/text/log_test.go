package text

import "testing"

func TestLogLine(t *testing.T) {
	for line, want := range map[string]string{
		"\tat main.go:12  naïve\r\n":   "\tat main.go:12  naïve",
		"\x1b[1;31merror\x1b[0m: none": "error: none",
		"\x1b]0;title\a\x1b[2J":        "]0;title[2J",
		"one\r[east/other/app] two":    "one [east/other/app] two",
		"\u009b2J\u202eabc\x9b":        "2Jabc\ufffd",
	} {
		if got := LogLine(line); got != want {
			t.Errorf("%q becomes %q, want %q", line, got, want)
		}
	}
}
