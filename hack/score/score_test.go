package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func corpus(t *testing.T) []labelled {
	t.Helper()
	folder := os.Getenv("MUSTER_TESTDATA")
	if folder == "" {
		t.Skip("MUSTER_TESTDATA does not name a folder with health/cases.jsonl")
	}
	cases, err := readCases(filepath.Join(folder, "health", "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestThresholds(t *testing.T) {
	cases := corpus(t)
	for i, limit := range []struct{ exact, falselyHealthy, falseAlarms float64 }{{85, 2, 5}, {75, 5, 10}} {
		got := trials[i].score(cases, func(*labelled) bool { return true })
		if got.exact.percent() < limit.exact || got.falselyHealthy.percent() > limit.falselyHealthy || got.falseAlarms.percent() > limit.falseAlarms {
			t.Errorf("%s: exact %s, falsely Healthy %s, false alarms %s; the limits are %v",
				trials[i].name, got.exact, got.falselyHealthy, got.falseAlarms, limit)
		}
	}
}

func TestBuiltInKindsDifferOnlyWhereTheDocsSayWhy(t *testing.T) {
	var differ []string
	for _, m := range trials[0].score(corpus(t), func(c *labelled) bool { return !c.custom() }).misses {
		differ = append(differ, m.ID)
	}
	want := []string{"argo/batch/CronJob/never-succeeded", "argo/batch/CronJob/suspended", "engine/pod-running-restart-onfailure"}
	if !slices.Equal(differ, want) {
		t.Errorf("differ on %v, want %v", differ, want)
	}
}

func TestScoring(t *testing.T) {
	phase := func(phase string) map[string]any {
		return map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "status": map[string]any{"phase": phase}}
	}
	got := trials[0].score([]labelled{
		{Want: "Healthy", Object: phase("Ready")},
		{Want: "Healthy", Object: phase("Failed")},
		{Want: "Healthy", Object: phase("Paused")},
		{Want: "NotHealthy", Object: phase("Pending")},
		{Want: "NotHealthy", Object: phase("Unknown")},
		{Want: "Degraded", Object: phase("Ready")},
	}, func(*labelled) bool { return true })
	if shares := []share{got.exact, got.falselyHealthy, got.falseAlarms, got.suspended}; !slices.Equal(shares, []share{{2, 6}, {1, 3}, {1, 3}, {1, 3}}) {
		t.Errorf("got %v", shares)
	}
}
