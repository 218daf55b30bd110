package view

import (
	"strconv"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

func TestPulseGoesByTheHubsClock(t *testing.T) {
	now := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	lease := func(version, holder string, byEngine, byHub time.Duration) *coordinationv1.Lease {
		caughtUp := now.Add(byEngine)
		if holder == "busy" {
			caughtUp = caughtUp.Add(-time.Second)
		}
		labels := map[string]string{muster.CaughtUpLabel: strconv.FormatInt(caughtUp.UnixMilli(), 10)}
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: version, Labels: labels, ManagedFields: []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(now.Add(byHub)))}}},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(now.Add(byEngine)))},
		}
	}
	var p pulse
	for _, step := range []struct {
		name             string
		lease            *coordinationv1.Lease
		stale, confirmed bool
	}{
		{"held, by an engine whose clock is behind", lease("1", "a", -time.Hour, -time.Second), false, false},
		{"read again", lease("1", "a", -time.Hour, -2*time.Second), false, false},
		{"renewed", lease("2", "a", 0, 0), false, true},
		{"lapsed, by an engine whose clock is ahead", lease("2", "a", time.Hour, -16*time.Second), true, false},
		{"taken over, by an engine with a backlog", lease("3", "busy", 0, 0), false, false},
		{"renewed by that one", lease("4", "busy", 2*time.Second, 0), false, false},
		{"caught up with that renewal", lease("5", "busy", 4*time.Second, 0), false, true},
		{"released", lease("6", "", 0, 0), true, false},
	} {
		var s Snapshot
		err := p.observe(step.lease, nil, now)
		if p.vouch(&s); err != nil || (s.Stale != "") != step.stale || s.Confirmed != step.confirmed {
			t.Errorf("%s: got %+v (%v), want stale %v and confirmed %v", step.name, s, err, step.stale, step.confirmed)
		}
	}
}
