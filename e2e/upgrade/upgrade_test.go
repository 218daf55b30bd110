//go:build long

// Package upgrade has each released muster fill a hub, and this one take it over.
package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

// releases has a row for every release, for good. A new one needs nothing else.
var releases = []struct {
	commit string
	// writes are all that the upgrade may change in members, as "MEMBER Kind/name", sorted. The upgrade notes must list each.
	writes []string
}{
	// It delivered to every cluster a dependency that an override named for one.
	{commit: "fecacc0", writes: []string{"north Secret/db-east", "west Secret/db-east"}},
}

func TestMain(m *testing.M) { harness.Main(m) }

func TestUpgrade(t *testing.T) {
	for _, release := range releases {
		t.Run(release.commit, func(t *testing.T) {
			released := harness.Release(t, release.commit)
			// The script upgrades the hub by pointing this link at the new binary.
			installed := filepath.Join(t.TempDir(), "muster")
			if err := os.Symlink(released, installed); err != nil {
				t.Fatal(err)
			}
			fleet := harness.New(t, sandbox.Options{Members: sandbox.Members(3), HubBinary: installed})

			vars := []string{"OLD=" + released, "NEW=" + harness.Binary(t), "INSTALLED=" + installed, "WRITES=" + strings.Join(release.writes, ",")}
			for _, member := range fleet.Members() {
				count := strings.Count(","+strings.Join(release.writes, ","), ","+member+" ")
				vars = append(vars, fmt.Sprintf("%s_WRITES=%d", strings.ToUpper(member), count))
			}
			fleet.RunAlone(t, "testdata", vars...)
		})
	}
}
