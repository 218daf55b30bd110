package server

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/cli"
)

var (
	shellBlock    = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")
	musterCommand = regexp.MustCompile(`(?m)^\s*(?:\$ )?(?:muster|kubectl muster|go run \./cmd/muster) ([^|&;<>#\n]*)`)
	localLink     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../../*.md", "../../../docs/*.md", "../../../docs/*/*.md", "../../../e2e/*.md"} {
		files, _ := filepath.Glob(pattern) // the patterns are valid
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			texts[file] = string(text)
		}
	}
	return texts
}

func TestEveryDocumentedCommandParses(t *testing.T) {
	checked := 0
	for file, text := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for _, line := range musterCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", " "), -1) {
				checked++
				if err := parse(line[1]); err != nil {
					t.Errorf("%s: muster %s: %v", file, line[1], err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the docs show no command")
	}
}

func parse(line string) error {
	root := cli.NewRootCommand(genericiooptions.NewTestIOStreamsDiscard(), All())
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(strings.Fields(line))
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryLinkInTheDocsLeadsToAFile(t *testing.T) {
	for file, text := range pages(t) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(file), cmp.Or(link[1], filepath.Base(file)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", file, err)
			}
			if link[2] != "" && !hasHeading(target, link[2]) {
				t.Errorf("%s: %s has no heading %s", file, target, link[2])
			}
		}
	}
}

func hasHeading(file, anchor string) bool {
	text, _ := os.ReadFile(file) // a missing file has none
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(strings.ToLower(string(text)), -1) {
		if strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
