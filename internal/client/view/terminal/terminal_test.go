package terminal

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// fleet is the snapshot in testdata/fleet.yaml, which is also a sample of the public JSON.
func fleet(t *testing.T) *view.Snapshot {
	t.Helper()
	data, err := os.ReadFile("testdata/fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	snapshot := &view.Snapshot{Time: time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)}
	if err := yaml.UnmarshalStrict(data, snapshot); err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs (-update rewrites it); got:\n%s\nwant:\n%s", path, got, want)
	}
}

// both prints the default and the wide form.
func both(style Style, render func(Style) string) string {
	narrow := render(style)
	style.Wide = true
	return narrow + "\n-- wide --\n" + render(style)
}

func TestLists(t *testing.T) {
	s := fleet(t)
	golden(t, "workloads", both(Style{Namespaces: true}, func(style Style) string { return Workloads(s, style) }))
	golden(t, "clusters", both(Style{}, func(style Style) string { return Clusters(s, style) }))
	golden(t, "types", both(Style{}, func(style Style) string { return Types(s, style) }))
}

func TestCopies(t *testing.T) {
	s := fleet(t)
	var all strings.Builder
	for _, w := range s.Workloads {
		fmt.Fprintf(&all, "== %s ==\n%s\n", w.Ref(), both(Style{}, func(style Style) string { return Copies(s, w, style) }))
	}
	golden(t, "copies", all.String())
}

func TestManyClustersFold(t *testing.T) {
	w := view.Workload{
		Kind: "Deployment", Name: "api", Replicas: &muster.Replicas{Desired: 41, Current: 41, Ready: 29, UpToDate: 41, Available: 29},
		Verdict: muster.Degraded.Because("Unschedulable", "edge-14: no node has room (and 5 more Degraded)"),
	}
	present := view.Type{APIVersion: "example.com/v1", Kind: "Widget"}
	for i := range 20 {
		c := view.Copy{Cluster: fmt.Sprintf("edge-%02d", i), Verdict: muster.Verdict{State: muster.Healthy}}
		c.Replicas = &muster.Replicas{Desired: 2, Current: 2, Ready: 2, UpToDate: 2, Available: 2}
		presence := view.Presence{Cluster: c.Cluster, Presence: muster.Present}
		switch {
		case i == 3:
			c.Replicas = &muster.Replicas{Desired: 3, Current: 3, Ready: 3, UpToDate: 3, Available: 3}
			presence.Presence = muster.NotPresent
		case i >= 14:
			c.Verdict, c.Replicas.Ready, c.Replicas.Available = muster.Degraded.Because("Unschedulable", "no node has room"), 0, 0
		}
		w.Copies, present.Clusters = append(w.Copies, c), append(present.Clusters, presence)
	}
	s := &view.Snapshot{Types: []view.Type{present}}
	golden(t, "folded", Types(s, Style{})+"\n"+both(Style{}, func(style Style) string { return Copies(s, w, style) }))
}

func TestColorKeepsTheColumns(t *testing.T) {
	s := fleet(t)
	colored := Workloads(s, Style{Color: true})
	if !strings.Contains(colored, "\x1b[31mDegraded\x1b[0m") {
		t.Errorf("Degraded is not red in %q", colored)
	}
	if got, want := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(colored, ""), Workloads(s, Style{}); got != want {
		t.Errorf("without its colours the table is\n%s\nwant\n%s", got, want)
	}
}

func TestJSONKeepsEveryField(t *testing.T) {
	got, err := YAML(fleet(t))
	if err != nil {
		t.Fatal(err)
	}
	sample, err := os.ReadFile("testdata/fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	gotJSON, _ := yaml.YAMLToJSON([]byte(got))
	if wantJSON, err := yaml.YAMLToJSON(sample); err != nil || string(gotJSON) != string(wantJSON) {
		t.Errorf("got\n%s\nwant\n%s (%v)", gotJSON, wantJSON, err)
	}
}

func TestNoControlCharacterGetsThrough(t *testing.T) {
	const noisy = "a\x1b[2J\u009b\r\u202e\x7fb"
	verdict := muster.Verdict{State: muster.Degraded, Reason: noisy, Message: noisy}
	w := view.Workload{Kind: noisy, Name: noisy, Policy: noisy, Rule: noisy, Omitted: noisy, Verdict: verdict}
	w.Copies = []view.Copy{{Cluster: noisy, Verdict: verdict, Overrides: []string{noisy}}}
	w.Retained = []view.RetainedCopy{{Cluster: noisy, Reason: noisy, Message: noisy}}
	s := &view.Snapshot{
		Workloads: []view.Workload{w},
		Clusters:  []view.Cluster{{Name: noisy, Version: noisy, Reason: noisy, Message: noisy}},
		Types:     []view.Type{{Kind: noisy, Clusters: []view.Presence{{Cluster: noisy, OtherVersions: []string{noisy}}}}},
	}
	encoded, jsonErr := JSON(s)
	document, yamlErr := YAML(s)
	if jsonErr != nil || yamlErr != nil {
		t.Fatal(jsonErr, yamlErr)
	}
	wide := Style{Wide: true}
	// YAML has its own idea of what is printable, which takes in the marks that reorder text.
	for _, output := range []string{Workloads(s, wide), Copies(s, w, wide), Clusters(s, wide), Types(s, wide), encoded, strings.ReplaceAll(document, "\u202e", "")} {
		if strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("a control character is in %q", output)
		}
	}
	var decoded view.Snapshot
	if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || decoded.Workloads[0].Message != noisy {
		t.Errorf("the JSON lost the message: %s (%v)", encoded, err)
	}
}
