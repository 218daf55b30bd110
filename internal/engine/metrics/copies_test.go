package metrics

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/component-base/metrics/testutil"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

func TestPastTheLimitTroubleKeepsItsSeries(t *testing.T) {
	bound := func(name, cluster string, state muster.State) *work.ResourceBinding {
		b := &work.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name}}
		b.Spec.Resource = work.ObjectReference{APIVersion: "v1", Kind: "K", Namespace: "n", Name: name}
		b.Status.AggregatedStatus = []work.ClusterStatus{{ClusterName: cluster, Verdict: muster.Verdict{State: state}}}
		return b
	}
	lost := bound("c", "lost", muster.Healthy)
	lost.Status.AggregatedStatus[0].Replicas = &muster.Replicas{Desired: 2, Current: 2, Ready: 2, UpToDate: 2, Available: 2}
	bindings := []*work.ResourceBinding{
		bound("b", "east", muster.Healthy), bound("a", "east", muster.Healthy), lost,
		bound("d", "east", muster.Degraded), bound("d", "east", muster.Degraded),
	}
	Copies.Use(func() CopyFacts {
		return CopyFacts{Limit: 3, Bindings: bindings, Vouched: func(_ workload.Key, e *work.ClusterStatus) bool { return e.ClusterName != "lost" }}
	})
	names := []string{"muster_copy_state", "muster_copy_replicas", "muster_copy_metrics_omitted"}
	const want = `# HELP muster_copy_metrics_omitted [ALPHA] Copies that have no series, because of the limit.
# TYPE muster_copy_metrics_omitted gauge
muster_copy_metrics_omitted 1
# HELP muster_copy_replicas [ALPHA] A copy's counters: desired, current, ready, upToDate and available.
# TYPE muster_copy_replicas gauge
muster_copy_replicas{cluster="lost",counter="available",group="",kind="K",name="c",namespace="n"} 0
muster_copy_replicas{cluster="lost",counter="current",group="",kind="K",name="c",namespace="n"} 2
muster_copy_replicas{cluster="lost",counter="desired",group="",kind="K",name="c",namespace="n"} 2
muster_copy_replicas{cluster="lost",counter="ready",group="",kind="K",name="c",namespace="n"} 0
muster_copy_replicas{cluster="lost",counter="upToDate",group="",kind="K",name="c",namespace="n"} 2
# HELP muster_copy_state [ALPHA] 1 for the state that a copy is in.
# TYPE muster_copy_state gauge
muster_copy_state{cluster="east",group="",kind="K",name="a",namespace="n",state="Healthy"} 1
muster_copy_state{cluster="east",group="",kind="K",name="d",namespace="n",state="Degraded"} 1
muster_copy_state{cluster="lost",group="",kind="K",name="c",namespace="n",state="Unknown"} 1
`
	if err := testutil.GatherAndCompare(legacyregistry.DefaultGatherer, strings.NewReader(want), names...); err != nil {
		t.Error(err)
	}
	Copies.Use(nil)
	families, err := legacyregistry.DefaultGatherer.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "muster_copy_") {
			t.Errorf("without a source there is still %s", family.GetName())
		}
	}
}
