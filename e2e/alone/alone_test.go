//go:build long

// Package alone runs the scripts that disturb a fleet. They take turns, so they have a fleet and a time limit of their own.
package alone

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestAlone(t *testing.T) { harness.Shared(t).RunAlone(t, "../testdata/alone") }
