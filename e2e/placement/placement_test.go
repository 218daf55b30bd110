//go:build long

// Package placement tests policies, overrides and failover, and that `muster plan` foretells them.
package placement

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestShared(t *testing.T) { harness.Shared(t).RunShared(t, "testdata/shared") }

func TestAlone(t *testing.T) { harness.Shared(t).RunAlone(t, "testdata/alone") }
