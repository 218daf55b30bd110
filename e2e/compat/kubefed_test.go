//go:build long

package compat

import (
	"os"
	"testing"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

// KubeFed's samples name their clusters, and a take-over makes a host of one, so they get a fleet of their own.
func TestKubeFed(t *testing.T) {
	if os.Getenv("MUSTER_TESTDATA") == "" {
		t.Skip("MUSTER_TESTDATA names no folder with compat/kubefed")
	}
	harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: "cluster1"}, {Name: "cluster2"}}}).RunAlone(t, "testdata/kubefed")
}
