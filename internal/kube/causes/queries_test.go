package causes

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/internal/core/cause"
)

func suspect(t *testing.T, namespace, selector string) cause.Subject {
	t.Helper()
	pods, err := labels.Parse(selector)
	if err != nil {
		t.Fatal(err)
	}
	object := &unstructured.Unstructured{}
	object.SetNamespace(namespace)
	return cause.Subject{Object: object, Pods: pods}
}

func TestSelectorsAreJoinedAndNeverWidenedToEverything(t *testing.T) {
	var got []string
	for _, q := range labelQueries([]cause.Subject{
		suspect(t, "ns", "app=b,tier=web"), suspect(t, "ns", "tier=web,app in (a,b),canary!=true"),
		suspect(t, "ns", "job"), suspect(t, "ns", ""), suspect(t, "", "app=c"),
		{Object: &unstructured.Unstructured{}},
	}) {
		got = append(got, fmt.Sprint(q.narrow, q.wide))
	}
	slices.Sort(got)
	if want := []string{"[{ns app in (a,b),tier in (web)}] <nil>", "[{ns job}] <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLargeRolloutTakesFewRequests(t *testing.T) {
	for _, namespaces := range []int{1, 10, 2000} {
		var subjects []cause.Subject
		for i := range 2000 {
			subjects = append(subjects, suspect(t, fmt.Sprint("ns", i%namespaces), fmt.Sprint("app=web", i)))
		}
		requests := 0
		for _, q := range labelQueries(subjects) {
			if q.wide != nil {
				requests++
			} else {
				requests += len(q.narrow)
			}
		}
		if requests != 20 {
			t.Errorf("2000 workloads in %d namespaces take %d requests, want 20", namespaces, requests)
		}
	}
}
