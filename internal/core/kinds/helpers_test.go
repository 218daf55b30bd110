package kinds

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"muster.dev/muster/api/muster"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

const widget = "example.com/v1 Widget"

func parse[T any](tb testing.TB, text string) *T {
	tb.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return &value
}

// objectOf takes a type as "APIVERSION KIND", and the rest as YAML.
func objectOf(tb testing.TB, typeName, body string) *unstructured.Unstructured {
	tb.Helper()
	content := *parse[map[string]any](tb, body)
	content["apiVersion"], content["kind"], _ = strings.Cut(typeName, " ")
	return &unstructured.Unstructured{Object: content}
}

func kindOf(rules *Rules, object *unstructured.Unstructured) *Kind {
	return rules.For(object.GroupVersionKind(), nil)
}

// withConditions writes an object from conditions given as TYPE=STATUS[/REASON].
func withConditions(short ...string) string {
	var all []string
	for _, c := range short {
		name, rest, _ := strings.Cut(c, "=")
		status, reason, _ := strings.Cut(rest, "/")
		all = append(all, fmt.Sprintf("{type: %q, status: %q, reason: %q}", name, status, reason))
	}
	return "{status: {conditions: [" + strings.Join(all, ", ") + "]}}"
}

type readingCase struct {
	typeName, body string
	state          muster.State
	reason         string
	// counters are desired, current, ready, up to date and available.
	counters string
}

func countersOf(r *muster.Replicas) string {
	if r == nil {
		return ""
	}
	return fmt.Sprint(r.Desired, r.Current, r.Ready, r.UpToDate, r.Available)
}

func checkReadings(t *testing.T, rules *Rules, cases []readingCase) {
	t.Helper()
	for _, c := range cases {
		object := objectOf(t, c.typeName, c.body)
		got := kindOf(rules, object).Read(object, now)
		if got.State != c.state || got.Reason != c.reason || countersOf(got.Replicas) != c.counters {
			t.Errorf("%s %s\n got %s %s [%s] %s\nwant %s %s [%s]",
				c.typeName, c.body, got.State, got.Reason, countersOf(got.Replicas), got.Message, c.state, c.reason, c.counters)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
