//go:build long

// Package lifecycle tests what years bring to a fleet: drains, tenants, credentials, a second hub, and being told of trouble.
package lifecycle

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestLifecycle(t *testing.T) {
	fleet := harness.New(t, sandbox.Options{
		Members: sandbox.Members(3),
		HubArgs: []string{"--copy-metrics=4", "--silence-after=6s", "--exec-plugin=" + must(filepath.Abs("testdata/cloud-token"))},
	})
	t.Run("shared", func(t *testing.T) { fleet.RunShared(t, "testdata/shared") })
	t.Run("alone", func(t *testing.T) { fleet.RunAlone(t, "testdata/alone", "DEPLOY="+must(filepath.Abs("../../deploy"))) })
	t.Run("notifications", func(t *testing.T) { checkNotifications(t, fleet) })
	t.Run("drain", func(t *testing.T) { checkLargeDrain(t, fleet) })
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 4*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		t.Fatal("waiting in vain for ", what)
	}
}

// command runs muster or kubectl against the fleet.
func command(t *testing.T, fleet *harness.Fleet, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+fleet.Kubeconfig(), "HOME="+t.TempDir())
	return cmd
}

func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func apply(t *testing.T, fleet *harness.Fleet, manifests string) {
	t.Helper()
	cmd := command(t, fleet, harness.Kubectl(t), "apply", "--server-side", "-f", "-")
	cmd.Stdin = strings.NewReader(manifests)
	succeed(t, cmd)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
