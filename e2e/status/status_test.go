//go:build long

// Package status tests states, causes and waits.
package status

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestShared(t *testing.T) { harness.Shared(t).RunShared(t, "testdata/shared") }

func TestAlone(t *testing.T) { harness.Shared(t).RunAlone(t, "testdata/alone") }
