package e2e

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestShared(t *testing.T) { harness.Shared(t).RunShared(t, "testdata/shared") }
