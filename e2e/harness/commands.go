package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"muster.dev/muster/internal/sandbox"
)

// command makes a script command, which cannot be negated, of a method.
func command(run func(*script, *testscript.TestScript, []string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		ts.Check(run(ts.Value(scriptKey{}).(*script), ts, args))
	}
}

// program lets a script leave out `exec` before name.
func program(name string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) > 0 && strings.HasPrefix(args[len(args)-1], "&") {
			ts.Fatalf("to run in the background, write: exec %s", name)
		}
		switch err := ts.Exec(name, args...); {
		case err != nil && !negated:
			ts.Fatalf("%s: %v", name, err)
		case err == nil && negated:
			ts.Fatalf("%s succeeded, and should have failed", name)
		}
	}
}

// expand leaves other variables alone, since manifests hold shell commands.
func (s *script) expand(ts *testscript.TestScript, files []string) error {
	for _, file := range files {
		text := variable.ReplaceAllStringFunc(ts.ReadFile(file), func(reference string) string {
			return cmp.Or(ts.Getenv(strings.Trim(reference, "${}")), reference)
		})
		if err := os.WriteFile(ts.MkAbs(file), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\w+|\$\{\w+\}`)

func (s *script) hub(_ *testscript.TestScript, args []string) error {
	if len(args) != 1 {
		return errors.New("usage: hub kill|stop|start|freeze|thaw")
	}
	return s.disturb(args[0], sandbox.Hub)
}

func (s *script) member(_ *testscript.TestScript, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: member freeze|thaw|cut|restore|kill|stop|start NAME")
	}
	return s.disturb(args[0], args[1])
}

func (s *script) disturb(action, name string) error {
	if !s.alone {
		return errors.New("a script that disturbs the fleet must run alone")
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	switch action {
	case "freeze":
		return s.fleet.Freeze(name)
	case "thaw":
		return s.fleet.Thaw(name)
	case "cut":
		return s.fleet.Cut(ctx, name)
	case "restore":
		return s.fleet.Restore(ctx, name)
	case "kill":
		return s.fleet.Kill(name)
	case "stop":
		return s.fleet.Stop(name)
	case "start":
		return s.fleet.Start(ctx, name)
	default:
		return fmt.Errorf("unknown action %q", action)
	}
}
