package nodes

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// logAnnotation holds what each container prints when it starts.
const logAnnotation = "sandbox.muster.dev/log"

// keptRounds is how many rounds of an endless loop a log holds, as if the rest had been rotated away.
const keptRounds = 5000

var (
	loopPattern = regexp.MustCompile(`(?s)while (?:true|:)\s*[;\n]\s*do\s(.*?)\bdone\b`)
	// redirection is what the split into statements leaves of ">&2", or its long form.
	redirection = regexp.MustCompile(`\s*\b1?>$|\s+1?>\s*(/dev/std(out|err))?$`)
)

// line is one line of output.
type line struct {
	// after is the time since the command's start.
	after time.Duration
	text  string
}

// output guesses what a command prints in its first span of time. It knows echo and printf, also in a `while true` loop.
func output(command []string, span time.Duration) (lines []line) {
	trace(command, false, func(after time.Duration, words []string) {
		if after > span {
			return
		}
		for _, text := range printed(words) {
			lines = append(lines, line{after, text})
		}
		if loop := loopPattern.FindStringSubmatch(strings.Join(command, " ")); loop != nil && words[0] == "while" {
			lines = append(lines, repeat([]string{"-c", loop[1]}, after, span)...)
		}
	})
	return lines
}

func repeat(body []string, from, until time.Duration) (lines []line) {
	period := max(interpret(body, false).lasts, 100*time.Millisecond)
	round, last := output(body, period), (until-from)/period
	for n := max(last-keptRounds, 0); n <= last; n++ {
		for _, l := range round {
			if l.after += from + n*period; l.after <= until {
				lines = append(lines, l)
			}
		}
	}
	return lines
}

func printed(words []string) []string {
	program, text := path.Base(words[0]), redirection.ReplaceAllString(strings.Join(words[1:], " "), "")
	if program != "echo" && program != "printf" {
		return nil
	}
	text, escapes := strings.CutPrefix(text, "-e ")
	if text = strings.Trim(text, `"'`); escapes || program == "printf" {
		if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
			text = unescaped
		}
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// log is what one run of a container has printed within a span of time. The first run has the number 0.
func (s steering) log(c *corev1.Container, run int32, span time.Duration, exit *corev1.ContainerStateTerminated) (lines []line) {
	if !s.recovered(run) {
		for text := range strings.Lines(s[logAnnotation]) {
			lines = append(lines, line{0, strings.TrimSuffix(text, "\n")})
		}
		lines = append(lines, output(slices.Concat(c.Command, c.Args), span)...)
	}
	if len(lines) > 0 {
		return lines
	}
	lines = []line{{0, "starting " + c.Image + " (simulated)"}}
	if exit != nil && exit.ExitCode != 0 {
		lines = append(lines, line{span, cmp.Or(exit.Message, fmt.Sprintf("fatal: exiting with code %d", exit.ExitCode))})
	}
	return lines
}
