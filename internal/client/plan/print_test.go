package plan

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func object(json string) *unstructured.Unstructured { return delivery.Decode([]byte(json)) }

// The end-to-end scripts pin ordinary plans. This one has what their small fleet cannot show.
func TestTextOfALargeFleet(t *testing.T) {
	web := Workload{
		Reference: Reference{"apps/v1", "Deployment", "shop", "web"}, Policy: "PropagationPolicy/new", PolicyBefore: "ClusterPropagationPolicy/old",
		PassedOver: []work.PassedOver{{Reason: "have no room", Count: 2, Clusters: []string{"tiny-1", "tiny-2"}}},
	}
	var diffs folder
	two := &Content{Replicas: new(int32(2))}
	for i := range 30 {
		c := Copy{Cluster: fmt.Sprintf("edge-%02d", i), Action: Update, Before: two, After: two}
		switch {
		case i == 7:
			c.Action, c.Note = Fail, "OverridePolicy/\x1b[2Jedge: the path\ndoes not exist"
		case i >= 20:
			c.Action, c.After = Delete, nil
		default:
			diffs.add(c.Cluster, object(`{"spec":{"image":"web:1"}}`), object(`{"spec":{"image":"web:2"}}`))
		}
		web.Copies = append(web.Copies, c)
	}
	web.Diffs = diffs.diffs
	report := Report{Objects: []Object{{Reference{"v1", "Service", "shop", "web"}, Create, true}}, Workloads: []Workload{
		web,
		{Reference: Reference{"v1", "ConfigMap", "shop", "lost"}, Verdict: new(muster.Missing.Because("NoClusterFit", "0/32 clusters fit: 32 do not match the selector"))},
		{Reference: Reference{"batch/v1", "Job", "shop", "big"}, Unknown: "you may not list the clusters"},
	}}

	const path = "testdata/large.golden"
	got := report.Text(false)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (-update rewrites it; %v); got:\n%s", path, err, got)
	}
}

func TestSecretsAreMaskedWhereverTheirValuesStand(t *testing.T) {
	const secret = `{"apiVersion":"v1","kind":"Secret",%s}`
	before := object(fmt.Sprintf(secret, `"data":{"same":"hunter0","changed":"hunter1","dropped":"hunter2"}`))
	for _, fields := range []string{
		`"data":{"same":"hunter0","changed":"hunter3","added":{"nested":"hunter4"}}`,
		`"data":"hunter5"`,
		`"stringdata":{"misspelt":"hunter6"}`,
		`"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter7"}}`,
	} {
		after := object(fmt.Sprintf(secret, fields))
		if diff := hunks(before, after) + hunks(nil, after); strings.Contains(diff, "hunter") || !strings.Contains(diff, "***") {
			t.Errorf("with %s the diff is\n%s", fields, diff)
		}
	}

	const want = "@@ -1,6 +1,5 @@\n apiVersion: v1\n data:\n-  changed: '*** (before)'\n-  dropped: '***'\n+  changed: '*** (after)'\n   same: '***'\n kind: Secret\n"
	if got := hunks(before, object(fmt.Sprintf(secret, `"data":{"same":"hunter0","changed":"hunter3"}`))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
