//go:build long

package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"muster.dev/muster/e2e/harness"
)

// TestCharts drives the hub with each Helm. ATOMIC is that version's flag to roll a failed upgrade back.
func TestCharts(t *testing.T) {
	chart, err := filepath.Abs("testdata/chart")
	if err != nil {
		t.Fatal(err)
	}
	for _, helm := range []struct{ name, program, atomic, absent string }{
		{"helm3", os.Getenv("MUSTER_HELM3"), "--atomic", "MUSTER_HELM3 names no Helm 3"},
		{"helm4", "helm", "--rollback-on-failure", "helm is not on the PATH"},
	} {
		t.Run(helm.name, func(t *testing.T) {
			program, err := exec.LookPath(helm.program)
			if err != nil {
				t.Skip(helm.absent)
			}
			t.Parallel()
			harness.Shared(t).RunShared(t, "testdata/helm", "HELM="+program, "ATOMIC="+helm.atomic, "CHART="+chart)
		})
	}
	t.Run("policies", func(t *testing.T) {
		t.Parallel()
		harness.Shared(t).RunShared(t, "testdata/policies")
	})
}
