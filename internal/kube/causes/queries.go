package causes

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/internal/core/cause"
)

const (
	// batchSize bounds the workloads in one request, and with them its URL and its answer.
	batchSize = 100
	// fewNamespaces are asked one by one. More are asked together, or a namespace per workload would cost a request per workload.
	fewNamespaces = 8
)

// request is one list call.
type request struct{ namespace, selector string }

// query is a request per namespace and, where those are many, one across all namespaces that can stand in for them.
type query struct {
	narrow []request
	wide   *request
}

// labelQueries batches the subjects whose selectors fix the same label keys.
func labelQueries(subjects []cause.Subject) []query {
	var queries []query
	byKeys := map[string][]cause.Subject{}
	for _, s := range subjects {
		if s.Pods == nil || s.Pods.Empty() || s.Object.GetNamespace() == "" {
			continue
		}
		if keys := strings.Join(slices.Sorted(maps.Keys(fixedValues(s.Pods))), ","); keys != "" {
			byKeys[keys] = append(byKeys[keys], s)
		} else {
			queries = append(queries, query{narrow: []request{{s.Object.GetNamespace(), s.Pods.String()}}})
		}
	}
	for _, alike := range byKeys {
		slices.SortFunc(alike, func(a, b cause.Subject) int { return strings.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()) })
		for some := range slices.Chunk(alike, batchSize) {
			byNamespace := map[string][]cause.Subject{}
			for _, s := range some {
				byNamespace[s.Object.GetNamespace()] = append(byNamespace[s.Object.GetNamespace()], s)
			}
			var narrow []request
			for namespace, neighbours := range byNamespace {
				narrow = append(narrow, request{namespace, union(neighbours)})
			}
			queries = append(queries, newQuery(narrow, union(some)))
		}
	}
	return queries
}

func newQuery(narrow []request, selector string) query {
	if len(narrow) <= fewNamespaces {
		return query{narrow: narrow}
	}
	return query{narrow, &request{metav1.NamespaceAll, selector}}
}

// fixedValues returns the values that a selector allows, for each key where it lists them.
func fixedValues(selector labels.Selector) map[string][]string {
	values := map[string][]string{}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if op := r.Operator(); op == selection.Equals || op == selection.DoubleEquals || op == selection.In {
			values[r.Key()] = r.ValuesUnsorted()
		}
	}
	return values
}

// union returns a selector of the form "app in (a,b),tier in (web)" that covers all the subjects' pods.
func union(subjects []cause.Subject) string {
	values := map[string][]string{}
	for _, s := range subjects {
		for key, allowed := range fixedValues(s.Pods) {
			values[key] = append(values[key], allowed...)
		}
	}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// The values come from parsed selectors, so none holds a character that means something here.
		terms = append(terms, key+" in ("+strings.Join(sets.List(sets.New(values[key]...)), ",")+")")
	}
	return strings.Join(terms, ",")
}

// routineReasons are those of most events about pods, and explain nothing.
var routineReasons = []string{"Scheduled", "Pulling", "Pulled", "Created", "Started"}

func eventQueries(wanted []cause.EventQuery) []query {
	bySelector := map[string][]request{}
	for _, w := range wanted {
		terms := []fields.Selector{fields.OneTermEqualSelector("involvedObject.kind", w.Kind)}
		if w.WarningsOnly {
			terms = append(terms, fields.OneTermEqualSelector("type", corev1.EventTypeWarning))
		}
		if w.Kind == "Pod" {
			for _, reason := range routineReasons {
				terms = append(terms, fields.OneTermNotEqualSelector("reason", reason))
			}
		}
		selector := fields.AndSelectors(terms...).String()
		bySelector[selector] = append(bySelector[selector], request{w.Namespace, selector})
	}
	var queries []query
	for selector, narrow := range bySelector {
		queries = append(queries, newQuery(narrow, selector))
	}
	return queries
}
