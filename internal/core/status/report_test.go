package status

import (
	"fmt"
	"strings"
	"testing"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

type change func(*workload.Observation)

// seen is a target with two ready replicas, and then the changes.
func seen(cluster string, changes ...change) workload.Observation {
	o := workload.Observation{Cluster: cluster, Target: true, Share: new(int32(2)), Delivery: workload.Applied, Reading: &workload.Reading{
		Verdict:  muster.Verdict{State: muster.Healthy, Reason: "Available"},
		Replicas: &muster.Replicas{Desired: 2, Current: 2, Ready: 2, UpToDate: 2, Available: 2},
	}}
	for _, change := range changes {
		change(&o)
	}
	return o
}

func silent(o *workload.Observation) {
	o.Silence = &workload.Silence{Reason: "Unreachable", Message: "no answer"}
}
func absent(o *workload.Observation)   { o.Reading = nil }
func leaves(o *workload.Observation)   { o.Target = false }
func finished(o *workload.Observation) { o.Reading.Finished = true }

func delivery(d workload.Delivery) change {
	return func(o *workload.Observation) { o.Delivery, o.Detail = d, "detail" }
}

func reads(state muster.State) change {
	return func(o *workload.Observation) {
		o.Reading.Verdict, o.Reading.Replicas.Ready, o.Reading.Replicas.Available = state.Because("Read", "reading"), 0, 0
	}
}

func caused(state muster.State) change {
	return func(o *workload.Observation) { o.Cause = &workload.Cause{Verdict: state.Because("Found", "cause")} }
}

func TestReport(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"all ready":                     {nil, "Healthy Available  {4 4 4 4 4}"},
		"silent":                        {[]change{silent}, "Unknown Unreachable b: no answer {4 4 2 4 2}"},
		"silent after its run":          {[]change{silent, finished}, "Healthy Available  {4 4 4 4 4}"},
		"silent after an earlier run":   {[]change{silent, finished, delivery(workload.Applying)}, "Unknown Unreachable b: no answer {4 4 2 2 2}"},
		"silent with a bad override":    {[]change{silent, delivery(workload.OverrideFailed)}, "Degraded OverrideFailed b: detail {4 4 2 2 2}"},
		"healthy on an older revision":  {[]change{delivery(workload.Applying)}, "Progressing Applying b: detail {4 4 4 2 4}"},
		"broken on an older revision":   {[]change{delivery(workload.Waiting), reads(muster.Degraded), caused(muster.Degraded)}, "Progressing Waiting b: detail {4 4 2 2 2}"},
		"refused":                       {[]change{delivery(workload.ApplyFailed), absent}, "Degraded ApplyFailed b: detail {4 2 2 2 2}"},
		"without the type":              {[]change{delivery(workload.TypeNotPresent), absent}, "Missing TypeNotPresent b: detail {4 2 2 2 2}"},
		"suspended":                     {[]change{delivery(workload.DispatchSuspended)}, "Suspended DispatchSuspended b: detail {4 4 4 2 4}"},
		"an unheard-of delivery":        {[]change{delivery("Lost")}, "Unknown Lost b: detail {4 4 4 2 4}"},
		"applied and not seen":          {[]change{absent}, "Progressing NotObserved b: applied, and not yet seen in the cluster {4 2 2 2 2}"},
		"a cause":                       {[]change{reads(muster.Progressing), caused(muster.Degraded)}, "Degraded Found b: cause {4 4 2 4 2}"},
		"a mild cause of a failure":     {[]change{reads(muster.Degraded), caused(muster.Progressing)}, "Degraded Read b: reading; cause {4 4 2 4 2}"},
		"a mild cause while paused":     {[]change{reads(muster.Suspended), caused(muster.Progressing)}, "Suspended Read b: reading {4 4 2 4 2}"},
		"a cause that has passed":       {[]change{caused(muster.Degraded)}, "Healthy Available  {4 4 4 4 4}"},
		"being removed":                 {[]change{leaves, delivery(workload.Removing)}, "Progressing Removing b: detail {2 4 4 2 4}"},
		"being removed, and silent":     {[]change{leaves, silent}, "Unknown Unreachable b: no answer {2 4 2 2 2}"},
		"scaled by its own autoscaler":  {[]change{func(o *workload.Observation) { o.Share = new(int32(1)) }}, "Healthy Available  {4 4 4 4 4}"},
		"words that command a terminal": {[]change{silent, func(o *workload.Observation) { o.Silence.Message = "a\x1b[2J\nb" }}, "Unknown Unreachable b: a [2J b {4 4 2 4 2}"},
	} {
		report := Report([]workload.Observation{seen("b", c.changes...), seen("a")}, nil)
		if got := fmt.Sprint(report.State, " ", report.Reason, " ", report.Message, " ", *report.Replicas); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if report.Copies[0].Cluster != "a" {
			t.Errorf("%s: the copies are not sorted", name)
		}
	}
}

func TestReportWithOverallVerdict(t *testing.T) {
	unplaced, fine := muster.Missing.Because("NoClusterFits", "none fits"), muster.Verdict{State: muster.Healthy}
	for _, c := range []struct {
		observations []workload.Observation
		overall      *muster.Verdict
		want         string
	}{
		{nil, nil, "NoTarget"},
		{nil, &fine, "NoTarget"},
		{[]workload.Observation{seen("a", leaves)}, nil, "NoTarget"},
		{nil, &unplaced, "NoClusterFits"},
		{[]workload.Observation{seen("a")}, &unplaced, "NoClusterFits"},
		{[]workload.Observation{seen("a", reads(muster.Degraded))}, &unplaced, "Read"},
	} {
		if got := Report(c.observations, c.overall); got.Reason != c.want || got.State == muster.Healthy {
			t.Errorf("got %v, want %s", got.Verdict, c.want)
		}
	}
}

func TestKindWithoutReplicasHasNoCounters(t *testing.T) {
	uncounted := func(o *workload.Observation) { o.Reading.Replicas = nil }
	if report := Report([]workload.Observation{seen("a", uncounted), seen("b", absent)}, nil); report.Replicas != nil {
		t.Errorf("got counters %v", *report.Replicas)
	}
}

func TestMessageDoesNotGrowWithTheFleet(t *testing.T) {
	var observations []workload.Observation
	for i := range 1000 {
		observations = append(observations, seen(fmt.Sprintf("c%03d", i), silent, func(o *workload.Observation) { o.Silence.Message = strings.Repeat("é", 9000) }))
	}
	message := Report(observations, nil).Message
	if len(message) > 600 || !strings.HasPrefix(message, "c000: é") || !strings.HasSuffix(message, "é… (and 999 more Unknown)") {
		t.Errorf("got %d bytes: %s", len(message), message)
	}
}
