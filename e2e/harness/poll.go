package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Each try starts a process, so the pause between tries grows.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = time.Second
)

// probe is a command with an expectation of its output.
type probe struct {
	pattern *regexp.Regexp
	negated bool
	command []string

	stdout, stderr bytes.Buffer
}

// parseProbe reads [!] REGEXP COMMAND...
func parseProbe(args []string) (p *probe, err error) {
	p = &probe{negated: len(args) > 0 && args[0] == "!"}
	if p.negated {
		args = args[1:]
	}
	if len(args) < 2 {
		return nil, errors.New("want [!] REGEXP COMMAND")
	}
	p.command = args[1:]
	p.pattern, err = regexp.Compile("(?m)" + args[0])
	return p, err
}

// try runs the command once. A failed command never proves an absence, or a dead server would pass for an empty one.
func (p *probe) try(s *script, ts *testscript.TestScript) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// env finds the command on the script's PATH rather than on the test's.
	cmd := exec.CommandContext(ctx, "env", p.command...)
	cmd.Dir = ts.MkAbs(".")
	for _, key := range s.env {
		cmd.Env = append(cmd.Env, key+"="+ts.Getenv(key))
	}
	p.stdout.Reset()
	p.stderr.Reset()
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	err := cmd.Run()
	switch matches := p.pattern.MatchString(strings.TrimSuffix(p.stdout.String(), "\n")); {
	case err != nil && (p.negated || p.pattern.MatchString("")):
		return fmt.Errorf("the command failed: %w", err)
	case matches && p.negated:
		return fmt.Errorf("stdout matches %#q", p.pattern)
	case !matches && !p.negated:
		return fmt.Errorf("stdout does not match %#q", p.pattern)
	}
	return nil
}

// poll tries until over says so of the outcome, or until the time is up. It leaves the last output for the script.
func (p *probe) poll(s *script, ts *testscript.TestScript, limit time.Duration, over func(error) bool) error {
	deadline := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		err := p.try(s, ts)
		if over(err) || time.Now().After(deadline) {
			_, _ = p.stdout.WriteTo(ts.Stdout())
			_, _ = p.stderr.WriteTo(ts.Stderr())
			return err
		}
		time.Sleep(pause)
	}
}

func (s *script) eventually(ts *testscript.TestScript, args []string) (err error) {
	limit := patience
	if len(args) > 1 && args[0] == "-within" {
		if limit, err = time.ParseDuration(args[1]); err != nil {
			return err
		}
		args = args[2:]
	}
	p, err := parseProbe(args)
	if err != nil {
		return err
	}
	if err := p.poll(s, ts, limit, func(err error) bool { return err == nil }); err != nil {
		return fmt.Errorf("after %s: %w", limit, err)
	}
	return nil
}

func (s *script) consistently(ts *testscript.TestScript, args []string) error {
	if len(args) == 0 {
		return errors.New("usage: consistently DURATION [!] REGEXP COMMAND")
	}
	span, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	p, err := parseProbe(args[1:])
	if err != nil {
		return err
	}
	return p.poll(s, ts, span, func(err error) bool { return err != nil })
}
