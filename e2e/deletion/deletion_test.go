// Package deletion tests what muster deletes in members, and what it does not.
package deletion

import (
	"testing"

	"muster.dev/muster/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestShared(t *testing.T) { harness.Shared(t).RunShared(t, "testdata/shared") }

func TestAlone(t *testing.T) { harness.Shared(t).RunAlone(t, "testdata/alone") }
