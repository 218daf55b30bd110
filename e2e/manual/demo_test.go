//go:build long

package manual

import (
	"context"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/e2e/harness"
)

func TestDemoOnce(t *testing.T) {
	dir := t.TempDir()
	demo := exec.CommandContext(t.Context(), harness.Binary(t), "demo", "--once", "--rollout", "--crash", "--members=1", "--dir", dir)
	demo.Dir = dir // outside the checkout
	out, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		`simulated nodes`, `(?m)^east +2 +2 +2/2 +2 +2 +Healthy`, `(?m)^2 +RolledBack .*nginx:typo.*\n3 +Complete`,
		`(?ms)^east [^\n]* Degraded .*^\[east/nginx-[\w-]+/nginx\] fatal: cannot reach the database`,
	} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("no match for %#q in:\n%s", want, out)
		}
	}
	if left := clustersIn(t, dir); len(left) > 0 {
		t.Errorf("processes %v are left", left)
	}
}

func TestKilledDemoLeavesNoProcess(t *testing.T) {
	dir := t.TempDir()
	demo := exec.CommandContext(t.Context(), harness.Binary(t), "demo", "--members=1", "--dir", dir)
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	awaitClusters(t, dir, 2)
	if err := syscall.Kill(clustersIn(t, dir)[0], syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	if err := demo.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = demo.Wait() // it was killed
	awaitClusters(t, dir, 0)
}

func awaitClusters(t *testing.T, dir string, want int) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return len(clustersIn(t, dir)) == want, nil
	})
	if err != nil {
		t.Fatalf("want %d processes, have %v", want, clustersIn(t, dir))
	}
}

// clustersIn lists the processes that have their data in the sandbox in dir.
func clustersIn(t *testing.T, dir string) (pids []int) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "pid=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, dir+"/muster-sandbox/") {
			pid, err := strconv.Atoi(strings.Fields(line)[0])
			if err != nil {
				t.Fatal(err)
			}
			pids = append(pids, pid)
		}
	}
	return pids
}
