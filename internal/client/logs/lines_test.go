package logs

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func printed(t *testing.T, timestamps bool, streams ...io.Reader) string {
	t.Helper()
	var out strings.Builder
	var position cursor
	for _, stream := range streams {
		p := &printer{prefix: "> ", timestamps: timestamps, isNew: position.resume(), write: func(lines []byte) error {
			_, err := out.Write(lines)
			return err
		}}
		if err := p.copy(stream); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatal(err)
		}
	}
	return out.String()
}

func TestALogThatBreaksOffIsPrintedOnce(t *testing.T) {
	const log = "2026-01-01T10:00:00.1Z a\n2026-01-01T10:00:00.2Z b\n2026-01-01T10:00:00.2Z b\n2026-01-01T10:00:00.3Z \n2026-01-01T10:00:01Z c\n"
	for _, c := range []struct{ log, want string }{{log, "> a\n> b\n> b\n> \n> c\n"}, {"no\ntimes\ntimes\n", "> no\n> times\n> times\n"}} {
		for cut := range len(c.log) + 1 {
			broken := io.MultiReader(strings.NewReader(c.log[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))
			if got := printed(t, false, broken, strings.NewReader(c.log), strings.NewReader(c.log)); got != c.want {
				t.Errorf("broken after %q: got %q", c.log[:cut], got)
			}
		}
	}
}

func TestLines(t *testing.T) {
	const early, late = "2026-01-01T10:00:00Z ", "2026-01-01T10:00:01Z "
	long := strings.Repeat("x", longestLine)
	for name, c := range map[string]struct {
		timestamps bool
		log, want  string
	}{
		"times on request":   {true, early + "a\n", "> " + early + "a\n"},
		"a time of its own":  {false, early + late + "a\n", "> " + late + "a\n"},
		"times out of order": {false, late + "a\n" + early + "b\n", "> a\n> b\n"},
		"no last line end":   {false, early + "a\r\n" + late + "b", "> a\n> b\n"},
		"escapes":            {false, early + "\x1b[31ma\x1b]0;b\a\n", "> a]0;b\n"},
		"an endless line":    {false, long + "y", "> " + long + "\n> y\n"},
	} {
		if got := printed(t, c.timestamps, strings.NewReader(c.log)); got != c.want {
			t.Errorf("%s: got %.100q", name, got)
		}
	}
}
