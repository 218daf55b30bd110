package binding_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

func failing(cluster, reason string) workload.Observation {
	o := healthy(cluster, 0)
	o.Reading.Verdict = muster.Degraded.Because(reason, "%s", strings.Repeat("why ", 200))
	return o
}

// recorded is the binding after a report, some seconds in. It fails the test if the same report would cause another write.
func recorded(t *testing.T, previous *work.ResourceBinding, seconds int, observations ...workload.Observation) *work.ResourceBinding {
	t.Helper()
	report := func(previous *work.ResourceBinding, at time.Time) *work.ResourceBinding {
		next := &work.ResourceBinding{Status: binding.Status(status.Report(observations, nil), nil, nil, previous, at)}
		binding.RecordChanges(next, previous, at)
		return next
	}
	at, stored := now.Add(time.Duration(seconds)*time.Second), &work.ResourceBinding{}
	if encoded, err := json.Marshal(report(previous, at)); err != nil || json.Unmarshal(encoded, stored) != nil {
		t.Fatal("the binding does not survive JSON", err)
	}
	if again := report(stored, at.Add(time.Hour)); !wire.Equal(stored.Status, again.Status) {
		t.Fatalf("an hour later it is\n%+v, and was\n%+v", again.Status, stored.Status)
	}
	return stored
}

func secondsIn(at time.Time) int { return int(at.Unix() - now.Unix()) }

func wantHistory(t *testing.T, b *work.ResourceBinding, want ...string) {
	t.Helper()
	var got []string
	for _, line := range b.Status.History {
		got = append(got, fmt.Sprintf("%d %s/%s %v+%d %s", secondsIn(line.Time.Time), line.State, line.Reason, line.Clusters, line.More, line.Revision))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the history is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSinceFollowsTheStateAndNotItsCause(t *testing.T) {
	b := recorded(t, &work.ResourceBinding{}, 0, healthy("east", 0), healthy("west", 0))
	for i, reason := range []string{"ErrImagePull", "ImagePullBackOff", "ErrImagePull", "ImagePullBackOff"} {
		b = recorded(t, b, 100*(i+1), healthy("east", 0), failing("west", reason))
	}
	got := []int{secondsIn(b.Status.Since.Time), secondsIn(binding.Entry(b, "east").Since.Time), secondsIn(binding.Entry(b, "west").Since.Time)}
	if want := []int{100, 0, 100}; !slices.Equal(got, want) {
		t.Errorf("the workload, east and west date from %v, want %v", got, want)
	}
	edited := healthy("west", 0)
	edited.Revision = "r2"
	wantHistory(t, recorded(t, b, 500, healthy("east", 0), edited),
		"500 Healthy/ [west]+0 r2", "200 Degraded/ImagePullBackOff [west]+0 r", "100 Degraded/ErrImagePull [west]+0 r", "0 Healthy/ [east west]+0 r")
}

func TestAChangeWithoutACopyIsInTheHistory(t *testing.T) {
	b := recorded(t, &work.ResourceBinding{}, 0, healthy("east", 0))
	wantHistory(t, recorded(t, b, 5), "5 Missing/NoTarget []+0 ", "0 Healthy/ [east]+0 r")
}

func TestAnEarlierReleasesBindingIsNotRewritten(t *testing.T) {
	b := recorded(t, store(t, &work.ResourceBinding{}, now, healthy("east", 0)), 60, healthy("east", 0))
	if b.Status.Since != nil || b.Status.AggregatedStatus[0].Since != nil || b.Status.History != nil {
		t.Errorf("it has made up a past: %+v", b.Status)
	}
}

func TestTheHistoryGrowsWithNeitherTheFleetNorTime(t *testing.T) {
	const members = 200
	fleet := func(broken int) (all []workload.Observation) {
		for i := range members {
			if all = append(all, healthy(fmt.Sprintf("c%03d", i), 0)); i < broken {
				all[i] = failing(all[i].Cluster, "Error")
			}
		}
		return all
	}
	b := recorded(t, &work.ResourceBinding{}, 0, fleet(0)...)
	for step := 1; step <= 10; step++ {
		b = recorded(t, b, 100+step, fleet(step*20)...)
	}
	wantHistory(t, b, "101 Degraded/Error [c000 c001 c002 c003 c004]+195 r", "0 Healthy/ [c000 c001 c002 c003 c004]+195 r")

	for step := range 15 {
		b = recorded(t, b, 200+step, fleet(step%2*members)...)
	}
	encoded, err := json.Marshal(b.Status.History)
	if history := b.Status.History; err != nil || len(history) != 10 || secondsIn(history[0].Time.Time) != 214 || len(encoded) > 4<<10 {
		t.Errorf("the history has %d lines in %d bytes: %s (%v)", len(history), len(encoded), encoded, err)
	}
}
