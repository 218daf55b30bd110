package rollout

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

func TestInvalidPolicies(t *testing.T) {
	for spec, want := range map[string]string{
		"stages: []": "spec.stages: Required",
		"stages: [{name: a, clusters: {clusterNames: [x]}}, {name: a}]":                    "spec.stages[1].name: Duplicate",
		"stages: [{name: a}, {name: b}]":                                                   "spec.stages[0].clusters: Required",
		"stages: [{name: a, clusters: {labelSelector: {}}}, {name: b}]":                    "spec.stages[0].clusters: Required",
		"stages: [{name: a/b}]":                                                            "spec.stages[0].name: Invalid",
		"stages: [{name: a, soak: 5 minutes}]":                                             "spec.stages[0].soak: Invalid",
		"stages: [{name: a, soak: -1s}]":                                                   "spec.stages[0].soak: Invalid",
		"stages: [{name: a, soak: 9999999999h}]":                                           "spec.stages[0].soak: Invalid",
		"stages: [{name: a, maxConcurrent: 0}]":                                            "spec.stages[0].maxConcurrent: Invalid",
		"stages: [{name: a, maxConcurrent: 101%}]":                                         "spec.stages[0].maxConcurrent: Invalid",
		"stages: [{name: a, maxConcurrent: half}]":                                         "spec.stages[0].maxConcurrent: Invalid",
		"stages: [{name: a, approval: manual}]":                                            "spec.stages[0].approval: Unsupported",
		"stages: [{name: a}], progressDeadline: 0s":                                        "spec.progressDeadline: Invalid",
		"stages: [{name: a}], onFailure: Ignore":                                           "spec.onFailure: Unsupported",
		"stages: [{name: a, clusters: {fieldSelector: {matchExpressions: [{key: age}]}}}]": "spec.stages[0].clusters.fieldSelector",
	} {
		if errs := policyOf(t, spec).Invalid; len(errs) == 0 || !strings.HasPrefix(errs[0].Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, errs, want)
		}
	}
}

func TestInvalidPolicyOpensNoGate(t *testing.T) {
	w := running(t, canaryFirst)
	w.policy, w.image = policyOf(t, "stages: [{name: a, soak: soon}]"), "v2"
	w.run(5)
	if w.expect("2 Progressing: v1 v1 v1"); w.binding.Status.Reason != "InvalidRolloutPolicy" {
		t.Error(w.binding.Status.Verdict)
	}
}

func TestSelect(t *testing.T) {
	var ranked []*Policy
	for _, p := range [][3]string{
		{"shop", "z", "name: web"},
		{"shop", "y", "labelSelector: {matchLabels: {app: web}}"},
		{"shop", "w", ""},
		{"shop", "x", ""},
		{muster.SystemNamespace, "a", "name: web"},
		// These do not select it.
		{"shop", "b", "name: db"},
		{"bank", "c", "namespace: shop"},
		{muster.SystemNamespace, "d", "namespace: bank"},
	} {
		ranked = append(ranked, NewPolicy(new(parse[muster.RolloutPolicy](t,
			"{metadata: {namespace: "+p[0]+", name: '"+p[1]+"'}, spec: {resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, "+p[2]+"}]}}"))))
	}
	federated := workload.Key{GroupKind: schema.GroupKind{Group: "types.kubefed.io", Kind: "FederatedDeployment"}, Namespace: "shop", Name: "web"}
	for i, want := range append(ranked[:5:5], nil) {
		candidates := slices.Clone(ranked[i:])
		slices.Reverse(candidates)
		if got := Select(Subject{Key: federated, Copies: deployment.GroupKind(), Labels: map[string]string{"app": "web"}}, candidates); got != want {
			t.Errorf("without the first %d: got %+v", i, got)
		}
	}
}
