//go:build long

package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster.dev/muster/e2e/harness"
)

// notRun gives the reason for each block of commands that testdata/docs/walk.txtar leaves out.
// The tests of internal/cli still parse their muster commands.
var notRun = map[string]string{
	"README/muster":                 "it runs the demo and these tests",
	"cli/in-a-pipeline-2":           "it waits for two minutes; status_stable.txtar runs it with less",
	"cli/muster-prune":              "it asks at a terminal; prune.txtar runs it",
	"cli/muster-status-3":           "it needs a retained claim; prune.txtar shows one",
	"custom-resources/accuracy":     "it needs a file of labelled cases",
	"getting-started/run-a-hub":     "it takes a fixed port; the fleet's hub stands in",
	"getting-started/run-a-hub-2":   "the fleet's hub stands in",
	"install/a-controller":          "TestChart installs it with a stand-in image",
	"install/a-hub":                 "TestChart installs it with a stand-in image",
	"install/a-hub-2":               "it needs the folder of a hub that has started",
	"install/a-hub-under-systemd":   "it changes the machine",
	"install/an-agent":              "TestChart installs it with a stand-in image",
	"install/an-image":              "it pulls images; TestRealNodes builds the same file over another base",
	"install/binaries":              "it builds Kubernetes four times",
	"install/binaries-2":            "it changes the machine; kubectl_plugin.txtar links it elsewhere",
	"kubefed/moving-over":           "takeover.txtar does it on a host of its own",
	"operations/backup-and-restore": "recovery.txtar does it in other folders",
	"operations/high-availability":  "TestOperations does it on loopback",
	"operations/operating-a-hub":    "it listens beyond loopback",
	"performance/performance":       "they are benchmarks",
	"reliability/reliability":       "they are tests",

	"reliability/the-simulation-of-deletions": "they are tests",

	"sandbox/the-demo-and-its-sandbox": "it runs until it is stopped; TestDemoOnce runs it",
	"security/users-and-roles":         "TestOperations does it with a provider of its own",
	"ui/speed":                         "it is a benchmark",
	"ui/the-web-page":                  "they run until they are stopped; TestPage runs them",
}

var (
	headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]*)|^ *```(\\w*)\n(.*?)^ *```")
	notInSlug      = regexp.MustCompile(`[^a-z0-9]+`)
	// promptLine is a command of a console block, and the column names that it is shown to print.
	promptLine = regexp.MustCompile(`(?m)^\$ (.*)\n((?:[A-Z-]{2,} +)*)`)
)

// TestDocs runs the commands in the docs, has the hub validate their manifests, and applies every example.
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("jq is not on the PATH")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	walk, err := os.ReadFile("testdata/docs/walk.txtar")
	must(err)
	checkout, err := filepath.Abs("../..")
	must(err)
	pages, err := filepath.Glob("../../docs/*.md")
	must(err)

	dir := t.TempDir()
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		must(err)
		for name, content := range blocks(strings.TrimSuffix(filepath.Base(page), ".md"), string(text)) {
			if run := strings.Contains(string(walk), "$DOCS/"+name+"\n"); filepath.Ext(name) == "" && run == (notRun[name] != "") {
				t.Errorf("%s must be either run in walk.txtar or listed in notRun", name)
			}
			must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	harness.Shared(t).RunAlone(t, "testdata/docs", "CHECKOUT="+checkout, "DOCS="+dir)
}

// blocks returns a page's scripts and whole manifests, each named after its heading.
func blocks(page, text string) map[string]string {
	found, heading := map[string]string{}, ""
	add := func(extension, content string) {
		name := page + "/" + heading + extension
		for n := 2; found[name] != ""; n++ {
			name = fmt.Sprint(page, "/", heading, "-", n, extension)
		}
		found[name] = content
	}
	for _, match := range headingOrBlock.FindAllStringSubmatch(text, -1) {
		switch language, content := match[2], match[3]; {
		case match[1] != "":
			heading = notInSlug.ReplaceAllString(strings.ToLower(match[1]), "-")
		case language == "sh":
			add("", content)
		case language == "console":
			add("", replay(content))
		case language == "yaml" && strings.HasPrefix(content, "apiVersion:"):
			add(".yaml", content)
		}
	}
	return found
}

// replay returns a script that runs a console block's commands, and fails if a table has other columns than those shown.
func replay(console string) string {
	var script strings.Builder
	for _, match := range promptLine.FindAllStringSubmatch(console, -1) {
		if columns := strings.Fields(match[2]); len(columns) > 0 {
			fmt.Fprintf(&script, "%s | tee shown\ngrep -qE '^%s' shown\n", match[1], strings.Join(columns, " +"))
		} else {
			fmt.Fprintln(&script, match[1])
		}
	}
	return script.String()
}
