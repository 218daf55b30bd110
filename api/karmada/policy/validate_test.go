package policy

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

type validator interface {
	Validate(namespace string) ([]string, field.ErrorList)
}

// findings lists the fields that a spec is refused for, and those that it is warned of with a "?".
func findings(t *testing.T, spec validator, text string) string {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), spec); err != nil {
		t.Fatal(err)
	}
	warnings, errs := spec.Validate("team")
	var paths []string
	for _, err := range errs {
		paths = append(paths, err.Field)
	}
	for _, warning := range warnings {
		path, _, _ := strings.Cut(warning, ":")
		paths = append(paths, path+"?")
	}
	return strings.ReplaceAll(strings.Join(paths, " "), "spec.", "")
}

func TestValidatePropagation(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"resourceSelectors: []", "resourceSelectors"},
		{"resourceSelectors: [{apiVersion: a/b/c, kind: ''}]", "resourceSelectors[0].apiVersion resourceSelectors[0].kind"},
		{"resourceSelectors: [{apiVersion: v1, kind: Secret, namespace: other}]", "resourceSelectors[0].namespace"},
		{"resourceSelectors: [{apiVersion: v1, kind: Secret, labelSelector: {matchExpressions: [{key: a, operator: Is}]}}]", "resourceSelectors[0].labelSelector.matchExpressions[0].operator"},
		{"resourceSelectors: [{application: shop}, {labelSelector: {}}, {apiVersion: v1, kind: Secret, application: shop}]", ""},
		{"resourceSelectors: [{}, {namespace: team}]", "resourceSelectors[0].kind resourceSelectors[1].kind"},
		{"resourceSelectors: [{name: web, application: shop}]", "resourceSelectors[0].kind resourceSelectors[0].application?"},
		{"resourceSelectors: [{application: shop, namespace: other}]", "resourceSelectors[0].namespace"},
		{"resourceSelectors: [{apiVersion: '*', kind: '*'}]", "resourceSelectors[0].kind?"},
		{"allowKubeSystem: true", "allowKubeSystem"},
		{"preemption: Always", "resourceSelectors[0].name"},
		{"schedulerName: mine, association: true, schedulePriority: {}", "schedulerName association? schedulePriority?"},
		{"suspension: {dispatching: true, dispatchingOnClusters: {clusterNames: [a]}}", "suspension.dispatchingOnClusters"},
		{"failover: {cluster: {statePreservation: {}}}", "failover.cluster.statePreservation"},
		{"failover: {application: {}}", "failover.application?"},
		{"placement: {workloadAffinity: {affinity: {groupByLabelKey: a}}}", "placement.workloadAffinity"},
		{"placement: {clusterAffinity: {}, clusterAffinities: [{affinityName: a}, {affinityName: a}]}", "placement.clusterAffinities placement.clusterAffinities[1].affinityName"},
		{"placement: {clusterAffinities: [{affinityName: a, overflowAffinities: [{affinityName: b}]}]}", "placement.clusterAffinities[0].overflowAffinities"},
		{"placement: {clusterAffinity: {fieldSelector: {matchExpressions: [{key: city, operator: In, values: [x]}]}}}", "placement.clusterAffinity.fieldSelector.matchExpressions[0].key"},
		{"placement: {clusterAffinity: {clusterNames: [" + strings.Repeat("a,", MaxEntries+1) + "]}}", "placement.clusterAffinity.clusterNames"},
		{"placement: {clusterTolerations: [{key: a, operator: Gt}]}", "placement.clusterTolerations[0].operator"},
		{"placement: {spreadConstraints: [{minGroups: 3, maxGroups: 2}]}", "placement.spreadConstraints[0].maxGroups"},
		{"placement: {replicaScheduling: {weightPreference: {staticWeightList: [{weight: 0}]}}}", "placement.replicaScheduling.weightPreference.staticWeightList[0].weight"},
		{"placement: {replicaScheduling: {replicaSchedulingType: Duplicated, weightPreference: {}}}", "placement.replicaScheduling.weightPreference?"},
	} {
		spec := &PropagationSpec{}
		if !strings.HasPrefix(c[0], "resourceSelectors") {
			spec.ResourceSelectors = []ResourceSelector{{APIVersion: "v1", Kind: "Pod"}}
		}
		if got := findings(t, spec, c[0]); got != c[1] {
			t.Errorf("%.200s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestValidateOverride(t *testing.T) {
	for _, c := range [][2]string{
		{"plaintext: [{path: /metadata/labels/a~1b, operator: remove}]", ""},
		{"plaintext: [{path: /metadata/name, operator: replace, value: x}]", "plaintext[0].path"},
		{"plaintext: [{path: spec.replicas, operator: add}]", "plaintext[0].path plaintext[0].value"},
		{"plaintext: [{path: /status/x, operator: add, value: 1}]", "plaintext[0].path?"},
		{"imageOverrider: [{component: Tag, operator: replace}]", "imageOverrider[0].value"},
		{"imageOverrider: [{component: Tag, operator: replace, value: 'a b'}]", "imageOverrider[0].value"},
		{"imageOverrider: [{component: Registry, operator: replace, value: 'https://r.example'}]", "imageOverrider[0].value"},
		{"imageOverrider: [{component: Registry, operator: add, value: ':5000'}]", ""},
		{"labelsOverrider: [{operator: add, value: {a: 'b c'}}]", "labelsOverrider[0].value"},
		{"argsOverrider: [{operator: replace}]", "argsOverrider[0].operator argsOverrider[0].containerName"},
		{"fieldOverrider: [{fieldPath: /data/a, json: [{subPath: /a, operator: remove}], yaml: [{subPath: /a, operator: remove}]}]", "fieldOverrider[0].yaml"},
	} {
		for prefix, text := range map[string]string{
			"overriders.":                  "overriders: {" + c[0] + "}",
			"overrideRules[0].overriders.": "overrideRules: [{overriders: {" + c[0] + "}}]",
		} {
			if got := strings.ReplaceAll(findings(t, &OverrideSpec{}, text), prefix, ""); got != c[1] {
				t.Errorf("%s\n got %s\nwant %s", text, got, c[1])
			}
		}
	}
	if got := findings(t, &OverrideSpec{}, "targetCluster: {}, overrideRules: [{}]"); got != "overrideRules" {
		t.Errorf("both forms at once: %s", got)
	}
}

func TestEditImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct {
		image string
		ImageComponent
		Operator
		value, want string
	}{
		{"nginx", Registry, Replace, "r.example:5000", "r.example:5000/nginx"},
		{"team/app:1", Registry, Replace, "r.example/mirror", "r.example/mirror/team/app:1"},
		{"localhost/app:1@" + digest, Registry, Remove, "", "app:1@" + digest},
		{"r.example:5000/team/app:1", Repository, Add, "-arm", "r.example:5000/team/app-arm:1"},
		{"app:1", Tag, Add, "-slim", "app:1-slim"},
		{"app", Tag, Add, "-slim", "app"},
		{"app:1@" + digest, Tag, Replace, "2", "app:2"},
		{"app:1", Tag, Replace, digest, "app@" + digest},
		{"app:1", Tag, Replace, "@" + digest, "app@" + digest},
		{"app:1", Tag, Replace, "2@" + digest, "app:2@" + digest},
		{"app@" + digest, Tag, Remove, "", "app"},
		{"app:1", Repository, Remove, "", ""},
	} {
		got, err := (&ImageOverrider{Component: c.ImageComponent, Operator: c.Operator, Value: c.value}).Edit(c.image)
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
