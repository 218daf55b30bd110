package describe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/client/view"
)

func parsed[T any](t *testing.T, document string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(document), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPlacementInWords(t *testing.T) {
	for _, test := range []struct{ placement, binding, want string }{
		{`{}`, `{policy: {kind: P, name: p}}`, "selects every cluster"},
		{
			`{clusterAffinity: {labelSelector: {matchLabels: {tier: edge}}, exclude: [b],
			  fieldSelector: {matchExpressions: [{key: region, operator: NotIn, values: [eu]}]}},
			  spreadConstraints: [{spreadByField: zone, minGroups: 2, maxGroups: 3}]}`,
			`{policy: {kind: P, name: p}, replicas: 2}`,
			"selects every cluster with the labels tier=edge and a region not in (eu), except b; spreads by zone over 2 to 3; " +
				"gives each cluster all the replicas",
		},
		{
			`{clusterAffinities: [{affinityName: main, clusterNames: [a]}, {affinityName: spare, clusterNames: [b, c]}],
			  replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [b]}, weight: 2}]}}}`,
			`{policy: {kind: P, name: p, deferred: true}, affinityName: spare, divided: true, clusters: [{name: b, replicas: 4}],
			  gracefulEvictionTasks: [{fromCluster: a, reason: ClusterNotReady}]}`,
			"the policy is Lazy, so what follows takes effect with the object's next change; group main, not in use, selects a by name; " +
				"group spare, in use, selects b, c by name; divides the replicas by weight: 2 for b; the shares are b 4; " +
				"is moving away from a (ClusterNotReady)",
		},
	} {
		flat := strings.NewReplacer("\t", "")
		p := &policy.PropagationPolicy{Spec: policy.PropagationSpec{Placement: *parsed[policy.Placement](t, flat.Replace(test.placement))}}
		binding := parsed[work.Spec](t, flat.Replace(test.binding))
		if got := strings.Join(slices.Concat(policySentences(p, binding), outcomeSentences(binding)), "; "); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestOverridesNameTheirClustersAndNoCredential(t *testing.T) {
	rules := *parsed[[]policy.OverrideRule](t, `
- targetCluster: {labelSelector: {matchLabels: {tier: edge}}}
  overriders:
    imageOverrider: [{component: Tag, operator: replace, value: v2}]
    argsOverrider: [{containerName: app, operator: add, value: [--token=hunter2]}]
    annotationsOverrider: [{operator: add, value: {key: hunter2}}]
- targetCluster: {clusterNames: [b]}
  overriders:
    plaintext:
    - {path: /spec/replicas, operator: replace, value: 5}
    - {path: /spec/template/spec/containers/0/env/0/value, operator: replace, value: hunter2}
    - {path: /data/image, operator: add, value: hunter2}
- targetCluster: {clusterNames: [elsewhere]}
  overriders: {labelsOverrider: [{operator: add, value: {a: b}}]}`)
	w := parsed[view.Workload](t, `{kind: Deployment, copies: [{cluster: a, overrides: [O/x]}, {cluster: b, overrides: [O/x]}, {cluster: c}]}`)
	const edge = "replace image tag: v2 add args in container app add annotations: key]}"
	const named = " {O/x [b] [replace /spec/replicas: 5 replace /spec/template/spec/containers/0/env/0/value add /data/image]}]"
	fleet := []view.Cluster{{Name: "a", Labels: map[string]string{"tier": "edge"}}, {Name: "b"}}
	for got, want := range map[string]string{
		fmt.Sprint(overridesOf("O/x", rules, w, fleet)): "[{O/x [a] [" + edge + named,
		fmt.Sprint(overridesOf("O/x", rules, w, nil)):   "[{O/x [a b] [only for every cluster with the labels tier=edge: " + edge + named,
		fmt.Sprint(overridesOf("O/x", nil, w, fleet)):   "[{O/x [a b] []}]",
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOverrideSourcesKeepEachCopysOrder(t *testing.T) {
	w := parsed[view.Workload](t, `{copies: [{overrides: [b, d]}, {overrides: [a, b]}, {overrides: [c, d, e]}]}`)
	if got := strings.Join(overrideSources(w), ""); got != "abcde" {
		t.Errorf("got %s", got)
	}
}

func TestFoldKeepsApartWhatDiffers(t *testing.T) {
	copies := *parsed[[]view.Copy](t, `
- {cluster: a, state: Healthy, replicas: {desired: 2}}
- {cluster: b, state: Healthy, replicas: {desired: 2}}
- {cluster: c, state: Healthy, replicas: {desired: 3}}
- {cluster: d, state: Healthy, replicas: {desired: 2}, restarts: 1}
- {cluster: e, state: Healthy, replicas: {desired: 2}, overrides: [O/x]}
- {cluster: f, state: Degraded, message: pod web-1 exits with code 1}
- {cluster: g, state: Degraded, message: pod web-2 exits with code 1}
- {cluster: h, state: Degraded, message: pod web-3 exits with code 2}`)
	got := each(Fold(copies), func(alike []view.Copy) string {
		return strings.Join(each(alike, func(c view.Copy) string { return c.Cluster }), "")
	})
	if want := []string{"fg", "h", "ab", "c", "d", "e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASilentMemberHoldsNoAnswerBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		delays := map[string]time.Duration{"slow": 300 * time.Millisecond, "silent": 5 * time.Second}
		ask := func(_ context.Context, cluster string) Copy {
			time.Sleep(delays[cluster])
			return Copy{Cluster: cluster}
		}
		var got []string
		started := time.Now()
		for answer := range inTurn(t.Context(), []string{"slow", "a", "silent", "b"}, time.Second, ask) {
			got = append(got, fmt.Sprint(answer.Cluster, "@", time.Since(started)))
		}
		if want := []string{"slow@300ms", "a@300ms", "b@1s", "silent@5s"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestPodStatusIsKubectls(t *testing.T) {
	const initial = `spec: {initContainers: [{name: i}]}, `
	for want, pod := range map[string]string{
		"Pending":               `{status: {phase: Pending}}`,
		"Running":               `{status: {phase: Running, containerStatuses: [{state: {terminated: {reason: Completed}}}, {state: {running: {}}}]}}`,
		"Completed":             `{status: {phase: Succeeded, containerStatuses: [{state: {terminated: {reason: Completed}}}]}}`,
		"CrashLoopBackOff":      `{status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}}`,
		"Evicted":               `{status: {phase: Failed, reason: Evicted}}`,
		"Terminating":           `{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Running}}`,
		"Init:0/1":              `{` + initial + `status: {initContainerStatuses: [{name: i, state: {running: {}}}]}}`,
		"Init:ImagePullBackOff": `{` + initial + `status: {initContainerStatuses: [{name: i, state: {waiting: {reason: ImagePullBackOff}}}]}}`,
	} {
		if got := statusOf(parsed[corev1.Pod](t, pod)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALogIsBoundedPlainText(t *testing.T) {
	log := strings.Repeat("old\n", linesKept) + "\x1b[31mred\x1b[0m\a\u202e\r\n" + strings.Repeat("東", 1<<20) + "\n\tat main"
	lines, cut, err := lastLines(strings.NewReader(log))
	want := []string{"red", strings.Repeat("東", longestLine-1) + "…", "    at main"}
	if err != nil || !cut || len(lines) != linesKept || !slices.Equal(lines[linesKept-3:], want) {
		t.Errorf("got %d lines that end in %.40q, cut %t, error %v", len(lines), lines[max(len(lines)-3, 0):], cut, err)
	}
}
