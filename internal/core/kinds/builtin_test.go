package kinds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"muster.dev/muster/api/muster"
)

// observed writes an object whose controller has seen its generation.
func observed(spec, status string) string {
	return "{metadata: {generation: 2}, spec: {" + spec + "}, status: {observedGeneration: 2, " + status + "}}"
}

func TestReplicatedKinds(t *testing.T) {
	const (
		deployment, statefulSet, daemonSet = "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet"
		serving                            = "replicas: 2, readyReplicas: 2, availableReplicas: 2"
		complete                           = serving + ", updatedReplicas: 2"
		daemons                            = "desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberAvailable: 2"
	)
	checkReadings(t, Default(), []readingCase{
		{deployment, `{}`, muster.Progressing, "NoStatus", "1 0 0 0 0"},
		{deployment, `{spec: {replicas: 0}}`, muster.Progressing, "NoStatus", "0 0 0 0 0"},
		{deployment, observed("replicas: 0", ""), muster.Healthy, "ScaledToZero", "0 0 0 0 0"},
		{deployment, observed("replicas: 2", complete), muster.Healthy, "Available", "2 2 2 2 2"},
		{deployment, observed("replicas: 1", complete), muster.Progressing, "ScalingDown", "1 2 2 2 2"},
		{deployment, observed("replicas: 3", complete), muster.Progressing, "ScalingUp", "3 2 2 2 2"},
		{deployment, observed("replicas: 1", serving+", updatedReplicas: 1"), muster.Progressing, "RollingOut", "1 2 2 1 2"},
		{deployment, observed("replicas: 2", "replicas: 2, updatedReplicas: 2, readyReplicas: 2"), muster.Progressing, "ReplicasNotAvailable", "2 2 2 2 0"},
		{deployment, observed("replicas: 2, paused: true", complete), muster.Suspended, "Paused", "2 2 2 2 2"},
		{deployment, observed("", "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"), muster.Degraded, "ProgressDeadlineExceeded", "1 0 0 0 0"},
		{deployment, observed("", "conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate}]"), muster.Degraded, "FailedCreate", "1 0 0 0 0"},
		{deployment, `{metadata: {generation: 3}, spec: {replicas: 2}, status: {observedGeneration: 2, ` + complete + `}}`, muster.Progressing, "GenerationNotObserved", "2 2 2 2 2"},
		{deployment, `{metadata: {deletionTimestamp: x}, spec: {replicas: 2}, status: {observedGeneration: 2, ` + complete + `}}`, muster.Progressing, "Terminating", "2 2 2 2 2"},
		{"v1 ReplicationController", observed("replicas: 2", serving), muster.Healthy, "Available", "2 2 2 2 2"},
		{statefulSet, observed("replicas: 2", serving+", currentReplicas: 1, updatedReplicas: 1"), muster.Progressing, "RollingOut", "2 2 2 1 2"},
		{statefulSet, observed("replicas: 2", complete+", currentRevision: a, updateRevision: b"), muster.Progressing, "RollingOut", "2 2 2 2 2"},
		{statefulSet, observed("replicas: 2, updateStrategy: {type: OnDelete}", serving), muster.Healthy, "Available", "2 2 2 0 2"},
		{statefulSet, observed("replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", serving), muster.Progressing, "RollingOut", "2 2 2 0 2"},
		{statefulSet, observed("replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", serving+", updatedReplicas: 1"), muster.Healthy, "Available", "2 2 2 1 2"},
		{daemonSet, observed("", daemons), muster.Progressing, "RollingOut", "2 2 2 0 2"},
		{daemonSet, observed("updateStrategy: {type: OnDelete}", daemons), muster.Healthy, "Available", "2 2 2 0 2"},
		{daemonSet, observed("", "desiredNumberScheduled: 0"), muster.Healthy, "NoNodes", "0 0 0 0 0"},
	})
}

func TestOtherBuiltInKinds(t *testing.T) {
	const job, cronJob, pod, autoscaler = "batch/v1 Job", "batch/v1 CronJob", "v1 Pod", "autoscaling/v2 HorizontalPodAutoscaler"
	checkReadings(t, Default(), []readingCase{
		{job, `{spec: {completionMode: Indexed, completions: 5, parallelism: 3}, status: {succeeded: 3, active: 2, ready: 1}}`, muster.Progressing, "Running", "2 2 1 2 1"},
		{job, `{spec: {suspend: true}}`, muster.Suspended, "Suspended", "0 0 0 0 0"},
		{job, withConditions("SuccessCriteriaMet=True"), muster.Progressing, "Running", "1 0 0 0 0"},
		{job, withConditions("FailureTarget=True/BackoffLimitExceeded"), muster.Degraded, "BackoffLimitExceeded", "1 0 0 0 0"},
		{job, withConditions("Complete=True"), muster.Healthy, "Complete", "0 0 0 0 0"},
		{cronJob, `{}`, muster.Healthy, "Scheduled", ""},
		{cronJob, `{status: {lastScheduleTime: "2026-01-02T00:00:00Z", lastSuccessfulTime: "2026-01-01T00:00:00Z"}}`, muster.Degraded, "LastRunFailed", ""},
		{pod, `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, muster.Healthy, "Ready", "1 1 1 1 1"},
		{pod, `{spec: {restartPolicy: Never}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, muster.Progressing, "Running", "1 1 1 1 1"},
		{pod, `{status: {phase: Pending, initContainerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}}`, muster.Degraded, "ImagePullBackOff", "1 1 0 1 0"},
		{pod, `{status: {phase: Failed, containerStatuses: [{state: {terminated: {reason: OOMKilled, exitCode: 137}}}]}}`, muster.Degraded, "OOMKilled", "0 0 0 0 0"},
		{"v1 Service", `{spec: {type: LoadBalancer}}`, muster.Progressing, "NoAddress", ""},
		{"v1 PersistentVolumeClaim", `{status: {phase: Lost}}`, muster.Degraded, "Lost", ""},
		{"v1 Namespace", `{status: {phase: Active}}`, muster.Healthy, "Active", ""},
		{"v1 ConfigMap", `{}`, muster.Healthy, "Exists", ""},
		{"v1 Node", withConditions("Ready=Unknown/NodeStatusUnknown"), muster.Progressing, "NodeStatusUnknown", ""},
		{"policy/v1 PodDisruptionBudget", observed("", "currentHealthy: 1, desiredHealthy: 2"), muster.Progressing, "InsufficientPods", ""},
		{autoscaler, withConditions("AbleToScale=True", "ScalingActive=False/FailedGetResourceMetric"), muster.Degraded, "FailedGetResourceMetric", ""},
		{autoscaler, withConditions("AbleToScale=True", "ScalingActive=False/ScalingDisabled"), muster.Healthy, "AbleToScale", ""},
	})
}

func TestAKindIsInertExactlyWhenItsTypeHasNoStatus(t *testing.T) {
	// These are requests or the API server's own records, which nobody applies, and one whose status nothing writes.
	exempt := []string{"Binding", "ComponentStatus", "DeploymentRollback", "RangeAllocation", "PriorityLevelConfiguration"}
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		if _, stored := reflect.New(goType).Interface().(metav1.Object); !stored || gvk.Group == "extensions" ||
			slices.Contains(exempt, gvk.Kind) || gvk.Group == "policy" && gvk.Kind == "Eviction" {
			continue
		}
		_, hasStatus := goType.FieldByName("Status")
		if inert := Default().For(gvk, nil).Inert(); inert == hasStatus {
			t.Errorf("%v: inert is %t", gvk, inert)
		}
	}
}

func TestFinished(t *testing.T) {
	for _, c := range []struct {
		typeName, body     string
		runsOnce, finished bool
	}{
		{"batch/v1 Job", withConditions("FailureTarget=True"), true, false},
		{"batch/v1 Job", withConditions("Failed=True"), true, true},
		{"v1 Pod", `{status: {phase: Succeeded}}`, true, true},
		{"argoproj.io/v1alpha1 Workflow", `{}`, true, false},
		{"argoproj.io/v1alpha1 Workflow", `{status: {phase: Error}}`, true, true},
		{widget, `{status: {phase: Succeeded}}`, false, false},
	} {
		object := objectOf(t, c.typeName, c.body)
		if kind := kindOf(Default(), object); kind.RunsOnce() != c.runsOnce || kind.Read(object, now).Finished != c.finished {
			t.Errorf("%+v does not hold", c)
		}
	}
}

const podSpecWithNeeds = `{
  serviceAccountName: runner, imagePullSecrets: [{name: pull}],
  initContainers: [{envFrom: [{configMapRef: {name: settings}}], resources: {requests: {cpu: 2}}}],
  containers: [
    {env: [{valueFrom: {secretKeyRef: {name: password}}}, {valueFrom: {configMapKeyRef: {name: settings}}}], resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 250m}}},
    {resources: {requests: {memory: 1Gi}}}],
  volumes: [{persistentVolumeClaim: {claimName: data}}, {projected: {sources: [{secret: {name: tls}}, {configMap: {name: kube-root-ca.crt}}]}}]}`

func dependenciesOf(t *testing.T, rules *Rules, typeName, body string) string {
	t.Helper()
	object := objectOf(t, typeName, body)
	dependencies, err := kindOf(rules, object).Dependencies(object)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, d := range dependencies {
		if d.Selector != nil {
			d.Name = metav1.FormatLabelSelector(d.Selector)
		}
		names = append(names, d.Kind+"/"+d.Name)
	}
	return strings.Join(names, " ")
}

func TestDependencies(t *testing.T) {
	const (
		template = `template: {spec: ` + podSpecWithNeeds + `}`
		all      = "ConfigMap/settings PersistentVolumeClaim/data Secret/password Secret/pull Secret/tls ServiceAccount/runner"
	)
	for _, c := range [][3]string{
		{"v1 Pod", `{spec: ` + podSpecWithNeeds + `}`, all},
		{"apps/v1 DaemonSet", `{spec: {` + template + `}}`, all},
		{"batch/v1 CronJob", `{spec: {jobTemplate: {spec: {` + template + `}}}}`, all},
		{"apps/v1 StatefulSet", `{spec: {volumeClaimTemplates: [{metadata: {name: data}}], ` + template + `}}`, strings.Replace(all, " PersistentVolumeClaim/data", "", 1)},
		{"networking.k8s.io/v1 Ingress", `{spec: {tls: [{secretName: b}, {secretName: a}, {hosts: [c]}]}}`, "Secret/a Secret/b"},
		{"v1 ConfigMap", `{}`, ""},
	} {
		if got := dependenciesOf(t, Default(), c[0], c[1]); got != c[2] {
			t.Errorf("%s needs %q, want %q", c[0], got, c[2])
		}
	}
}

func TestDemand(t *testing.T) {
	job := objectOf(t, "batch/v1 Job", `{spec: {template: {spec: `+podSpecWithNeeds+`}}}`)
	kind := kindOf(Default(), job)
	if err := kind.SetReplicas(job, 4); err != nil || fields(job.Object).count("spec", "parallelism") != 4 {
		t.Fatalf("got %v, %v", job.Object["spec"], err)
	}
	demand, err := kind.Demand(job)
	if err != nil || fmt.Sprint(demand.Replicas, demand.Requests.Cpu(), demand.Requests.Memory()) != "4 2 2Gi" {
		t.Errorf("got %v, %v", demand, err)
	}

	daemonSet := objectOf(t, "apps/v1 DaemonSet", `{}`)
	if demand, err := kindOf(Default(), daemonSet).Demand(daemonSet); demand != nil || err != nil {
		t.Errorf("a DaemonSet has the demand %v, %v", demand, err)
	}
	for body, want := range map[string]string{
		`{spec: {parallelism: -1}}`: "not a number of replicas",
		`{spec: {template: {spec: {containers: [{resources: {limits: {cpu: "1e-999999999"}}}]}}}}`: "not a quantity",
	} {
		_, err := kind.Demand(objectOf(t, "batch/v1 Job", body))
		wantError(t, err, want)
	}
}

func TestPodSelectorNeverSelectsEverything(t *testing.T) {
	for _, c := range [][3]string{
		{"apps/v1 Deployment", `{spec: {selector: {matchLabels: {app: a}, matchExpressions: [{key: b, operator: Exists}]}}}`, "app=a,b"},
		{"v1 ReplicationController", `{spec: {selector: {app: a}}}`, "app=a"},
		{"apps/v1 Deployment", `{spec: {selector: {}}}`, "<nil>"},
		{"argoproj.io/v1alpha1 Workflow", `{metadata: {name: a}}`, "workflows.argoproj.io/workflow=a"},
		{"argoproj.io/v1alpha1 Workflow", `{metadata: {name: "a,b"}}`, "<nil>"},
		{widget, `{spec: {selector: {app: a}}}`, "<nil>"},
	} {
		object := objectOf(t, c[0], c[1])
		if selector, _ := kindOf(Default(), object).PodSelector(object); fmt.Sprint(selector) != c[2] {
			t.Errorf("%s selects %v, want %s", c[1], selector, c[2])
		}
	}
}
