//go:build long

// Package operations tests what an operator does with a hub: securing, watching, restoring and replicating it.
package operations

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

func TestMain(m *testing.M) { harness.Main(m) }

// TestOperations has one fleet for all of its parts. The last one moves the hub away.
func TestOperations(t *testing.T) {
	issuer := startIssuer(t)
	fleet := harness.New(t, sandbox.Options{
		Members: []sandbox.Member{{Name: "east"}, {Name: "west", Bare: true}},
		HubArgs: []string{"--hub-id=first", "--log-format=json", "--apiserver-arg=--authentication-config=" + issuer.config},
	})
	if !t.Run("scripts", func(t *testing.T) { fleet.RunAlone(t, "testdata") }) {
		return // the hub may be down
	}
	t.Run("oidc", func(t *testing.T) { checkLogin(t, fleet, issuer) })
	t.Run("log", func(t *testing.T) { checkLog(t, fleet.Log(sandbox.Hub)) })
	t.Run("alerts", func(t *testing.T) { checkAlerts(t, fleet) })
	t.Run("replicas", func(t *testing.T) { checkReplicas(t, fleet) })
}

func checkLog(t *testing.T, path string) {
	t.Helper()
	log := string(must(os.ReadFile(path)))
	for line := range strings.Lines(log) {
		var entry struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Time == "" || entry.Level == "" || entry.Msg == "" {
			t.Errorf("not a structured line: %s", line)
		}
	}
	if !strings.Contains(log, `"msg":"hub is ready"`) || strings.Contains(log, "telltale") {
		t.Errorf("the log lacks the start, or has a Secret's data:\n%s", log)
	}
}

// checkAlerts finds a series for each selector in the example rules.
func checkAlerts(t *testing.T, fleet *harness.Fleet) {
	t.Helper()
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	check(yaml.Unmarshal(must(os.ReadFile("../../deploy/alerts.yaml")), &file))
	client := must(fleet.Client(sandbox.Hub)).Discovery().RESTClient()
	selector := regexp.MustCompile(`(muster_\w+)(?:\{(\w+)=~?"([^"]+)"\})?`)
	for _, rule := range file.Groups[0].Rules {
		selectors := selector.FindAllStringSubmatch(rule.Expr, -1)
		if len(selectors) == 0 {
			t.Errorf("%s uses no metric of muster", rule.Alert)
		}
		for _, match := range selectors {
			series := "(?m)^" + match[1] + "[ {]"
			if label := match[2]; label != "" && label != "job" {
				series += label + `="(` + match[3] + `)"`
			}
			await(t, rule.Alert+" to have a series "+series, func(ctx context.Context) bool {
				return regexp.MustCompile(series).Match(must(client.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)))
			})
		}
	}
}

func await(t *testing.T, what string, done func(context.Context) bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) { return done(ctx), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

// muster runs a command that must end with want in its output.
func muster(t *testing.T, want string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	if out, err := exec.CommandContext(ctx, harness.Binary(t), args...).CombinedOutput(); !strings.Contains(string(out), want) {
		t.Fatalf("muster %s: %v, and no %q in:\n%s", args[0], err, want, out)
	}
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
