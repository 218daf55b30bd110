package cause

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
)

// capture is what a real cluster held about one workload.
type capture struct {
	Name, Truth string
	Now         time.Time
	Workload    *unstructured.Unstructured
	Pods        []corev1.Pod
	ReplicaSets []appsv1.ReplicaSet
	Jobs        []batchv1.Job
	Events      []corev1.Event
}

// verdicts gives each capture's state and reason, and then the words that its message must hold.
var verdicts = map[string][]string{
	"bad-command":          {"Degraded CrashLoopBackOff", "/no/such/binary", "no such file"},
	"bad-image":            {"Degraded ImagePullBackOff", "app:typo", "refuses the connection"},
	"cm-env":               {"Degraded CreateContainerConfigError", `configmap "settings-env" not found`},
	"cm-env-mended":        {"Healthy Available"},
	"cm-volume":            {"Degraded FailedMount", `configmap "settings-vol" not found`},
	"cm-volume-mended":     {"Healthy Available"},
	"cpu":                  {"Degraded Unschedulable", "Insufficient cpu"},
	"crash-20s":            {"Degraded CrashLoopBackOff", "exit code 1"},
	"crash-20s-ready":      {"Degraded CrashLoopBackOff", "exit code 1"},
	"crash-loop":           {"Degraded CrashLoopBackOff", "exit code 3"}, // its termination message is from the log, and is not quoted
	"cron-bad-image":       {"Degraded ImagePullBackOff", "run cron-bad-image-", "app:typo"},
	"evicted":              {"Degraded Evicted", "ephemeral local storage", "5Mi"},
	"evicted-ready":        {"Degraded Evicted", "ephemeral local storage", "5Mi"},
	"good":                 {"Healthy Available"},
	"hostport":             {"Degraded Unschedulable", "free ports"},
	"init-fails":           {"Degraded CrashLoopBackOff", "container migrate", "exit code 7"},
	"job-deadline":         {"Degraded DeadlineExceeded", "deadline"},
	"job-sidecar":          {"Degraded BackoffLimitExceeded", "container main", "exit code 5"},
	"liveness":             {"Degraded LivenessProbeFailed", "liveness probe", "404"},
	"liveness-canary":      {"Degraded LivenessProbeFailed", "liveness probe", "404"},
	"liveness-ready":       {"Degraded LivenessProbeFailed", "liveness probe", "404"},
	"node-lost":            {"Degraded NodeLost", "node node2"},
	"node-lost-6min":       {"Degraded NodeLost", "node node2", "Terminating", "cannot be scheduled"},
	"node-lost-ds":         {"Degraded NodeLost", "node node2", "wants no pods"},
	"node-lost-job":        {"Degraded NodeLost", "node node2"},
	"node-lost-sts":        {"Degraded NodeLost", "node node2"},
	"node-lost-sts-6min":   {"Degraded NodeLost", "node node2", "Terminating", "not replaced"},
	"nonroot":              {"Degraded CreateContainerConfigError", "runAsNonRoot"},
	"oom":                  {"Degraded OOMKilled", "32Mi"},
	"readiness":            {"Progressing ContainersNotReady", "GET /ready", "404"},
	"readiness-gate":       {"Progressing ReadinessGatesNotReady", "example.com/lb"},
	"readiness-gate-10min": {"Degraded ReadinessGatesNotReady", "example.com/lb"},
	"sched-gate":           {"Progressing SchedulingGated", "example.com/wait"},
	"sched-gate-10min":     {"Degraded ProgressDeadlineExceeded", "example.com/wait"},
	"startup":              {"Degraded StartupProbeFailed", "GET /started", "404"},
	"sysctl-ds":            {"Degraded PodRejected", "SysctlForbidden", "net.core.somaxconn"},
	"sysctl-ds-10min":      {"Degraded PodRejected", "SysctlForbidden", "net.core.somaxconn"},
	"sysctl-sts":           {"Degraded PodRejected", "SysctlForbidden", "net.core.somaxconn"},
}

func (c capture) verdict() muster.Verdict {
	kind := kinds.Default().For(c.Workload.GroupVersionKind(), nil)
	reading := kind.Read(c.Workload, c.Now)
	subject := Subject{Object: c.Workload, Well: reading.State == muster.Healthy}
	subject.Pods, _ = kind.PodSelector(c.Workload)
	evidence := NewEvidence()
	evidence.AddPods(c.Pods)
	evidence.AddReplicaSets(c.ReplicaSets)
	evidence.AddJobs(c.Jobs)
	evidence.AddEvents(c.Events)
	found := Diagnose(subject, evidence, c.Now)
	seen := workload.Observation{Target: true, Delivery: workload.Applied, Reading: &reading, Cause: &found.Cause}
	return status.Report([]workload.Observation{seen}, nil).Copies[0].Verdict
}

func TestCapturesOfRealNodes(t *testing.T) {
	dir := os.Getenv("MUSTER_TESTDATA")
	if dir == "" {
		t.Skip("MUSTER_TESTDATA is not set")
	}
	lines, err := os.ReadFile(filepath.Join(dir, "nodes", "captures.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var c capture
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			got, want := c.verdict(), verdicts[c.Name]
			t.Log(got)
			if len(want) == 0 || string(got.State)+" "+got.Reason != want[0] {
				t.Fatalf("want %q, since %s", want, c.Truth)
			}
			for _, words := range want[1:] {
				if !strings.Contains(got.Message, words) {
					t.Errorf("the message lacks %q", words)
				}
			}

			c.Events = nil
			if plainer := c.verdict(); (plainer.State == muster.Healthy) != (got.State == muster.Healthy) {
				t.Errorf("without events: %v", plainer)
			}
			for i := range c.Pods {
				c.Pods[i].Status.StartTime, c.Pods[i].Status.Conditions = nil, nil
			}
			if plainer := c.verdict(); c.Name != "node-lost-ds" && (plainer.State == muster.Healthy) != (got.State == muster.Healthy) {
				t.Errorf("without conditions: %v", plainer)
			}
		})
	}
}
