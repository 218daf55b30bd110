// Package rollout tests staged rollouts.
package rollout

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestShared(t *testing.T) { harness.Shared(t).RunShared(t, "testdata/shared") }

func TestAlone(t *testing.T) { harness.Shared(t).RunAlone(t, "testdata/alone") }
