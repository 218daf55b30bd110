package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Release returns the path of muster as it was at a commit, which it builds from the checkout's history into bin/releases.
// It skips the test in a checkout that lacks the commit.
func Release(tb testing.TB, commit string) string {
	tb.Helper()
	root, err := checkoutDir()
	if err != nil {
		tb.Fatal(err)
	}
	binary := filepath.Join(root, "bin", "releases", commit, "muster")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	if exec.CommandContext(tb.Context(), "git", "-C", root, "cat-file", "-e", commit+"^{commit}").Run() != nil {
		tb.Skipf("this checkout lacks the commit %s; in a shallow clone, run: git fetch --unshallow", commit)
	}
	source := tb.TempDir()
	for _, command := range [][]string{
		{"git", "-C", root, "archive", "--output", filepath.Join(source, "source.tar"), commit},
		{"tar", "-C", source, "-xf", filepath.Join(source, "source.tar")},
		{"go", "-C", source, "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./cmd/muster"},
	} {
		if out, err := exec.CommandContext(tb.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			tb.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	return binary
}
