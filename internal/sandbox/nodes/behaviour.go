package nodes

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"
)

// The annotations that steer a pod. They may stand on the pod, its namespace or its node, and the last of these wins.
const (
	startDelayAnnotation = "sandbox.muster.dev/start-delay"
	stopDelayAnnotation  = "sandbox.muster.dev/stop-delay"
	pullAnnotation       = "sandbox.muster.dev/pull"
	readyAnnotation      = "sandbox.muster.dev/ready"
	runForAnnotation     = "sandbox.muster.dev/run-for"
	exitCodeAnnotation   = "sandbox.muster.dev/exit-code"
	oomKillAnnotation    = "sandbox.muster.dev/oom-kill"
	crashesAnnotation    = "sandbox.muster.dev/crashes"
	liveAnnotation       = "sandbox.muster.dev/live"
	evictAfterAnnotation = "sandbox.muster.dev/evict-after"
	messageAnnotation    = "sandbox.muster.dev/termination-message"
)

// forever is longer than any sandbox runs, and short enough to add to.
const forever = 10 * 365 * 24 * time.Hour

// steering is the annotations that bear on one pod. A value that does not parse counts as absent.
type steering map[string]string

func (s steering) duration(key string) (time.Duration, bool) {
	if s[key] == "forever" {
		return forever, true
	}
	d, err := time.ParseDuration(s[key])
	return d, err == nil
}

// run is what a container does once it has started.
type run struct {
	lasts     time.Duration
	exitCode  int32
	oomKilled bool
}

// killed is how a container ends when the kubelet has to kill it.
var killed = run{exitCode: 137}

// steer lays the annotations over what the container's command would do.
func (s steering) steer(r run) run {
	if code, err := strconv.ParseUint(s[exitCodeAnnotation], 10, 8); err == nil {
		r = run{exitCode: int32(code)}
	}
	if s[oomKillAnnotation] == "true" {
		r = run{exitCode: 137, oomKilled: true}
	}
	if d, ok := s.duration(runForAnnotation); ok {
		r.lasts = d
	}
	return r
}

// recovered says whether a container that has ended this many times has had all the crashes that it was to have.
func (s steering) recovered(ended int32) bool {
	crashes, err := strconv.ParseInt(s[crashesAnnotation], 10, 32)
	return err == nil && int64(ended) >= crashes
}

var (
	statementPattern = regexp.MustCompile(`(&&|\|\||[;\n]|^)([^;\n&|]*)`)
	endlessPattern   = regexp.MustCompile(`^(while (true|:|sleep .*)|tail -[fF].*|sleep inf(inity)?)$`)
)

// interpret guesses what a command does. It follows sleep, exit and false through `;`, `&&` and `||`, and
// takes any other program to succeed at once, or, as the last program of a server, to run forever.
func interpret(command []string, server bool) run {
	return trace(command, server, func(time.Duration, []string) {})
}

// trace is interpret, and tells visit of each statement that runs, with the time since the start.
func trace(command []string, server bool, visit func(after time.Duration, words []string)) run {
	if i := slices.IndexFunc(command, func(word string) bool { return slices.Contains([]string{"-c", "-ec", "-ce"}, word) }); i >= 0 {
		command = command[i+1:]
	}
	var r run
	serving := server
	for _, match := range statementPattern.FindAllStringSubmatch(strings.Join(command, " "), -1) {
		operator, words := match[1], strings.Fields(match[2])
		if len(words) == 0 || operator == "&&" && r.exitCode != 0 || operator == "||" && r.exitCode == 0 {
			continue
		}
		visit(r.lasts, words)
		if endlessPattern.MatchString(strings.Join(words, " ")) {
			return run{lasts: forever}
		}
		switch program, argument := path.Base(words[0]), words[len(words)-1]; program {
		case "exit":
			if code, err := strconv.ParseUint(argument, 10, 8); err == nil {
				r.exitCode = int32(code)
			}
			return r
		case "false":
			r.exitCode, serving = 1, false
		case "sleep":
			r.lasts, r.exitCode, serving = min(r.lasts+sleepTime(argument), forever), 0, false
		default:
			r.exitCode, serving = 0, server
		}
	}
	if serving {
		r.lasts = forever
	}
	return r
}

func sleepTime(argument string) time.Duration {
	for _, text := range []string{argument, argument + "s"} {
		if d, err := time.ParseDuration(text); err == nil {
			return min(d, forever)
		}
	}
	return forever
}

// absentPattern matches the names of images and the paths of pages that are not there.
var absentPattern = regexp.MustCompile(`does-?not-?exist|non-?existent|no-?such|typo`)

// canPull takes every image to exist unless its name says otherwise.
func (s steering) canPull(image reference.Named) bool {
	return s[pullAnnotation] != "fail" && !absentPattern.MatchString(image.String())
}
