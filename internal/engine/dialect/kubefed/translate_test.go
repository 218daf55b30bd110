package kubefed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

// deployment is a FederatedDeployment with the given spec, in a fleet of a, b and c that its namespace spans.
func deployment(t *testing.T, spec string) Facts {
	t.Helper()
	config := kubefed.NewTypeConfig(kubefed.APIResource{Group: "apps", Version: "v1", Kind: "Deployment", PluralName: "deployments", Scope: kubefed.Namespaced}, "types.kubefed.io")
	return Facts{
		Kind: config.Spec.FederatedType.GroupVersionKind(), Type: &config.Spec,
		Object:    parse[federated.Object](t, "{metadata: {namespace: shop, name: web}, spec: {"+spec+"}}"),
		Namespace: parse[federated.Object](t, "spec: {placement: {clusterSelector: {}}}"),
		Fleet:     []*workload.Cluster{{Name: "a", Labels: map[string]string{"tier": "gold"}}, {Name: "b"}, {Name: "c"}},
	}
}

func planOf(f Facts) desired.State {
	w := Translate(f)
	in := desired.Input{
		Workload: &w, Kind: kinds.Default().For(w.Type, nil), Fleet: f.Fleet, Now: time.Unix(1e9, 0),
		Presence: func(string) muster.Presence { return muster.Present },
	}
	if f.Binding != nil {
		in.Previous = f.Binding.Spec
	}
	return desired.For(in)
}

func shares(p desired.State) string {
	var all []string
	for _, stop := range p.Copies {
		all = append(all, fmt.Sprintf("%s:%d", stop.Cluster, *stop.Manifest.Replicas))
	}
	return strings.Join(all, " ")
}

func TestPlacement(t *testing.T) {
	const gold = "clusterSelector: {matchLabels: {tier: gold}}"
	for choice, want := range map[string]string{
		"":                               "",
		"clusterSelector: {}":            "a:1 b:1 c:1",
		gold:                             "a:1",
		"clusters: [], " + gold:          "",
		"clusters: [{name: b}], " + gold: "b:1",
	} {
		if got := shares(planOf(deployment(t, "placement: {"+choice+"}"))); got != want {
			t.Errorf("{%s} gives %q, want %q", choice, got, want)
		}
	}
}

func TestPreference(t *testing.T) {
	const capped = `totalReplicas: 50, clusters: {"*": {weight: 1}, c: {weight: 1, maxReplicas: 20}}`
	for _, c := range []struct{ preference, offline, want string }{
		{"totalReplicas: 9", "", "a:3 b:3 c:3"},
		{"totalReplicas: 9, clusters: {a: {weight: 1}, b: {weight: 2}}", "", "a:3 b:6 c:0"},
		{"totalReplicas: 9, clusters: {a: {weight: 1, minReplicas: 4, maxReplicas: 6}, b: {weight: 2, minReplicas: 4, maxReplicas: 8}}", "", "a:4 b:5 c:0"},
		{capped, "b", "a:30 c:20"},
		{capped, "ab", "c:20"},
		{"totalReplicas: 9, intersectWithClusterSelector: true", "", "a:9"},
	} {
		f := deployment(t, `placement: {clusters: [{name: b}], clusterSelector: {matchLabels: {tier: gold}}},
 overrides: [{clusterName: b, clusterOverrides: [{path: /spec/replicas, value: 7}]}]`)
		f.Preference = parse[scheduling.Spec](t, "{targetKind: FederatedDeployment, "+c.preference+"}")
		for _, member := range f.Fleet {
			if strings.Contains(c.offline, member.Name) {
				member.NotReadySince = time.Unix(1, 0)
			}
		}
		if got := shares(planOf(f)); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestATakeOverKeepsKubeFedsDivision(t *testing.T) {
	for want, rebalance := range map[string]bool{"a:0 b:4 c:0": false, "a:2 b:1 c:1": true, "a:1 b:2 c:1": true, "a:1 b:1 c:2": true} {
		var overrides strings.Builder
		for share := range strings.FieldsSeq(want) {
			fmt.Fprintf(&overrides, "{clusterName: %s, clusterOverrides: [{path: /spec/replicas, value: %s}]},", share[:1], share[2:])
		}
		f := deployment(t, "overrides: ["+overrides.String()+"]")
		f.Preference = &scheduling.Spec{TargetKind: f.Kind.Kind, TotalReplicas: 4, Rebalance: rebalance}
		w, previous := Translate(f), work.Spec{}
		// The members have yet to answer, and then to have their copies adopted.
		for _, presence := range []muster.Presence{muster.PresenceUnknown, muster.Present} {
			p := desired.For(desired.Input{
				Workload: &w, Kind: kinds.Default().For(w.Type, nil), Fleet: f.Fleet, Now: time.Unix(1e9, 0), Previous: previous,
				Presence: func(string) muster.Presence { return presence }, Copies: map[string]placement.Copy{"a": {}, "b": {}, "c": {}},
			})
			if previous.Placed = p.Placed; shares(p) != want {
				t.Errorf("%s became %s with the type %s", want, shares(p), presence)
			}
		}
	}
}

func TestWhatIsMissingOrInvalidDeletesNoCopy(t *testing.T) {
	const badSelector = "spec: {placement: {clusterSelector: {matchExpressions: [{key: a, operator: Near}]}}}"
	for name, spoil := range map[string]func(*Facts){
		"no config":          func(f *Facts) { f.Type = nil },
		"disabled config":    func(f *Facts) { f.Type.Propagation = kubefed.Disabled },
		"invalid settings":   func(f *Facts) { f.Settings.Scope = kubefed.Namespaced },
		"no namespace":       func(f *Facts) { f.Namespace = nil },
		"deleted namespace":  func(f *Facts) { f.Namespace.DeletionTimestamp = &metav1.Time{} },
		"invalid namespace":  func(f *Facts) { f.Namespace = parse[federated.Object](t, badSelector) },
		"typo in namespace":  func(f *Facts) { f.Namespace = parse[federated.Object](t, "spec: {placement: {clusters: [{name: z}]}}") },
		"reserved namespace": func(f *Facts) { f.Object.Namespace = "kube-system" },
		"invalid selector":   func(f *Facts) { f.Object.Spec = parse[federated.Object](t, badSelector).Spec },
		"typo":               func(f *Facts) { f.Object.Spec.Placement.Clusters[0].Name = "z" },
		"another group":      func(f *Facts) { f.Object.Spec = *parse[federated.Spec](t, "template: {apiVersion: batch/v1}") },
		"invalid preference": func(f *Facts) { f.Preference = &scheduling.Spec{TargetKind: f.Kind.Kind, TotalReplicas: -1} },
		"deleted preference": func(f *Facts) { f.Binding.Spec.Divided, f.Object.Spec.Placement.Clusters = true, nil },
	} {
		f := deployment(t, "placement: {clusters: [{name: b}]}")
		f.Binding = parse[work.ResourceBinding](t, "spec: {copies: {apiVersion: apps/v1, kind: Deployment}, clusters: [{name: a, replicas: 1}]}")
		spoil(&f)
		if p := planOf(f); shares(p) != "a:1" || p.Verdict == nil {
			t.Errorf("%s: holds %q, and says %v", name, shares(p), p.Verdict)
		}
	}
}

func TestATemplateChoosesNoOtherObject(t *testing.T) {
	w := Translate(deployment(t, "template: {kind: Secret, metadata: {name: x, namespace: z, uid: u, labels: {kubefed.io/managed: 'false'}}}"))
	const want = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"labels":{"kubefed.io/managed":"true"},"name":"web","namespace":"shop"}}`
	if string(w.Template) != want {
		t.Errorf("got %s", w.Template)
	}
	p := planOf(deployment(t, `placement: {clusters: [{name: a}]},
 overrides: [{clusterName: a, clusterOverrides: [{path: /metadata, value: {name: web, namespace: z}}]}]`))
	if p.Copies[0].Err == nil {
		t.Errorf("an override moved it: %s", p.Copies[0].Manifest.JSON)
	}
}
