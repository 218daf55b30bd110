//go:build long

package manual

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestKubectlPlugin(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/kubectl-muster").Output()
	if server := regexp.MustCompile(`(?m)^(k8s.io/kubernetes|go.etcd.io)/.*`).Find(imports); err != nil || server != nil {
		t.Fatalf("kubectl-muster imports %s: %v", server, err)
	}
	dist := filepath.Join(t.TempDir(), "dist")
	release := func() ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "../../deploy/dist.sh")
		cmd.Env = append(cmd.Environ(), "BINARY="+harness.Binary(t), "VERSION=v1.2.3", "OUT="+dist)
		return cmd.CombinedOutput()
	}
	if out, err := release(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if out, err := release(); err == nil || !bytes.Contains(out, []byte("which exists")) {
		t.Fatalf("a second release into the same folder: %v\n%s", err, out)
	}
	harness.Shared(t).RunAlone(t, "testdata/plugin", "DIST="+dist)
}
