package kinds

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestBundledDependencies(t *testing.T) {
	const pod = "{spec: {serviceAccountName: runner, volumes: [{configMap: {name: settings}}]}}"
	for _, c := range [][4]string{
		{"source.toolkit.fluxcd.io/v1", "GitRepository", "{secretRef: {name: key}}", "Secret/key"},
		{"helm.toolkit.fluxcd.io/v2", "HelmRelease", "{valuesFrom: [{kind: ConfigMap, name: values}]}", "ConfigMap/values"},
		{"argoproj.io/v1alpha1", "Workflow", "{templates: [{container: {envFrom: [{secretRef: {name: key}}]}}]}", "Secret/key"},
		{"ray.io/v1", "RayJob", "{rayClusterSpec: {workerGroupSpecs: [{template: " + pod + "}]}}", "ConfigMap/settings ServiceAccount/runner"},
		{"kubeflow.org/v1", "TFJob", "{tfReplicaSpecs: {Worker: {template: " + pod + "}}}", "ConfigMap/settings ServiceAccount/runner"},
		{"kubeflow.org/v1", "PyTorchJob", "{pytorchReplicaSpecs: {Master: {template: " + pod + "}}}", "ConfigMap/settings ServiceAccount/runner"},
		{"apps.kruise.io/v1alpha1", "UnitedDeployment", "{template: {cloneSetTemplate: {spec: {template: " + pod + "}}}}", "ConfigMap/settings ServiceAccount/runner"},
	} {
		object := parse[unstructured.Unstructured](t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, namespace: team}, spec: %s}", c[0], c[1], c[2]))
		found, err := kindOf(Default(), object).Dependencies(object)
		var names []string
		for _, d := range found {
			names = append(names, d.Kind+"/"+d.Name)
		}
		if slices.Sort(names); err != nil || strings.Join(names, " ") != c[3] {
			t.Errorf("%s needs %v, not %s: %v", c[1], names, c[3], err)
		}
	}
}
