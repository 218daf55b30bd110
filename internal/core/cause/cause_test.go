package cause

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/work"
)

// Times are written as seconds past the hour, as in <10>, or as minutes of the hour before, as in <<55>>. It is now second 50.
var (
	now   = time.Date(2026, 1, 1, 12, 0, 50, 0, time.UTC)
	times = strings.NewReplacer("<<", `"2026-01-01T11:`, ">>", `:00Z"`, "<", `"2026-01-01T12:00:`, ">", `Z"`)
)

func parse[T any](t *testing.T, texts ...string) []T {
	t.Helper()
	parsed := make([]T, len(texts))
	for i, text := range texts {
		if err := yaml.Unmarshal([]byte(times.Replace(text)), &parsed[i]); err != nil {
			t.Fatal(err)
		}
	}
	return parsed
}

// pod is a pod of the given owner. The last words of its metadata and status are the caller's.
func pod(name, owner, metadata, status string) string {
	return fmt.Sprintf(`{metadata: {name: %[1]s, uid: %[1]s, namespace: ns, ownerReferences: [{uid: %[2]s, kind: Owner, controller: true}], %[3]s},
  spec: {restartPolicy: Always, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], initContainers: [{name: init, image: setup}],
    containers: [{name: app, image: "app:2", resources: {limits: {memory: 1Gi}}, readinessProbe: {httpGet: {path: /up, port: 80}}}] %[5]s},
  status: {%[4]s}}`, name, owner, metadata, status, map[bool]string{true: ", nodeName: node"}[strings.Contains(status, "ontainerStatuses")])
}

const old = "creationTimestamp: <10>"

func app(state string) string {
	return "phase: Running, containerStatuses: [{name: app, " + state + "}]"
}

func waiting(reason, message string) string {
	return fmt.Sprintf("phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: %s, message: %q}}}]", reason, message)
}

func pending(words string) string {
	return `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "` + words + `"}]`
}

func event(kind, name, reason, second, message string) string {
	return fmt.Sprintf(`{metadata: {uid: e%s%s}, involvedObject: {namespace: ns, kind: %s, name: %s, uid: %[4]s, fieldPath: "spec.containers{app}"}, reason: %[1]s, lastTimestamp: <%[2]s>, message: %[5]q}`, reason, second, kind, name, message)
}

func set(uid, image, status string) string {
	return fmt.Sprintf(`{metadata: {uid: %s, ownerReferences: [{uid: web, controller: true}]},
  spec: {template: {metadata: {labels: {app: web, pod-template-hash: x}}, spec: {containers: [{image: %q}]}}}, status: {%s}}`, uid, image, status)
}

const (
	aDeployment  = `apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, template: {metadata: {labels: {app: web}}, spec: {containers: [{image: "app:2"}]}}}`
	aStatefulSet = `apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2}, status: {updateRevision: v2, readyReplicas: 1}`
	aJob         = `apiVersion: batch/v1, kind: Job, spec: {parallelism: 1}`
	aReplicaSet  = `apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 1}`

	exited  = "terminated: {exitCode: 3, reason: Error, startedAt: <40>, finishedAt: <41>}"
	noRoom  = "0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available"
	onV2    = old + ", labels: {controller-revision-hash: v2}"
	quota   = `pods "web-x1" is forbidden: exceeded quota: q, requested: pods=1, used: cpu=1,pods=4, limited: pods=4`
	refused = "Degraded FailedCreate: pods are refused: exceeded quota: q, requested: pods=1, limited: pods=4"
	noImage = `Degraded ImagePullBackOff: pod a cannot pull image "app:2"`
	crashes = "Degraded CrashLoopBackOff: container app of pod a keeps crashing with exit code 3"
)

var (
	badImage = waiting("ErrImagePull", "not found")
	backOff  = app("restartCount: 7, state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s}}, lastState: {" + exited + "}")
	creating = waiting("ContainerCreating", "")
)

func own(status string) []string { return []string{pod("a", "web", old, status)} }

func runsOnce(pods []string) []string {
	return []string{strings.Replace(pods[0], "restartPolicy: Always", "restartPolicy: Never", 1)}
}

type example struct {
	object                          string
	pods, sets, jobs, nodes, events []string
	// well is true where the copy's own status reads Healthy.
	well, noEventsAsked bool
	past                work.Failure
	editedAt            time.Time
	want                string
}

var cases = map[string]example{
	"a failed pull":             {object: aReplicaSet, pods: own(badImage), noEventsAsked: true, want: noImage},
	"its back-off":              {object: aReplicaSet, pods: own(waiting("ImagePullBackOff", "Back-off")), want: noImage},
	"the kubelet's brake":       {object: aReplicaSet, pods: own(waiting("ErrImagePull", "pull QPS exceeded"))},
	"an init container's image": {object: aReplicaSet, pods: own("initContainerStatuses: [{name: init, state: {waiting: {reason: ErrImagePull}}}]"), want: `Degraded ImagePullBackOff: pod a cannot pull image "setup"`},
	"an init container is done": {object: aReplicaSet, pods: own("initContainerStatuses: [{name: init, restartCount: 2, state: {terminated: {exitCode: 0}}}]")},
	"the oldest pod is named":   {object: aReplicaSet, pods: []string{pod("0", "web", "creationTimestamp: <20>", badImage), pod("b", "web", old, badImage), pod("a", "web", old, badImage)}, want: noImage},
	"another owner's pod":       {object: aReplicaSet, pods: []string{pod("a", "other", old, badImage)}},
	"a pod on its way out":      {object: aReplicaSet, pods: []string{pod("a", "web", old+", deletionTimestamp: <49>", badImage)}},
	"an unobserved generation":  {object: aReplicaSet + ", status: {observedGeneration: 1}", pods: own(badImage)},

	"a crash loop backing off": {object: aReplicaSet, pods: own(backOff), noEventsAsked: true, want: crashes},
	"a crash loop just exited": {object: aReplicaSet, pods: own(app("restartCount: 1, state: {" + exited + "}")), want: crashes},
	"a crash loop running":     {object: aReplicaSet, pods: own(app("restartCount: 2, state: {running: {startedAt: <49>}}, lastState: {" + exited + "}")), want: crashes},
	"one crash":                {object: aReplicaSet, pods: own(app("restartCount: 1, state: {running: {startedAt: <49>}}, lastState: {" + exited + "}"))},
	"a recovery":               {object: aReplicaSet, pods: own(app("ready: true, restartCount: 5, state: {running: {startedAt: <20>}}, lastState: {" + exited + "}"))},
	"out of memory":            {object: aReplicaSet, pods: own(app("restartCount: 1, state: {terminated: {exitCode: 137, reason: OOMKilled}}")), want: "Degraded OOMKilled: container app of pod a runs out of memory (exit code 137, limit 1Gi)"},
	"a Job that retries":       {object: aJob, pods: runsOnce(own("phase: Failed, containerStatuses: [{name: app, state: {" + exited + "}}]")), want: "Progressing PodFailed: container app of pod a failed with exit code 3"},
	"a Job without its image":  {object: aJob, pods: own(badImage), want: noImage},

	"a missing ConfigMap":        {object: aReplicaSet, pods: own(waiting("CreateContainerConfigError", `configmap "c" not found`)), want: `Degraded CreateContainerConfigError: container app of pod a cannot start: configmap "c" not found`},
	"one that is moments behind": {object: aReplicaSet, pods: []string{pod("a", "web", "creationTimestamp: <49>", waiting("CreateContainerConfigError", ""))}},
	"a missing volume":           {object: aReplicaSet, pods: own(creating), events: []string{event("Pod", "a", "FailedMount", "20", `secret "s" not found`)}, want: `Degraded FailedMount: pod a cannot start: secret "s" not found`},
	"a volume that has come":     {object: aReplicaSet, pods: own(creating + `, conditions: [{type: PodReadyToStartContainers, status: "True"}]`), events: []string{event("Pod", "a", "FailedMount", "20", `secret "s" not found`)}},
	"a slow start":               {object: aReplicaSet, pods: own(app("state: {running: {startedAt: <20>}}")), want: "Progressing ContainersNotReady: container app of pod a is running and does not pass its readiness probe (GET /up on port 80)"},
	"never ready":                {object: aReplicaSet, pods: own(app(`state: {running: {startedAt: "2026-01-01T11:00:00Z"}}`)), want: "Degraded ContainersNotReady: container app of pod a is running and does not pass its readiness probe (GET /up on port 80)"},

	"no room": {object: aReplicaSet, pods: own(pending(noRoom)), want: "Degraded Unschedulable: pod a cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu. [1 unschedulable]"},
	"a surge pod waits its turn": {
		object: aDeployment, sets: []string{set("v1", "app:1", ""), set("v2", "app:2", "")},
		pods: []string{pod("a", "v2", old, pending(noRoom)), pod("b", "v2", old, creating), pod("c", "v1", old, app("ready: true"))},
		want: "Progressing Unschedulable: pod a cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu. [1 unschedulable]",
	},
	"a claim that nothing binds": {
		object: aReplicaSet, pods: own(pending("pod has " + unboundClaims)), events: []string{event(claim, "data", "FailedBinding", "45", "no volumes")},
		want: "Degraded UnboundClaim: pod a waits: claim data is not bound: no volumes [1 unschedulable]",
	},
	"a claim being provisioned": {object: aReplicaSet, pods: own(pending("pod has " + unboundClaims)), want: "Progressing UnboundClaim: pod a waits for claim data: pod has " + unboundClaims + " [1 unschedulable]"},
	"the claim itself":          {object: "apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}", events: []string{event(claim, "web", "ProvisioningFailed", "45", "no class")}, want: "Degraded UnboundClaim: claim web is not bound: no class"},
	"a load balancer":           {object: "apiVersion: v1, kind: Service, spec: {type: LoadBalancer}", events: []string{event(service, "web", "SyncLoadBalancerFailed", "45", "no subnet")}, want: "Progressing LoadBalancerFailed: it gets no address: no subnet"},

	"a Deployment's quota":      {object: aDeployment, sets: []string{set("v2", "app:2", fmt.Sprintf("conditions: [{type: ReplicaFailure, reason: FailedCreate, message: %q}]", quota))}, want: refused},
	"a Job's quota":             {object: aJob, events: []string{event("Job", "web", "FailedCreate", "45", "(combined from similar events): Error creating: "+quota)}, want: refused},
	"a StatefulSet's quota":     {object: aStatefulSet, pods: []string{pod("a", "web", onV2, app("ready: true"))}, events: []string{event("StatefulSet", "web", "FailedCreate", "45", "Create Pod web-1 in StatefulSet web failed error: "+quota)}, want: refused},
	"a refusal that has passed": {object: aStatefulSet, pods: []string{pod("a", "web", onV2, app("ready: true"))}, events: []string{event("StatefulSet", "web", "FailedCreate", "05", quota)}},

	"a Deployment's new pod":  {object: aDeployment, sets: []string{set("v1", "app:1", ""), set("v2", "app:2", "")}, pods: []string{pod("a", "v2", old, badImage)}, want: noImage},
	"a Deployment's old pod":  {object: aDeployment, sets: []string{set("v1", "app:1", "")}, pods: []string{pod("a", "v1", old, badImage)}},
	"a StatefulSet's new pod": {object: aStatefulSet, pods: []string{pod("a", "web", onV2, backOff)}, want: crashes},
	"a StatefulSet's old pod": {object: aStatefulSet, pods: own(backOff), want: "Progressing UpdateBlocked: pod a of an older revision is failing, and the update waits for it: delete that pod"},
	"a DaemonSet's old pod":   {object: "apiVersion: apps/v1, kind: DaemonSet", pods: []string{pod("a", "web", old+`, labels: {pod-template-generation: "1"}`, backOff)}},
	"a DaemonSet's new pod":   {object: "apiVersion: apps/v1, kind: DaemonSet", pods: []string{pod("a", "web", old+`, labels: {pod-template-generation: "2"}`, backOff)}, want: crashes},
	"an operator's pod":       {object: "apiVersion: example.com/v1, kind: Database", pods: []string{pod("a", "its-statefulset", old, backOff)}, want: crashes},
}

func TestDiagnose(t *testing.T) {
	for _, table := range []map[string]example{cases, deaths, waits, schedules} {
		for name, c := range table {
			t.Run(name, func(t *testing.T) {
				if got := describe(c.diagnose(t)); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			})
		}
	}
}

// diagnose gives the events only to a look that asks for them.
func (c example) diagnose(t *testing.T) Finding {
	t.Helper()
	object := &parse[unstructured.Unstructured](t, "{"+c.object+"}")[0]
	object.SetName("web")
	object.SetNamespace("ns")
	object.SetUID(types.UID("web"))
	object.SetGeneration(2)
	object.SetCreationTimestamp(metav1.NewTime(now.Add(-time.Hour)))
	object.SetAnnotations(map[string]string{appsv1.DeprecatedTemplateGeneration: "2"})
	evidence := NewEvidence()
	evidence.AddPods(parse[corev1.Pod](t, c.pods...))
	evidence.AddReplicaSets(parse[appsv1.ReplicaSet](t, c.sets...))
	evidence.AddJobs(parse[batchv1.Job](t, c.jobs...))
	evidence.AddNodes(parse[corev1.Node](t, c.nodes...))

	subject := Subject{Object: object, Pods: labels.Everything(), Well: c.well, LastFailure: c.past, EditedAt: c.editedAt}
	found := Diagnose(subject, evidence, now)
	if len(found.Events) == 0 {
		return found
	}
	if c.noEventsAsked {
		t.Errorf("asks for events that it does not need: %v", found.Events)
	}
	evidence.AddEvents(parse[corev1.Event](t, c.events...))
	return Diagnose(subject, evidence, now)
}

func describe(found Finding) string {
	got := ""
	if found.Found() {
		got = fmt.Sprintf("%s %s: %s", found.State, found.Reason, found.Message)
	}
	if found.Unschedulable > 0 {
		got += fmt.Sprintf(" [%d unschedulable]", found.Unschedulable)
	}
	return got
}
