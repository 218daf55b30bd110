package karmada

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

var webSubject = Subject{
	Key:    workload.Key{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Namespace: "team", Name: "web"},
	Labels: map[string]string{"app": "web"},
}

const selectsLabel = "labelSelector: {matchLabels: {app: web}}"

// prepare builds a policy of Deployments from "namespace/name", the rest of its selector and the rest of its spec.
func prepare[Object, Prepared any](t *testing.T, build func(*Object) (Prepared, error), id, selector, spec string) Prepared {
	t.Helper()
	namespace, name, _ := strings.Cut(id, "/")
	text := fmt.Sprintf("{metadata: {namespace: %q, name: %q}, spec: {resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, %s}], %s}}", namespace, name, selector, spec)
	var object Object
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	prepared, err := build(&object)
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

func TestSelectGoesByRank(t *testing.T) {
	strangers := []*Policy{
		prepare(t, NewPolicy, "other/a", "name: web", "priority: 99"),
		prepare(t, NewPolicy, "/b", "namespace: other", "priority: 99"),
		prepare(t, NewPolicy, "team/c", "name: api, "+selectsLabel, "priority: 99"),
	}
	if got := Select(webSubject, nil, strangers); got != nil {
		t.Errorf("%s selects it", got.Name)
	}
	worstFirst := []*Policy{
		prepare(t, NewPolicy, "/d", "name: web", "priority: 9"),
		prepare(t, NewPolicy, "team/f", "", ""),
		prepare(t, NewPolicy, "team/e", "", ""),
		prepare(t, NewPolicy, "team/g", selectsLabel, ""),
		prepare(t, NewPolicy, "team/h", "name: web", ""),
		prepare(t, NewPolicy, "team/i", "", "priority: 1"),
	}
	for i, want := range worstFirst {
		policies := slices.Concat(strangers, worstFirst[:i+1])
		for range 2 {
			if got := Select(webSubject, nil, policies); got != want {
				t.Errorf("got %s, want %s", got.Name, want.Name)
			}
			slices.Reverse(policies)
		}
	}
}

func TestAnObjectStaysWithItsPolicyUnlessPreempted(t *testing.T) {
	for _, c := range []struct {
		holder, holderSelector, rival, rivalSpec string
		moves                                    bool
	}{
		{"team/a", "", "team/b", "priority: 9", false},
		{"team/a", "", "team/b", "priority: 1, preemption: Always", false},
		{"team/a", "", "team/b", "priority: 2, preemption: Always", true},
		{"team/a", "", "/b", "priority: 9, preemption: Always", false},
		{"/a", "", "team/a", "preemption: Always", true},
		{"/a", "", "team/a", "", false},
		{"team/a", "name: api", "/b", "", true},
	} {
		holder, rival := prepare(t, NewPolicy, c.holder, c.holderSelector, "priority: 1"), prepare(t, NewPolicy, c.rival, "name: web", c.rivalSpec)
		got := Select(webSubject, &work.PolicyReference{Kind: holder.Kind, Name: holder.Name, Generation: 7}, []*Policy{holder, rival})
		if (got == rival) != c.moves || got == nil {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestOverridesApplyFromGeneralToParticular(t *testing.T) {
	const everywhere = "overrideRules: [{overriders: {}}]"
	policies := []*OverridePolicy{
		prepare(t, NewOverridePolicy, "team/a", "name: web", "overriders: {plaintext: [{path: /spec, operator: remove}]}"),
		prepare(t, NewOverridePolicy, "team/c", selectsLabel, everywhere),
		prepare(t, NewOverridePolicy, "team/b", selectsLabel, everywhere),
		prepare(t, NewOverridePolicy, "team/d", "", "overrideRules: [{targetCluster: {exclude: [west]}, overriders: {}}]"),
		prepare(t, NewOverridePolicy, "other/e", "", everywhere),
		prepare(t, NewOverridePolicy, "/f", "name: web", everywhere),
	}
	var sources []string
	for _, override := range SelectOverrides(webSubject, policies).Rules() {
		if placement.Matches(override.Clusters, &workload.Cluster{Name: "west"}) {
			sources = append(sources, override.Source)
		}
	}
	if got := strings.Join(sources, " "); got != "ClusterOverridePolicy/f OverridePolicy/b OverridePolicy/c OverridePolicy/a" {
		t.Error(got)
	}
}
