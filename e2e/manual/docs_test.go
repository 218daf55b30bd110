//go:build long

package manual

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster.dev/muster/e2e/harness"
)

// notRun gives the reason for each block of commands that the scripts in testdata/docs leave out. No guide has one.
// The tests of internal/cli/server still parse their muster commands.
var notRun = map[string]string{
	"README/muster":                    "it builds the plugin; TestKubectlPlugin runs it from an archive",
	"README/muster-2":                  "it runs the demo and these tests",
	"custom-resources/accuracy":        "it needs a file of labelled cases",
	"install/a-controller":             "TestChart installs it with a stand-in image",
	"install/a-hub":                    "TestChart installs it with a stand-in image",
	"install/a-hub-2":                  "it needs the folder of a hub that has started",
	"install/a-hub-under-systemd":      "it changes the machine",
	"install/an-agent":                 "TestChart installs it with a stand-in image",
	"install/an-image":                 "it pulls images; TestRealNodes builds the same file over another base",
	"install/binaries":                 "it builds Kubernetes again",
	"operations/high-availability":     "TestOperations does it on loopback",
	"operations/operating-a-hub":       "it listens beyond loopback",
	"reliability/chaos":                "it is a test",
	"reliability/simulation":           "it is a test",
	"sandbox/the-demo-and-its-sandbox": "it runs until it is stopped; TestDemoOnce runs it",
	"security/users-and-roles":         "TestOperations does it with a provider of its own",
}

var (
	headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]*)|^ *```(\\w*)\n(.*?)^ *```")
	notInSlug      = regexp.MustCompile(`[^a-z0-9]+`)
	// promptLine is a command of a console block, and the column names that it is shown to print.
	promptLine = regexp.MustCompile(`(?m)^\$ (.*)\n((?:[A-Z-]{2,} +)*)`)
)

// TestDocs runs the commands in the docs, has the hub validate their manifests, and applies every example.
func TestDocs(t *testing.T) {
	for _, program := range []string{"jq", "helm"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, " is not on the PATH")
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var walk []byte
	scripts, err := filepath.Glob("testdata/docs/*.txtar")
	must(err)
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		must(err)
		walk = append(walk, text...)
	}
	checkout, err := filepath.Abs("../..")
	must(err)
	pages, err := filepath.Glob("../../docs/*.md")
	must(err)

	guides, err := filepath.Glob("../../docs/guides/*.md")
	must(err)
	dir := t.TempDir()
	for _, page := range slices.Concat(pages, guides, []string{"../../README.md"}) {
		text, err := os.ReadFile(page)
		must(err)
		for name, content := range blocks(strings.TrimSuffix(filepath.Base(page), ".md"), string(text)) {
			run := regexp.MustCompile(`\$DOCS/` + name + `\s`).Match(walk)
			if filepath.Ext(name) == "" && run == (notRun[name] != "") {
				t.Errorf("%s must be either run in testdata/docs or listed in notRun", name)
			}
			must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	harness.Shared(t).RunAlone(t, "testdata/docs", "CHECKOUT="+checkout, "DOCS="+dir, "URL="+receiver.URL)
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
