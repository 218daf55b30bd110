package engine

import (
	"testing"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

func TestThrottle(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var p throttle
	if wait := p.wait(progress, 0, 0, now); wait != 0 {
		t.Errorf("the first change to an idle workload waits %s", wait)
	}
	p.wrote("", now)
	if wait := p.wait(progress, 0, progressWindow(0, 3), now); wait != 2*time.Second {
		t.Errorf("progress right after a write waits %s", wait)
	}
	if narrow := progressWindow(0, 3); progressWindow(100, 3) <= narrow || progressWindow(0, 100) <= narrow {
		t.Error("a backlog, or many copies, do not widen the window")
	}

	writes := 0
	for ; p.wait(urgentNews, 0, time.Hour, now) == 0; writes++ {
		p.wrote("", now)
	}
	if wait := p.wait(urgentNews, 0, time.Hour, now); writes != urgentBurst || wait != urgentInterval {
		t.Errorf("%d writes went out at once, and the next waits %s", writes, wait)
	}
}

func TestOnlyGainsOfAWideWorkloadSpareItsHubObject(t *testing.T) {
	wide := func(change func(*work.ResourceBinding)) *work.ResourceBinding {
		b := &work.ResourceBinding{}
		b.Status.State, b.Status.AggregatedStatus = muster.Progressing, make([]work.ClusterStatus, 100)
		b.Status.Replicas = &muster.Replicas{Desired: 200, Ready: 10, Available: 10, UpToDate: 10}
		change(b)
		return b
	}
	stored, gain := wide(func(*work.ResourceBinding) {}), wide(func(b *work.ResourceBinding) { b.Status.Replicas.Ready++ })
	if !onlyAdvances(stored, gain) {
		t.Error("one more ready replica writes the hub object")
	}
	if onlyAdvances(wide(func(b *work.ResourceBinding) { b.Status.State = muster.Healthy }), gain) {
		t.Error("the hub object goes on reading ready")
	}
	for name, change := range map[string]func(*work.ResourceBinding){
		"a replica that is no longer ready": func(b *work.ResourceBinding) { b.Status.Replicas.Ready-- },
		"one that is no longer available":   func(b *work.ResourceBinding) { b.Status.Replicas.Available-- },
		"one that is no longer up to date":  func(b *work.ResourceBinding) { b.Status.Replicas.UpToDate-- },
		"a new state":                       func(b *work.ResourceBinding) { b.Status.State = muster.Degraded },
		"a new decision":                    func(b *work.ResourceBinding) { b.Spec.Leaving = []string{"west"} },
		"progress in a few clusters":        func(b *work.ResourceBinding) { b.Status.AggregatedStatus = b.Status.AggregatedStatus[:3] },
	} {
		if onlyAdvances(stored, wide(change)) {
			t.Errorf("%s does not reach the hub object", name)
		}
	}
}
