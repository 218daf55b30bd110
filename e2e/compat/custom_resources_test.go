//go:build long

package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"muster.dev/muster/e2e/harness"
)

func TestCustomResources(t *testing.T) {
	runWithFiles(t, "testdata/custom/type_rule.txtar", "../../examples/custom-resource")
}

func TestClusterAPI(t *testing.T) {
	folder := os.Getenv("MUSTER_TESTDATA")
	if folder == "" {
		t.Skip("MUSTER_TESTDATA does not name a folder with compat/cluster-api/crds")
	}
	definitions := filepath.Join(folder, "compat", "cluster-api", "crds")
	runWithFiles(t, "testdata/custom/cluster_api.txtar", definitions)
	runWithFiles(t, "testdata/custom/cluster_api_v1beta1.txtar", definitions)
}

// runWithFiles runs a script alone, with a folder's manifests in its files/.
func runWithFiles(t *testing.T, script, folder string) {
	t.Helper()
	archive, err := txtar.ParseFile(script)
	if err != nil {
		t.Fatal(err)
	}
	manifests, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range manifests {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: "files/" + filepath.Base(path), Data: content})
	}
	scripts := t.TempDir()
	if err := os.WriteFile(filepath.Join(scripts, filepath.Base(script)), txtar.Format(archive), 0o600); err != nil {
		t.Fatal(err)
	}
	harness.Shared(t).RunAlone(t, scripts)
}
