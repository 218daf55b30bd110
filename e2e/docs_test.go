package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster.dev/muster/e2e/harness"
)

// TestDocs follows the getting-started page from where the fleet exists, and applies every example.
func TestDocs(t *testing.T) {
	page, err := os.ReadFile("../docs/getting-started.md")
	if err != nil {
		t.Fatal(err)
	}
	_, steps, _ := strings.Cut(string(page), "\n## Deliver\n")
	var commands strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(steps, -1) {
		commands.WriteString(block[1])
	}
	script := filepath.Join(t.TempDir(), "getting-started.sh")
	checkout, err := filepath.Abs("..")
	if err == nil {
		err = os.WriteFile(script, []byte(commands.String()), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	harness.Shared(t).RunAlone(t, "testdata/docs", "CHECKOUT="+checkout, "GETTING_STARTED="+script)
}
