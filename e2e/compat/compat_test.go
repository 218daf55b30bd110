//go:build long

// Package compat tests muster against other projects' manifests and programs.
package compat

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
