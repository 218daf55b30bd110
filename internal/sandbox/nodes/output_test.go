package nodes

import (
	"slices"
	"testing"
	"time"
)

func TestOutput(t *testing.T) {
	const second = time.Second
	for script, want := range map[string][]line{
		"nginx":                                      nil,
		`echo "no database" >&2; exit 1`:             {{0, "no database"}},
		"echo a 1>&2\necho code 1 > /dev/stderr":     {{0, "a"}, {0, "code 1"}},
		"echo a; sleep 2; echo b; sleep 2; echo c":   {{0, "a"}, {2 * second, "b"}},
		"false && echo a; exit 1; echo b":            nil,
		`printf 'a\tb\nc\n'; echo 'a\tb'`:            {{0, "a\tb"}, {0, "c"}, {0, `a\tb`}},
		"sleep 1; while :; do echo a; sleep 2; done": {{second, "a"}, {3 * second, "a"}},
	} {
		if got := output([]string{"sh", "-c", script}, 3*second); !slices.Equal(got, want) {
			t.Errorf("%q prints %v, want %v", script, got, want)
		}
	}
	if got := output([]string{"sh", "-c", "while true; do echo a; done"}, forever); len(got) != keptRounds+1 {
		t.Errorf("an endless loop's log has %d lines", len(got))
	}
}
