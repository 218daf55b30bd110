package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// programs are the paths of the two binaries that tests run.
type programs struct{ muster, kubectl string }

// build puts the programs in the checkout's bin/e2e, where one that is up to date is not linked again.
var build = sync.OnceValues(func() (programs, error) {
	root, err := checkoutDir()
	if err != nil {
		return programs{}, err
	}
	dir := filepath.Join(root, "bin", "e2e")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return programs{}, err
	}
	// Test packages run side by side.
	lock, err := os.Open(dir)
	if err != nil {
		return programs{}, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return programs{}, err
	}

	paths := programs{muster: filepath.Join(dir, "muster"), kubectl: filepath.Join(dir, "kubectl")}
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", dir, "muster.dev/muster/e2e/harness/kubectl"}
	if given := os.Getenv("MUSTER_BIN"); given == "" {
		args = append(args, "muster.dev/muster/cmd/muster")
	} else if paths.muster, err = filepath.Abs(given); err != nil {
		return programs{}, err
	}
	_, err = goCommand(args...)
	return paths, err
})

// built is build for a running test. It also lists muster's source, so that `go test` forgets a cached result when that changes.
var built = sync.OnceValues(func() (programs, error) {
	root, err := checkoutDir()
	if err != nil {
		return programs{}, err
	}
	for _, source := range []string{"go.mod", "api", "cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join(root, source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return programs{}, err
		}
	}
	return build()
})

var checkoutDir = sync.OnceValues(func() (string, error) {
	return goCommand("list", "-m", "-f", "{{.Dir}}", "muster.dev/muster")
})

func goCommand(args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}
