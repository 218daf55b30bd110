package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// needs says where a custom kind names other objects. The paths are those of valuesAt.
type needs struct {
	references []reference
	// podSpecs and containers have the fields of Kubernetes' own. typed have a kind and a name.
	podSpecs, containers, typed []string
}

// fluxNeeds covers the sources, Kustomization and HelmRelease, which give their fields the same names.
var fluxNeeds = needs{
	references: []reference{
		{"Secret", "spec.secretRef.name"},
		{"Secret", "spec.certSecretRef.name"},
		{"Secret", "spec.proxySecretRef.name"},
		{"Secret", "spec.verify.secretRef.name"},
		{"Secret", "spec.sts.secretRef.name"},
		{"Secret", "spec.sts.certSecretRef.name"},
		{"Secret", "spec.decryption.secretRef.name"},
		{"Secret", "spec.kubeConfig.secretRef.name"},
		{"Secret", "spec.chart.spec.verify.secretRef.name"},
		{"ServiceAccount", "spec.serviceAccountName"},
	},
	typed: []string{"spec.valuesFrom", "spec.postBuild.substituteFrom"},
}

func workflowNeeds(spec string) needs {
	return needs{
		references: []reference{{"ServiceAccount", spec + ".executor.serviceAccountName"}, {"ConfigMap", spec + ".artifactRepositoryRef.configMap"}},
		podSpecs:   []string{spec, spec + ".templates"},
		containers: []string{spec + ".templates.container", spec + ".templates.script", spec + ".templates.sidecars"},
	}
}

func rayNeeds(cluster string, more ...string) needs {
	return needs{podSpecs: append(more, cluster+".headGroupSpec.template.spec", cluster+".workerGroupSpecs.template.spec")}
}

func inPods(paths ...string) needs { return needs{podSpecs: paths} }

// bundledNeeds are by kind and group. The kind "*" stands for all of its group.
var bundledNeeds = map[string]needs{
	"*.source.toolkit.fluxcd.io":    fluxNeeds,
	"*.kustomize.toolkit.fluxcd.io": fluxNeeds,
	"*.helm.toolkit.fluxcd.io":      fluxNeeds,

	"Workflow.argoproj.io":     workflowNeeds("spec"),
	"CronWorkflow.argoproj.io": workflowNeeds("spec.workflowSpec"),

	"RayCluster.ray.io": rayNeeds("spec"),
	"RayJob.ray.io":     rayNeeds("spec.rayClusterSpec", "spec.submitterPodTemplate.spec"),
	"RayService.ray.io": rayNeeds("spec.rayClusterConfig"),

	"TFJob.kubeflow.org":      inPods("spec.tfReplicaSpecs.*.template.spec"),
	"PyTorchJob.kubeflow.org": inPods("spec.pytorchReplicaSpecs.*.template.spec"),
	"MPIJob.kubeflow.org":     inPods("spec.mpiReplicaSpecs.*.template.spec"),
	"XGBoostJob.kubeflow.org": inPods("spec.xgbReplicaSpecs.*.template.spec"),

	"UnitedDeployment.apps.kruise.io": inPods("spec.template.*.spec.template.spec"),
	"AdvancedCronJob.apps.kruise.io":  inPods("spec.template.*.spec.template.spec"),
}

// bundledDependencies returns no rule for a kind that bundledNeeds lacks.
func bundledDependencies(kind schema.GroupKind) []*Rule {
	for _, name := range []string{kind.String(), "*." + kind.Group} {
		if n, found := bundledNeeds[name]; found {
			return []*Rule{{name: "bundled/dependencies", dependencies: n.of}}
		}
	}
	return nil
}

func (n needs) of(object fields) ([]Dependency, error) {
	each := func(paths []string, find func(fields) []Dependency) (found []Dependency) {
		for _, path := range paths {
			for _, part := range valuesAt[map[string]any](map[string]any(object), splitPath(path)) {
				found = append(found, find(part)...)
			}
		}
		return found
	}
	found := slices.Concat(
		referencedBy(object, n.references),
		each(n.podSpecs, podDependencies),
		each(n.containers, func(container fields) []Dependency { return referencedBy(container, containerReferences) }),
		each(n.typed, func(ref fields) []Dependency {
			if kind := ref.text("kind"); kind == "Secret" || kind == "ConfigMap" {
				return referencedBy(ref, []reference{{kind, "name"}})
			}
			return nil
		}),
	)
	// Argo fills such a name in as the workflow runs.
	return slices.DeleteFunc(found, func(d Dependency) bool { return strings.Contains(d.Name, "{{") }), nil
}
