//go:build long

package nodes

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

// verdictTimeout is how long a fault may take to show. The slowest are a schedule's first run, and a lost node.
const verdictTimeout = 4 * time.Minute

// scenario is what muster must say of the workload of this name, on real and on simulated nodes alike.
type scenario struct {
	name    string
	state   muster.State
	reason  string
	message string
	// neverWorks says that the workload may not read Healthy even for a moment.
	neverWorks bool
}

func (s scenario) matches(seen sighting) bool {
	hasCause := seen.Reason == s.reason && regexp.MustCompile(s.message).MatchString(seen.Message)
	return seen.State == s.state && (hasCause || s.state == muster.Healthy)
}

// scenarios are the workloads of testdata/verdicts.yaml.
var scenarios = []scenario{
	{name: "good", state: muster.Healthy},
	{name: "good-job", state: muster.Healthy},
	{name: "slow-database", state: muster.Healthy},

	{"exits-later", muster.Degraded, "CrashLoopBackOff", `exit code 1`, false},
	{"liveness", muster.Degraded, "LivenessProbeFailed", `404`, false},
	{"evicted", muster.Degraded, "Evicted", `ephemeral`, false},
	{"runs-fail", muster.Degraded, "LastRunFailed", `exit code 4`, false},
	{"runs-cannot-start", muster.Degraded, "ImagePullBackOff", `no-such-image`, false},

	{"bad-image", muster.Degraded, "ImagePullBackOff", `no-such-image`, true},
	{"exits-at-once", muster.Degraded, "CrashLoopBackOff", `exit code 3.*cannot reach db`, false},
	{"no-room", muster.Degraded, "Unschedulable", `Insufficient cpu`, true},
	{"no-settings", muster.Degraded, "CreateContainerConfigError", `configmap "settings" not found`, true},
	{"rejected", muster.Degraded, "PodRejected", `net\.core\.somaxconn`, true},
	{"post-start", muster.Degraded, "PostStartHookFailed", `postStart`, true},
	{"startup", muster.Degraded, "StartupProbeFailed", `404`, true},
	{"job-with-sidecar", muster.Degraded, "BackoffLimitExceeded", `main.*exit code 5`, true},

	{"unready", muster.Progressing, "ContainersNotReady", `404`, true},
	{"gate", muster.Progressing, "ReadinessGatesNotReady", `example\.com/balancer`, true},
	{"endless-init", muster.Progressing, "InitContainerRunning", `wait-for-db`, true},
}

// verdicts delivers the same workloads to east and to the simulated member.
func (f *fleet) verdicts(t *testing.T) {
	t.Parallel()
	const namespace = "verdicts"
	seen := f.deliver(t, namespace)
	// A minute and a half holds at least one more start and end of each container that keeps dying.
	f.judge(t, namespace, seen, scenarios, 90*time.Second)

	t.Run("recovery", func(t *testing.T) {
		pods, err := f.east.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=slow-database"})
		succeed(t, err)
		if len(pods.Items) != 1 || len(pods.Items[0].Status.ContainerStatuses) != 1 {
			t.Fatalf("want one pod that has started, got %s", pods)
		}
		container := pods.Items[0].Status.ContainerStatuses[0]
		if container.RestartCount != 2 || container.State.Running == nil {
			t.Fatalf("want a container in its third run, got %s", &container)
		}
		healthy := seen.of("slow-database", f.east.Name).last()
		took := healthy.at.Sub(container.State.Running.StartedAt.Time)
		t.Logf("%s %s after its last start", healthy.State, took.Round(time.Second))
		if healthy.State != muster.Healthy || took > 30*time.Second {
			t.Error("want Healthy within 30s")
		}
	})
}

// lostNodes takes the only node from east and from the simulated member.
func (f *fleet) lostNodes(t *testing.T) {
	const namespace = "lost-nodes"
	seen := f.deliver(t, namespace)
	var before, after []scenario
	for _, name := range []string{"daemonset", "deployment", "statefulset"} {
		before = append(before, scenario{name: name, state: muster.Healthy})
		after = append(after, scenario{name: name, state: muster.Degraded, reason: "NodeLost", message: `east|simulated-1`})
	}
	t.Run("before", func(t *testing.T) { f.judge(t, namespace, seen, before, 0) })
	succeed(t, f.east.LoseNode())
	f.kubectl(t, simulated, "annotate", "nodes", "--all", "sandbox.muster.dev/lost=true")
	t.Run("after", func(t *testing.T) { f.judge(t, namespace, seen, after, 20*time.Second) })
}

// deliver applies the file that is named after the namespace, and starts to record the verdicts on its workloads.
func (f *fleet) deliver(t *testing.T, namespace string) *history {
	t.Helper()
	seen, workloads := f.record(t, namespace), "testdata/"+namespace+".yaml"
	f.kubectl(t, sandbox.Hub, "create", "namespace", namespace)
	f.kubectl(t, sandbox.Hub, "apply", "-n", namespace, "-f", "testdata/policy.yaml", "-f", workloads)
	// Pods that keep dying would slow the tests that follow.
	t.Cleanup(func() { f.kubectl(t, sandbox.Hub, "delete", "--wait=false", "-n", namespace, "-f", workloads) })
	return seen
}

// judge waits until every copy has had its verdict for the time that it must stay, and then checks each scenario.
func (f *fleet) judge(t *testing.T, namespace string, seen *history, all []scenario, stay time.Duration) {
	t.Helper()
	clusters := []string{f.east.Name, simulated}
	// What is still pending at the end is reported below.
	_ = wait.PollUntilContextTimeout(t.Context(), time.Second, verdictTimeout+stay, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(all, func(s scenario) bool {
			return slices.ContainsFunc(clusters, func(cluster string) bool { return s.pending(seen.of(s.name, cluster), stay) })
		}), nil
	})
	for _, s := range all {
		t.Run(s.name, func(t *testing.T) {
			onReal, onSimulated := seen.of(s.name, f.east.Name), seen.of(s.name, simulated)
			if a, b := onReal.last(), onSimulated.last(); a.State != b.State || a.Reason != b.Reason {
				t.Errorf("the verdicts differ: %s %s on real nodes, %s %s on simulated ones", a.State, a.Reason, b.State, b.Reason)
			}
			for _, cluster := range clusters {
				if err := s.check(seen.of(s.name, cluster), stay); err != nil {
					t.Errorf("%s: %v", cluster, err)
				}
			}
			if t.Failed() {
				t.Logf("real:\n%ssimulated:\n%s", onReal, onSimulated)
				t.Log(f.kubectl(t, f.east.Name, "describe", "pods", "-n", namespace, "-l", "app="+s.name))
			}
		})
	}
}

// pending says whether it is too early to check the timeline.
func (s scenario) pending(l timeline, stay time.Duration) bool {
	if !s.matches(l.last()) {
		return true
	}
	since := l[slices.IndexFunc(l, s.matches)].at
	if s.state == muster.Healthy {
		since = l.last().at // it may have been up for a moment before it settled
	}
	return time.Since(since) < stay
}

// check fails unless the copy has the scenario's verdict. Once it has had a bad one, its state and reason must stay.
func (s scenario) check(l timeline, stay time.Duration) error {
	if s.pending(l, stay) {
		return fmt.Errorf("want %s %s with a message like %#q, for %s", s.state, s.reason, s.message, stay)
	}
	if s.neverWorks && slices.ContainsFunc(l, func(seen sighting) bool { return seen.State == muster.Healthy }) {
		return fmt.Errorf("it read %s for a time", muster.Healthy)
	}
	if s.state == muster.Healthy {
		return nil
	}
	for _, later := range l[slices.IndexFunc(l, s.matches):] {
		if later.State != s.state || later.Reason != s.reason {
			return fmt.Errorf("it went from %s %s to %s %s", s.state, s.reason, later.State, later.Reason)
		}
	}
	return nil
}

func (f *fleet) kubectl(t *testing.T, cluster string, args ...string) string {
	t.Helper()
	args = append([]string{"--kubeconfig", f.Kubeconfig(), "--context", cluster}, args...)
	// A test's own context has ended by the time that it cleans up.
	out, err := exec.CommandContext(context.WithoutCancel(t.Context()), harness.Kubectl(t), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}
