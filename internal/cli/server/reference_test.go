package server

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/cli"
)

var update = flag.Bool("update", false, "rewrite docs/reference")

const checkout = "../../../"

func TestReference(t *testing.T) {
	for name, page := range map[string]string{
		"commands": commandsPage(t), "fields": fieldsPage(t), "output": outputPage(t), "metrics": metricsPage(t),
	} {
		file := checkout + "docs/reference/" + name + ".md"
		page = "<!-- hack/generate.sh writes this page from the code. -->\n\n" + page
		if *update {
			if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if stored, _ := os.ReadFile(file); string(stored) != page {
			t.Errorf("run hack/generate.sh for %s:\n%s", file, cmp.Diff(string(stored), page))
		}
	}
}

func commandsPage(t *testing.T) string {
	t.Helper()
	var page strings.Builder
	root := cli.NewRootCommand(genericiooptions.NewTestIOStreamsDiscard(), All())
	fmt.Fprintf(&page, "# Commands\n\nEvery command takes:\n\n```text\n%s```\n", root.PersistentFlags().FlagUsages())
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		about := cmd.Long
		if about == "" {
			about = cmd.Short
		}
		fmt.Fprintf(&page, "\n### %s\n\n```text\n%s\n\n%s\n\nExamples:\n%s\n", cmd.CommandPath(), cmd.UseLine(), about, cmd.Example)
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			page.WriteString("\nFlags:\n" + flags)
		}
		page.WriteString("```\n")
		for _, child := range cmd.Commands() {
			describe(child)
		}
	}
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other"}) {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(cmd)
			}
		}
	}
	return page.String()
}

// metricsPage reads the source, since a metric with labels shows nowhere else until it has a value.
func metricsPage(t *testing.T) string {
	t.Helper()
	var source []byte
	for _, file := range []string{"metrics.go", "copies.go"} {
		text, err := os.ReadFile(checkout + "internal/engine/metrics/" + file)
		if err != nil {
			t.Fatal(err)
		}
		source = append(source, text...)
	}
	page := "# Metrics\n\nThese are beside kube-apiserver's own. Only the leading replica has those of workloads and members.\n\n" +
		"| Metric | Labels | Measures |\n|---|---|---|\n"
	row := func(name, labels, help string) {
		page += fmt.Sprintf("| `muster_%s` | %s | %s |\n", name, strings.Trim(strings.ReplaceAll(labels, `"`, ""), ", "), help)
	}
	for _, m := range regexp.MustCompile(`Name: "(\w+)", Help: "([^"]+)".*\n\t}(?:, \[\]string{(.*)})?`).FindAllStringSubmatch(string(source), -1) {
		row(m[1], m[3], m[2])
	}
	for _, m := range regexp.MustCompile(`= describe(Copy)?\("(\w+)", "([^"]+)"(.*)\)`).FindAllStringSubmatch(string(source), -1) {
		row(m[2], map[string]string{"Copy": "group, kind, namespace, name, cluster"}[m[1]]+m[4], m[3])
	}
	return page
}
