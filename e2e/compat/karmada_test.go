//go:build long

package compat

import (
	"os"
	"testing"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

// Karmada's samples name their clusters, so they get a fleet of their own.
func TestKarmadaSamples(t *testing.T) {
	if os.Getenv("MUSTER_TESTDATA") == "" {
		t.Skip("MUSTER_TESTDATA names no folder with compat/karmada/samples")
	}
	harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: "member1"}, {Name: "member2"}}}).RunShared(t, "testdata/karmada")
}
