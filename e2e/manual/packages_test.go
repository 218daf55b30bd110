//go:build long

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestChart(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on the PATH")
	}
	chart, err := filepath.Abs("../../deploy/chart")
	if err != nil {
		t.Fatal(err)
	}
	harness.Shared(t).RunAlone(t, "testdata/chart", "CHART="+chart)
}

// With --help, muster parses its flags and runs nothing.
func TestPackagedCommandLinesParse(t *testing.T) {
	for file, pattern := range map[string]string{"systemd/muster.service": `(?m)^ExecStart=\S+ (.*) \$MUSTER_FLAGS$`, "Dockerfile": `(?m)^CMD \[(.*)\]$`} {
		text, err := os.ReadFile(filepath.Join("../../deploy", file))
		if err != nil {
			t.Fatal(err)
		}
		line := regexp.MustCompile(pattern).FindSubmatch(text)
		if line == nil {
			t.Fatalf("%s has no line like %#q", file, pattern)
		}
		args := strings.Fields(strings.NewReplacer(`"`, "", ",", "").Replace(string(line[1])))
		if out, err := exec.CommandContext(t.Context(), harness.Binary(t), append(args, "--help")...).CombinedOutput(); err != nil {
			t.Errorf("%s: %s", file, out)
		}
	}
}
