package kinds

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
)

func TestEveryBundledRuleCompilesAndIsFound(t *testing.T) {
	for domain := range bundledByDomain {
		rules, err := compileBundled(domain + ".yaml")
		if err != nil {
			t.Errorf("%s: %v", domain, err)
		}
		for _, rule := range rules {
			for _, target := range rule.targets {
				gvk := schema.GroupVersionKind{Group: strings.ReplaceAll(target.Group, "*", "x."), Kind: strings.ReplaceAll(target.Kinds[0], "*", "X")}
				kind := Default().For(gvk, nil)
				if kind.first(func(r *Rule) bool { return r.name == rule.name }) == noRule {
					t.Errorf("%s is not found for %v", rule.name, gvk)
				}
				// No rule may fail on an object whose controller has not run.
				for _, body := range []string{`{}`, `{metadata: {name: a, generation: 1}, spec: {}, status: {observedGeneration: 1}}`} {
					if got := kind.Read(objectOf(t, gvk.Group+"/v1 "+gvk.Kind, body), now); got.Reason == "RuleFailed" {
						t.Errorf("%s on %s: %s", rule.name, body, got.Message)
					}
				}
			}
		}
	}
}

func TestClusterAPI(t *testing.T) {
	const (
		old, current       = "cluster.x-k8s.io/v1beta1 ", "cluster.x-k8s.io/v1beta2 "
		oldPlane, newPlane = "controlplane.cluster.x-k8s.io/v1beta1 KubeadmControlPlane", "controlplane.cluster.x-k8s.io/v1beta2 KubeadmControlPlane"
		three              = `metadata: {generation: 2}, spec: {replicas: 3}, `
		complete           = `replicas: 3, readyReplicas: 3, upToDateReplicas: 3, availableReplicas: 3`
	)
	checkReadings(t, Default(), []readingCase{
		{current + "MachineDeployment", `{` + three + `}`, muster.Progressing, "NoStatus", "3 0 0 0 0"},
		{current + "MachineDeployment", `{` + three + `status: {observedGeneration: 2, phase: Running, ` + complete + `}}`, muster.Healthy, "Available", "3 3 3 3 3"},
		{current + "MachineDeployment", `{` + three + `status: {observedGeneration: 1, phase: Running, ` + complete + `}}`, muster.Progressing, "GenerationNotObserved", "3 3 3 3 3"},
		{current + "MachineDeployment", `{` + three + `status: {observedGeneration: 2, replicas: 4, readyReplicas: 3, upToDateReplicas: 1, availableReplicas: 2}}`, muster.Progressing, "RollingOut", "3 4 3 1 2"},
		{current + "MachineDeployment", `{spec: {paused: true}, status: {` + complete + `}}`, muster.Suspended, "Paused", "3 3 3 3 3"},
		{old + "MachineDeployment", `{` + three + `status: {observedGeneration: 2, phase: Running, replicas: 3, readyReplicas: 3, availableReplicas: 3}}`, muster.Progressing, "RollingOut", "3 3 3 0 3"},
		{old + "MachineDeployment", `{` + three + `status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, v1beta2: {readyReplicas: 1, upToDateReplicas: 3, availableReplicas: 1}}}`, muster.Progressing, "ReplicasNotReady", "3 3 1 3 1"},
		{old + "MachineSet", `{` + three + `status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, availableReplicas: 3}}`, muster.Healthy, "Available", "3 3 3 3 3"},
		{old + "MachinePool", `{` + three + `status: {observedGeneration: 2, failureReason: InvalidConfiguration}}`, muster.Degraded, "InvalidConfiguration", "3 0 0 0 0"},
		{oldPlane, `{` + three + `status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 3, conditions: [{type: Ready, status: "True"}]}}`, muster.Healthy, "Available", "3 3 3 3 3"},
		{newPlane, `{` + three + `status: {observedGeneration: 2, ` + complete + `, conditions: [{type: Available, status: "False", reason: NotAvailable}]}}`, muster.Progressing, "NotAvailable", "3 3 3 3 3"},
		{current + "Cluster", `{status: {phase: Provisioned, conditions: [{type: Available, status: "True"}], controlPlane: {desiredReplicas: 3, ` + complete + `},
			workers: {desiredReplicas: 2, replicas: 2, readyReplicas: 1, upToDateReplicas: 2, availableReplicas: 1}}}`, muster.Progressing, "ReplicasNotReady", "5 5 4 5 4"},
		{old + "Cluster", `{status: {phase: Provisioned, conditions: [{type: Ready, status: "True"}]}}`, muster.Healthy, "Available", ""},
		{current + "Machine", `{status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: Available, status: "True"}]}}`, muster.Healthy, "Available", "1 1 1 1 1"},
		{old + "Machine", `{status: {phase: Provisioning}}`, muster.Progressing, "Provisioning", "1 1 0 1 0"},
	})
}

// TestBundledRules covers what the generic rule would read wrongly.
func TestBundledRules(t *testing.T) {
	checkReadings(t, Default(), []readingCase{
		{"argoproj.io/v1alpha1 Workflow", `{status: {phase: Succeeded, nodes: {retried: {phase: Failed}}}}`, muster.Healthy, "Succeeded", ""},
		{"argoproj.io/v1alpha1 Application", `{status: {health: {status: Missing}, sync: {status: OutOfSync}}}`, muster.Missing, "Missing", ""},
		{"source.toolkit.fluxcd.io/v1 HelmRepository", `{spec: {type: oci}}`, muster.Healthy, "Exists", ""},
		{"cert-manager.io/v1 Certificate", withConditions("Ready=False/Expired", "Issuing=True/Expired"), muster.Progressing, "Expired", ""},
		{"gateway.networking.k8s.io/v1 Gateway", withConditions("Accepted=True"), muster.Progressing, "NotProgrammed", ""},
		{"s3.aws.upbound.io/v1beta1 Bucket", withConditions("Synced=True"), muster.Progressing, "Progressing", ""},
		{"pkg.crossplane.io/v1 Provider", withConditions("Installed=True"), muster.Progressing, "Progressing", ""},
		{"apps.kruise.io/v1alpha1 CloneSet", `{spec: {replicas: 4, updateStrategy: {partition: 50%}}, status: {replicas: 4, readyReplicas: 4, updatedReplicas: 2}}`, muster.Healthy, "Available", "4 4 4 2 4"},
		{"keda.sh/v1alpha1 ScaledObject", withConditions("Ready=True", "Active=False", "Fallback=True"), muster.Degraded, "Fallback", ""},
		{"serving.knative.dev/v1 Revision", withConditions("Ready=True", "Active=False/TimedOut"), muster.Healthy, "Healthy", ""},
		{"monitoring.coreos.com/v1 Prometheus", `{spec: {replicas: 2, shards: 2}, status: {replicas: 4, updatedReplicas: 4, availableReplicas: 2}}`, muster.Progressing, "ReplicasNotReady", "4 4 2 4 2"},
		{"external-secrets.io/v1 SecretStore", withConditions("Ready=False"), muster.Degraded, "NotReady", ""},
		{"kafka.strimzi.io/v1beta2 Kafka", withConditions("NotReady=True/KafkaConnectionProblem"), muster.Degraded, "NotReady", ""},
		{"postgresql.cnpg.io/v1 Cluster", `{spec: {instances: 3}, status: {phase: Cluster in healthy state, instances: 3, readyInstances: 3}}`, muster.Healthy, "Healthy", "3 3 3 3 3"},
		{"kubeflow.org/v1 PyTorchJob", withConditions("Created=True", "Running=False", "Succeeded=True"), muster.Healthy, "Succeeded", ""},
		{"ray.io/v1 RayJob", `{status: {jobStatus: FAILED, jobDeploymentStatus: Retrying}}`, muster.Progressing, "Retrying", ""},
		{"sparkoperator.k8s.io/v1beta2 SparkApplication", `{spec: {executor: {instances: 2}}, status: {applicationState: {state: RUNNING}, executorState: {a: RUNNING}}}`, muster.Progressing, "Progressing", ""},
		{"flink.apache.org/v1beta1 FlinkDeployment", `{spec: {job: {}}, status: {jobManagerDeploymentStatus: READY, jobStatus: {state: CREATED}}}`, muster.Progressing, "Progressing", ""},
	})
}
