package kinds

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/muster"
)

// everyKind has one kind for each rule that muster ships, and one for a script.
func everyKind(tb testing.TB) []*Kind {
	tb.Helper()
	widgets := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	all := []*Kind{
		Default().For(widgets, nil),
		Default().For(widgets, &Schema{HasStatus: true, HasPodTemplate: true, SpecReplicasPath: specReplicas, LabelSelectorPath: []string{"status", "selector"}}),
		customized(tb, "healthInterpretation", `function InterpretHealth(o) return #o.status.conditions > 0 end`).For(widgets, nil),
	}
	for _, rule := range builtIns {
		all = append(all, &Kind{rules: []*Rule{rule}})
	}
	for _, load := range bundledByDomain {
		for _, rule := range load() {
			all = append(all, &Kind{rules: []*Rule{rule, generic(nil)}})
		}
	}
	return all
}

func FuzzAnyShapeGivesAVerdict(f *testing.F) {
	for _, seed := range []string{
		`{"status":null,"spec":null,"metadata":null}`,
		`{"status":"ready","spec":[],"metadata":7}`,
		`{"status":{"conditions":"Ready","phase":["a"],"replicas":1e300,"observedGeneration":{}},"spec":{"replicas":-1,"selector":"a in ("}}`,
		`{"status":{"conditions":[null,7,{"type":"Ready","status":false,"reason":"9 é\u001b[0m","message":"a\nb\u202e"}],"errors":[{}]}}`,
		`{"spec":{"template":{"spec":{"containers":[{"env":{},"resources":{"limits":{"cpu":[]}}}]}},"updateStrategy":{"partition":"-5%"}}}`,
		`{"metadata":{"deletionTimestamp":"x","finalizers":[1]},"status":{"phase":"` + strings.Repeat("Failed é", 5000) + `"}}`,
		`{"status":{"conditions":[` + strings.Repeat(`{"type":"A","status":"False"},`, 2000) + `{}]}}`,
	} {
		f.Add(seed)
	}
	kinds := everyKind(f)
	f.Fuzz(func(t *testing.T, text string) {
		object := &unstructured.Unstructured{}
		if json.Unmarshal([]byte(text), &object.Object) != nil || object.Object == nil {
			t.Skip()
		}
		checkAnswers(t, kinds, object)
	})
}

// TestKnownFieldsOfAnyType reaches what mutated bytes seldom do: the names that rules read, holding the wrong things.
func TestKnownFieldsOfAnyType(t *testing.T) {
	names := strings.Fields(`conditions type status reason message phase state ready error errors replicas readyReplicas observedGeneration
		generation annotations selector template spec containers updateStrategy partition parents v1beta2 health containerStatuses`)
	leaves := []any{nil, true, false, int64(0), int64(-1), int64(1 << 62), 1.5, "", "Ready", "True", "False", "Failed", "1/2", "9%", "\x1b é"}
	random := rand.New(rand.NewPCG(1, 2))
	var shape func(depth int) any
	shape = func(depth int) any {
		switch choice := random.IntN(4); {
		case depth == 4 || depth > 0 && choice < 2:
			return leaves[random.IntN(len(leaves))]
		case depth > 0 && choice == 2:
			return []any{shape(depth + 1), shape(depth + 1)}
		}
		object := map[string]any{}
		for range 8 {
			object[names[random.IntN(len(names))]] = shape(depth + 1)
		}
		return object
	}
	kinds := everyKind(t)
	for range 300 {
		checkAnswers(t, kinds, &unstructured.Unstructured{Object: map[string]any{"metadata": shape(2), "spec": shape(0), "status": shape(0)}})
	}
}

var oneWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

func checkAnswers(t *testing.T, kinds []*Kind, object *unstructured.Unstructured) {
	t.Helper()
	for _, kind := range kinds {
		got := kind.Read(object, now)
		if !slices.Contains(muster.States, got.State) || !oneWord.MatchString(got.Reason) || got.Rule == "" ||
			len(got.Message) > 1100 || strings.ContainsFunc(got.Message, unicode.IsControl) {
			t.Fatalf("%s gave %+v for %v", kind.rules[0].name, got, object.Object)
		}
		// These may fail, but not panic.
		_, _ = kind.Demand(object)
		_, _ = kind.Dependencies(object)
		_, _ = kind.PodSelector(object)
		if kind.ReplicasPath() != nil {
			_ = kind.SetReplicas(object.DeepCopy(), 1)
		}
	}
}
