//go:build long

// Package manual tests what the manual tells a user to run: its commands, the demo, the page and the chart.
package manual

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
