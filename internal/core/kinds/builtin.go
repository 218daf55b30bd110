package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const builtInName = "built-in"

var (
	specReplicas = []string{"spec", "replicas"}
	templateSpec = []string{"spec", "template", "spec"}
)

// builtIn returns nil for a custom kind, and for a built-in one whose status is left to the generic rule.
func builtIn(kind schema.GroupKind) *Rule {
	if rule := builtIns[kind]; rule != nil {
		return rule
	}
	if slices.Contains(statusless[kind.Group], kind.Kind) {
		return inertBuiltIn
	}
	return nil
}

var inertBuiltIn = &Rule{name: builtInName, inert: true}

var builtIns = named(builtInName, map[schema.GroupKind]*Rule{
	{Group: "apps", Kind: "Deployment"}:  {judge: judgeDeployment, count: countDeployment, replicasPath: specReplicas, podSpecPath: templateSpec, podSelector: specSelector},
	{Group: "apps", Kind: "StatefulSet"}: {judge: judgeStatefulSet, count: countStatefulSet, replicasPath: specReplicas, podSpecPath: templateSpec, podSelector: specSelector},
	{Group: "apps", Kind: "ReplicaSet"}:  {judge: judgeReplicaSet, count: countReplicaSet, replicasPath: specReplicas, podSpecPath: templateSpec, podSelector: specSelector},
	{Kind: "ReplicationController"}:      {judge: judgeReplicaSet, count: countReplicaSet, replicasPath: specReplicas, podSpecPath: templateSpec, podSelector: specSelector},
	{Group: "apps", Kind: "DaemonSet"}:   {judge: judgeDaemonSet, count: countDaemonSet, podSpecPath: templateSpec, podSelector: specSelector},

	{Group: "batch", Kind: "Job"}:     {judge: judgeJob, count: countJob, finished: jobFinished, replicasPath: []string{"spec", "parallelism"}, podSpecPath: templateSpec, podSelector: specSelector},
	{Group: "batch", Kind: "CronJob"}: {judge: judgeCronJob, podSpecPath: []string{"spec", "jobTemplate", "spec", "template", "spec"}},
	{Kind: "Pod"}:                     {judge: judgePod, count: countPod, finished: podFinished, podSpecPath: []string{"spec"}},
	{Kind: "PodTemplate"}:             {inert: true, podSpecPath: []string{"template", "spec"}},

	{Kind: "Service"}: {judge: judgeService},
	{Group: "networking.k8s.io", Kind: "Ingress"}: {judge: judgeLoadBalancer, dependencies: ingressDependencies},
	{Kind: "PersistentVolumeClaim"}:               {judge: byPhase(claimPhases), holdsData: true},
	{Kind: "PersistentVolume"}:                    {judge: byPhase(volumePhases), holdsData: true},
	{Kind: "Namespace"}:                           {judge: byPhase(namespacePhases)},
	{Kind: "ResourceQuota"}:                       {judge: judgeQuota},

	{Group: "policy", Kind: "PodDisruptionBudget"}:          {judge: judgeDisruptionBudget},
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: {judge: judgeAutoscaler},

	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:           {judge: judgeDefinition},
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:                       {judge: judgeAPIService},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"}:  {judge: judgeAdmissionPolicy},
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "FlowSchema"}:                 {judge: judgeFlowSchema},
	{Group: "flowcontrol.apiserver.k8s.io", Kind: "PriorityLevelConfiguration"}: {inert: true}, // nothing writes its status
})

func named(name string, rules map[schema.GroupKind]*Rule) map[schema.GroupKind]*Rule {
	for _, rule := range rules {
		rule.name = name
	}
	return rules
}

// statusless lists by group the built-in kinds that have no status.
var statusless = map[string][]string{
	"": {"ConfigMap", "Endpoints", "Event", "LimitRange", "Secret", "ServiceAccount"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apps":                      {"ControllerRevision"},
	"certificates.k8s.io":       {"ClusterTrustBundle"},
	"coordination.k8s.io":       {"Lease", "LeaseCandidate"},
	"discovery.k8s.io":          {"EndpointSlice"},
	"events.k8s.io":             {"Event"},
	"networking.k8s.io":         {"IPAddress", "IngressClass", "NetworkPolicy"},
	"node.k8s.io":               {"RuntimeClass"},
	"rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"resource.k8s.io":           {"DeviceClass", "ResourceClaimTemplate", "ResourceSlice"},
	"scheduling.k8s.io":         {"PriorityClass", "Workload"},
	"storage.k8s.io":            {"CSIDriver", "CSIStorageCapacity", "StorageClass", "VolumeAttributesClass"},
}
