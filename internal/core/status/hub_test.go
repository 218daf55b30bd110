package status

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// The readers package holds the invariants. These cases pin the values that people see.
var hubCases = map[string]struct {
	kind, hub string
	divided   bool
	schema    string
	// copies are the spec and status in clusters a, b and so on, at generation 7. The hub is at generation 2.
	copies     []string
	show, want string
}{
	"duplicated replicas show the largest lack": {
		kind: "apps/v1 Deployment", hub: "spec: {replicas: 4}",
		copies: []string{deployment(4, 3), deployment(4, 2)}, show: "{.readyReplicas}/{.replicas} {.observedGeneration}", want: "2/4 2",
	},
	"divided replicas show the sum of the lacks": {
		kind: "apps/v1 Deployment", hub: "spec: {replicas: 4}", divided: true,
		copies: []string{deployment(2, 1), deployment(2, 0)}, show: "{.readyReplicas}/{.replicas}", want: "1/4",
	},
	"an autoscaler's surplus hides no lack": {
		kind: "apps/v1 Deployment", hub: "spec: {replicas: 4}", divided: true,
		copies: []string{deployment(9, 9), deployment(2, 1)}, show: "{.readyReplicas}/{.replicas}", want: "3/4",
	},
	"a passed deadline names its cluster while another lags": {
		kind: "apps/v1 Deployment", hub: "spec: {replicas: 1}",
		copies: []string{"{status: {observedGeneration: 6}}", `{status: {observedGeneration: 7, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: late}]}}`},
		show:   `{.observedGeneration} {.conditions[?(@.type=="Progressing")].message}`, want: "2 b: late",
	},
	"a StatefulSet's revisions differ while any member rolls": {
		kind: "apps/v1 StatefulSet", hub: "{spec: {replicas: 1}, status: {currentRevision: app-old}}",
		copies: []string{"{status: {observedGeneration: 7, currentRevision: new, updateRevision: new}}", "{status: {observedGeneration: 7, currentRevision: old, updateRevision: new}}"},
		show:   "{.currentRevision}", want: "app-old",
	},
	"a Job's start time is written once": {
		kind: "batch/v1 Job", hub: `{spec: {}, status: {startTime: "2026-01-01T00:00:05Z"}}`,
		copies: []string{`{status: {startTime: "2026-01-01T00:00:01Z"}}`}, show: "{.startTime}", want: "2026-01-01T00:00:05Z",
	},
	"a failed Job's TTL waits for a copy that still runs": {
		kind: "batch/v1 Job", hub: "spec: {ttlSecondsAfterFinished: 0}", copies: []string{failedJob, "{status: {active: 1}}"},
		show: `{.conditions[?(@.type=="Failed")]['status', 'lastTransitionTime']} {.active}`, want: "True null ",
	},
	"and starts when none does": {
		kind: "batch/v1 Job", hub: `{spec: {ttlSecondsAfterFinished: 0}, status: {conditions: [{type: Failed, status: "True"}]}}`, copies: []string{failedJob, failedJob},
		show: `{.conditions[?(@.type=="Failed")].lastTransitionTime}`, want: "2026-06-01T00:00:00Z",
	},
	"an index is complete when it is so everywhere": {
		kind: "batch/v1 Job", hub: "spec: {completions: 9, completionMode: Indexed}",
		copies: []string{`{status: {succeeded: 6, completedIndexes: "0-3,5,7"}}`, `{status: {succeeded: 5, completedIndexes: "1-5"}}`},
		show:   "{.completedIndexes} {.succeeded}", want: "1-3,5 5",
	},
	"a divided Job adds up": {
		kind: "batch/v1 Job", hub: "spec: {completions: 9}", divided: true,
		copies: []string{"{status: {succeeded: 2, active: 1}}", "{status: {succeeded: 3, active: 2, failed: 1}}"}, show: "{.succeeded} {.active} {.failed}", want: "5 3 1",
	},
	"addresses are a sorted union": {
		kind: "v1 Service", hub: "spec: {type: LoadBalancer}",
		copies: []string{"status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"},
		show:   "{.loadBalancer.ingress}", want: `[{"ip":"192.0.2.1","ipMode":"VIP"},{"hostname":"lb.example.com"}]`,
	},
	"a member's generations never show": {
		kind: "example.com/v1 Route", hub: "spec: {}", schema: "x-kubernetes-preserve-unknown-fields: true",
		copies: []string{`status: {observedGeneration: 7, lastAttemptedGeneration: 6, parents: [{conditions: [{type: Accepted, status: "True", observedGeneration: 7}]}]}`},
		show:   "{.observedGeneration} {.lastAttemptedGeneration} {.parents[0].conditions[0].observedGeneration}", want: "2 1 2",
	},
	"a phase of an older generation is not shown": {
		kind: "example.com/v1 Widget", hub: "spec: {}", schema: "x-kubernetes-preserve-unknown-fields: true",
		copies: []string{"status: {observedGeneration: 7, phase: Ready}", "status: {observedGeneration: 6, phase: Ready}"},
		show:   `{.phase}|{.conditions[?(@.type=="Reconciling")].status}`, want: "|True",
	},
	"a required word is not made up": {
		kind: "example.com/v1 Widget", hub: "spec: {}", schema: "{required: [phase], properties: {phase: {type: string, enum: [Ready, Failed]}}}",
		copies: []string{"status: {}"}, want: "nothing",
	},
	"a Namespace's status is the hub's own": {kind: "v1 Namespace", hub: "spec: {}", copies: []string{"status: {phase: Active}"}, want: "nothing"},
	"so is a local APIService's":            {kind: "apiregistration.k8s.io/v1 APIService", hub: "spec: {}", copies: []string{"status: {}"}, want: "nothing"},
	"an APIService is available when every copy is": {
		kind: "apiregistration.k8s.io/v1 APIService", hub: "spec: {service: {name: api}}",
		copies: []string{`status: {conditions: [{type: Available, status: "True"}]}`, `status: {conditions: [{type: Available, status: "False", message: no endpoints}]}`},
		show:   "{.conditions[0].status} {.conditions[0].message}", want: "False b: no endpoints",
	},
}

const failedJob = `status: {conditions: [{type: Failed, status: "True"}]}`

func deployment(desired, ready int) string {
	return fmt.Sprintf("{spec: {replicas: %[1]d}, status: {observedGeneration: 7, replicas: %[1]d, updatedReplicas: %[1]d, readyReplicas: %[2]d, availableReplicas: %[2]d}}", desired, ready)
}

func parse(tb testing.TB, kind, text string, generation int64) *unstructured.Unstructured {
	tb.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	var fields map[string]any
	check(tb, yaml.Unmarshal([]byte(text), &fields))
	fields["apiVersion"], fields["kind"], fields["metadata"] = apiVersion, kind, map[string]any{"name": "app", "generation": generation}
	encoded, err := json.Marshal(fields)
	check(tb, err)
	object := &unstructured.Unstructured{}
	check(tb, object.UnmarshalJSON(encoded))
	return object
}

func observations(tb testing.TB, kind string, copies []string) []workload.Observation {
	tb.Helper()
	var all []workload.Observation
	for i, text := range copies {
		object := parse(tb, kind, text, 7)
		rule := kinds.Default().For(object.GroupVersionKind(), nil)
		status, err := rule.Status(object)
		check(tb, err)
		whole, err := object.MarshalJSON()
		check(tb, err)
		all = append(all, workload.Observation{
			Cluster: string(rune('a' + i)), Target: true, Delivery: workload.Applied, Copy: whole, Status: status, Reading: new(rule.Read(object, time.Time{})),
		})
	}
	return all
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func TestHubStatus(t *testing.T) {
	for name, c := range hubCases {
		t.Run(name, func(t *testing.T) {
			in := HubInput{
				Object: parse(t, c.kind, c.hub, 2), Report: Report(observations(t, c.kind, c.copies), nil),
				Divided: c.divided, Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC),
			}
			check(t, yaml.Unmarshal([]byte(c.schema), &in.Schema))
			status, err := HubStatus(in)
			check(t, err)
			got := bytes.NewBufferString("nothing")
			if status != nil {
				got.Reset()
				path := jsonpath.New(name).AllowMissingKeys(true)
				check(t, path.Parse(c.show))
				check(t, path.Execute(got, lenient[any](status)))
			}
			if got.String() != c.want {
				t.Errorf("got %q, want %q, in %s", got, c.want, status)
			}
		})
	}
}

// FuzzHubStatus gives every kind's writer a status of any shape.
func FuzzHubStatus(f *testing.F) {
	for _, seed := range []string{`null`, `"text"`, `[1]`, `{"conditions":"none"}`, `{"conditions":[null,7,{"type":1}],"replicas":-1,"observedGeneration":{}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, status string) {
		for name, c := range hubCases {
			all := observations(t, c.kind, c.copies)
			all[0].Copy, all[0].Status = []byte(`{"status":`+status+`}`), []byte(status)
			in := HubInput{Object: parse(t, c.kind, c.hub, 2), Report: Report(all, nil)}
			check(t, yaml.Unmarshal([]byte(c.schema), &in.Schema))
			if _, err := HubStatus(in); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func BenchmarkThousandClusters(b *testing.B) {
	copies := make([]string, 1000)
	for i := range copies {
		copies[i] = deployment(2, i%3)
	}
	all := observations(b, "apps/v1 Deployment", copies)
	b.Run("Report", func(b *testing.B) {
		for b.Loop() {
			Report(all, nil)
		}
	})
	b.Run("HubStatus", func(b *testing.B) {
		in := HubInput{Object: parse(b, "apps/v1 Deployment", "spec: {replicas: 2}", 2), Report: Report(all, nil)}
		for b.Loop() {
			_, err := HubStatus(in)
			check(b, err)
		}
	})
}
