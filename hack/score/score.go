package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// labelled is one line of the file. The rules see only Object and Now.
type labelled struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	// Want is a state, or NotHealthy for any but Healthy and Unknown.
	Want     muster.State   `json:"want"`
	Disputed bool           `json:"disputed"`
	Object   map[string]any `json:"object"`
	Now      time.Time      `json:"now"`
}

// readCases returns the undisputed cases.
func readCases(path string) ([]labelled, error) {
	content, err := os.ReadFile(path) //nolint:gosec // the user names the file
	if err != nil {
		return nil, err
	}
	var cases []labelled
	for i, line := range bytes.Split(content, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c := labelled{Now: time.Now()}
		if err := json.Unmarshal(line, &c); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
		if !c.Disputed {
			cases = append(cases, c)
		}
	}
	return cases, nil
}

var builtInGroups = []string{
	"", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps", "autoscaling", "batch", "extensions", "networking.k8s.io", "policy",
}

func (c *labelled) custom() bool { return !slices.Contains(builtInGroups, c.Group) }

// heldOut picks a third of the custom groups, whose cases are not to be read while the rules are tuned.
func (c *labelled) heldOut() bool { return c.custom() && sha256.Sum256([]byte(c.Group))[0]%3 == 0 }

func (c *labelled) accepts(state muster.State) bool {
	return state == c.Want || c.Want == "NotHealthy" && state != muster.Healthy && state != muster.Unknown
}

var parts = []struct {
	name     string
	includes func(*labelled) bool
}{
	{"all", func(*labelled) bool { return true }},
	{"tuning", func(c *labelled) bool { return !c.heldOut() }},
	{"held out", (*labelled).heldOut},
}

type trial struct {
	name       string
	rules      *kinds.Rules
	customOnly bool
}

var trials = []trial{{"all rules", kinds.Default(), false}, {"generic rule", kinds.Generic(), true}}

type score struct {
	exact share
	// falselyHealthy is out of the cases that are not labelled Healthy.
	falselyHealthy share
	// falseAlarms is out of those that are. An alarm is Degraded, Missing or Progressing.
	falseAlarms share
	// suspended is out of the same. Some sources call a paused object Healthy, where muster has a word for it.
	suspended share
	misses    []miss
}

type miss struct {
	*labelled
	got workload.Reading
}

func (t trial) score(cases []labelled, includes func(*labelled) bool) score {
	var s score
	for i := range cases {
		c := &cases[i]
		if !includes(c) || t.customOnly && !c.custom() {
			continue
		}
		object := &unstructured.Unstructured{Object: c.Object}
		got := t.rules.For(object.GroupVersionKind(), nil).Read(object, c.Now)
		s.exact.count(c.accepts(got.State))
		if c.Want == muster.Healthy {
			s.falseAlarms.count(slices.Contains([]muster.State{muster.Degraded, muster.Missing, muster.Progressing}, got.State))
			s.suspended.count(got.State == muster.Suspended)
		} else {
			s.falselyHealthy.count(got.State == muster.Healthy)
		}
		if !c.accepts(got.State) {
			s.misses = append(s.misses, miss{c, got})
		}
	}
	return s
}

type share struct{ hits, of int }

func (s *share) count(hit bool) {
	if s.of++; hit {
		s.hits++
	}
}

func (s share) percent() float64 { return 100 * float64(s.hits) / float64(max(s.of, 1)) }

func (s share) String() string { return fmt.Sprintf("%.1f%% (%d/%d)", s.percent(), s.hits, s.of) }
