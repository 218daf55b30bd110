package view

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/lag"
	"muster.dev/muster/internal/core/workload"
)

func TestAWaitPassesOnlyOnceTheEngineHasCaughtUpWithItsWorkloads(t *testing.T) {
	const healthy, progressing = muster.Healthy, muster.Progressing
	// A step is a renewal of the lease, and the state that is read after it. Times are in seconds.
	type step struct {
		renewed, caughtUp int64
		state             muster.State
	}
	keepsUp := []step{{100, 98, healthy}, {102, 100, healthy}, {104, 102, healthy}}
	// Every step but the last must leave the wait going.
	for name, c := range map[string]struct {
		steps            []step
		overdue, failure string
		stale            string
		want             Outcome
		says             string
	}{
		"an engine that keeps up": {steps: keepsUp, want: Passed},
		"far behind":              {steps: []step{{100, 40, healthy}, {102, 41, healthy}, {700, 101, healthy}}, says: "10m behind"},
		"always equally behind":   {steps: []step{{100, 40, healthy}, {102, 42, healthy}, {162, 102, healthy}}, want: Passed},
		"still starting":          {steps: []step{{100, 0, healthy}, {102, 0, healthy}}, says: "still reading"},
		"fallen behind during the wait": {
			steps: []step{{100, 98, progressing}, {102, 100, progressing}, {150, 120, healthy}, {152, 120, healthy}}, says: "behind",
		},
		"another workload is stuck": {steps: keepsUp, overdue: "api", failure: "Invalid", want: Passed},
		"this one is stuck":         {steps: keepsUp, overdue: "web", failure: "Invalid", says: "cannot update its binding (Invalid)"},
		"stuck on its way":          {steps: []step{{100, 98, progressing}}, overdue: "web", failure: "Invalid", says: "cannot update"},
		"this one waits its turn":   {steps: keepsUp, overdue: "web", says: "behind"},
		"the one it follows does":   {steps: keepsUp, overdue: "user", says: "behind"},
		"the engine's watch hangs":  {steps: keepsUp, stale: "its watch has hung", says: "its watch has hung"},
	} {
		var p pulse
		gate := Gate{Query: Query{Targets: []Target{{"deploy", "web"}}}}
		for i, step := range c.steps {
			report := lag.Report{Renewed: step.renewed * 1000, CaughtUp: step.caughtUp * 1000, Stale: c.stale}
			key := workload.Key{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Name: c.overdue}
			report.SetOverdue(map[workload.Key]lag.Entry{key: {CaughtUp: 1000, Failure: c.failure}})
			if err := p.observe(leaseWith(t, report), nil, time.Unix(step.renewed, 0)); err != nil {
				t.Fatal(err)
			}
			s := &Snapshot{Workloads: []Workload{{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", Verdict: muster.Verdict{State: step.state}}}}
			s.Workloads[0].follows = []string{"user-deployment"}
			p.vouch(s)
			got, why := gate.Judge(s, time.Duration(i)*time.Second)
			if last := i == len(c.steps)-1; !last && got != Waiting || last && (got != c.want || !strings.Contains(why, c.says)) {
				t.Errorf("%s, step %d: got outcome %d (%s), want %d (%s) at the end", name, i, got, why, c.want, c.says)
			}
		}
	}
}

func TestAReportThatAnEarlierEngineLeftCountsForNothing(t *testing.T) {
	lease := leaseWith(t, lag.Report{Renewed: 5000, CaughtUp: 4000, Stale: "its watch has hung"})
	lease.Spec.RenewTime, lease.Labels = new(metav1.NewMicroTime(time.Unix(9, 0))), map[string]string{muster.CaughtUpLabel: "8000"}
	if got := reportOf(lease); got.CaughtUp != 8000 || got.Stale != "" {
		t.Errorf("got %+v, want what the label says", got)
	}
}

func leaseWith(t *testing.T, report lag.Report) *coordinationv1.Lease {
	t.Helper()
	encoded, err := json.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{muster.BacklogAnnotation: string(encoded)}},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("a"), LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(time.UnixMilli(report.Renewed))),
		},
	}
}
