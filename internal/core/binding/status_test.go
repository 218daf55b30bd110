package binding_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)

func healthy(cluster string, statusSize int) workload.Observation {
	return workload.Observation{
		Cluster: cluster, Target: true, Share: new(int32(2)), Delivery: workload.Applied, Revision: "r", TemplateGeneration: 3,
		Status:  fmt.Appendf(nil, `{"filler":%q}`, strings.Repeat("x", statusSize)),
		Reading: &workload.Reading{Verdict: muster.Verdict{State: muster.Healthy}, Replicas: &muster.Replicas{Desired: 2, Current: 2, Ready: 2, UpToDate: 2, Available: 2}},
	}
}

// store returns the binding as the API server would after a write.
func store(t *testing.T, previous *work.ResourceBinding, at time.Time, observations ...workload.Observation) *work.ResourceBinding {
	t.Helper()
	next := &work.ResourceBinding{ObjectMeta: previous.ObjectMeta}
	next.Finalizers, next.Status = []string{muster.BindingFinalizer}, binding.Status(status.Report(observations, nil), nil, nil, previous, at)
	binding.Seal(next)
	next.Generation++
	encoded, err := json.Marshal(next)
	stored := &work.ResourceBinding{}
	if err != nil || json.Unmarshal(encoded, stored) != nil {
		t.Fatal("the binding does not survive JSON", err)
	}
	return stored
}

func TestASilentMembersEntryIsAFixedPoint(t *testing.T) {
	stored := store(t, &work.ResourceBinding{}, now, healthy("east", 10))
	silent := func() workload.Observation {
		o := workload.Observation{Cluster: "east", Target: true, Share: new(int32(2)), Delivery: workload.Applied}
		o.Silence = &workload.Silence{Reason: "NoAnswer", Message: "it does not answer", LastSeen: now}
		binding.Recall(&o, binding.Entry(stored, "east"), stored.Status.Rule)
		return o
	}
	stored = store(t, stored, now, silent())
	if entry := stored.Status.AggregatedStatus[0]; stored.Status.Ready != "0/2" || entry.Health != work.HealthUnknown || entry.Replicas.Ready != 2 || entry.LastSeen == nil {
		t.Fatalf("ready is %s, with %+v", stored.Status.Ready, entry)
	}
	again := *stored
	again.Status = binding.Status(status.Report([]workload.Observation{silent()}, nil), nil, nil, stored, now.Add(time.Hour))
	if !binding.Same(stored, &again) {
		t.Errorf("an hour later it is\n%+v, and was\n%+v", again.Status, stored.Status)
	}
}

func TestAHugeStatusHarmsOnlyItsOwnEntry(t *testing.T) {
	status := store(t, &work.ResourceBinding{}, now, healthy("east", 10), healthy("west", 1<<20)).Status
	if status.AggregatedStatus[0].Status == nil || status.AggregatedStatus[1].Status != nil || !strings.Contains(status.Omitted, "west") {
		t.Errorf("omitted: %q", status.Omitted)
	}
}

func TestABindingOfAThousandFailingClustersStaysSmall(t *testing.T) {
	var observations []workload.Observation
	for i := range 1000 {
		o := healthy(fmt.Sprintf("cluster-%04d", i), 600)
		o.Delivery, o.Detail = workload.ApplyFailed, strings.Repeat("refused ", 75)
		observations = append(observations, o)
	}
	stored := store(t, &work.ResourceBinding{}, now, observations...)
	encoded, err := json.Marshal(stored)
	if err != nil || len(encoded) > 512<<10 || !strings.Contains(stored.Status.Omitted, "raw statuses") {
		t.Errorf("%d KiB, omitting %q: %v", len(encoded)>>10, stored.Status.Omitted, err)
	}
}
