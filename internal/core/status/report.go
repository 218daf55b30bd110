// Package status turns what is known about a workload's copies into its report and its hub object's status.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

// Report judges each copy and sums them up. A verdict on the whole workload from elsewhere, if there is one,
// competes with the copies' for worst, and wins a tie.
func Report(observations []workload.Observation, overall *muster.Verdict) workload.Report {
	counted := hasCounters(observations)
	copies := make([]workload.CopyReport, len(observations))
	for i, o := range observations {
		copies[i] = workload.CopyReport{Observation: o, Verdict: judge(&o)}
		copies[i].Verdict.Message = text.Excerpt(copies[i].Verdict.Message)
		if counted {
			copies[i].Replicas = count(&o)
		}
	}
	slices.SortFunc(copies, func(a, b workload.CopyReport) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return workload.Report{Verdict: conclude(copies, overall), Replicas: total(copies), Copies: copies}
}

// judge draws the conclusion from one observation.
func judge(o *workload.Observation) muster.Verdict {
	switch {
	case o.Target && o.Delivery == workload.OverrideFailed: // known on the hub, whether or not the member answers
		return undelivered(o)
	case o.Silence != nil && !ended(o):
		return muster.Verdict{State: muster.Unknown, Reason: cmp.Or(o.Silence.Reason, "ClusterSilent"), Message: o.Silence.Message}
	case !o.Target:
		return leaving(o)
	case o.Behind && o.Reading != nil && explain(o.Reading, o.Cause).State == muster.Degraded: // waiting hides no trouble
		return explain(o.Reading, o.Cause)
	case o.Delivery != workload.Applied:
		return undelivered(o)
	case o.Reading == nil:
		return muster.Progressing.Because("NotObserved", "applied, and not yet seen in the cluster")
	}
	return explain(o.Reading, o.Cause)
}

// ended reports whether a target has run the wanted manifest to its end, which no silence can undo.
func ended(o *workload.Observation) bool {
	return o.Target && o.Delivery == workload.Applied && o.Reading != nil && o.Reading.Finished
}

func leaving(o *workload.Observation) muster.Verdict {
	if o.Delivery == workload.RemovalFailed || o.Delivery == workload.IdentityConflict {
		return undelivered(o)
	}
	reason := "Draining"
	if o.Delivery == workload.Removing || o.Delivery == workload.DispatchSuspended {
		reason = string(o.Delivery)
	}
	return muster.Verdict{State: muster.Progressing, Reason: reason, Message: cmp.Or(o.Detail, "no longer a target, and its copy is not yet gone")}
}

func undelivered(o *workload.Observation) muster.Verdict {
	verdict := muster.Verdict{State: muster.Unknown, Reason: string(o.Delivery), Message: cmp.Or(o.Detail, "does not hold the current revision yet")}
	switch o.Delivery {
	case workload.OverrideFailed, workload.AlreadyExists, workload.ApplyFailed, workload.RemovalFailed, workload.IdentityConflict:
		verdict.State = muster.Degraded
	case workload.TypeNotPresent:
		verdict.State = muster.Missing
	case workload.DispatchSuspended, workload.OptedOut:
		verdict.State = muster.Suspended
	case workload.Applying, workload.Waiting, workload.Removing, workload.Applied:
		verdict.State = muster.Progressing
	}
	return verdict
}

// explain joins what a copy says with what its pods say. Most causes are found after the fact, and do not outweigh good health.
func explain(reading *workload.Reading, cause *workload.Cause) muster.Verdict {
	verdict := reading.Verdict
	switch {
	case !cause.Found():
	case verdict.State == muster.Healthy:
		if cause.Overrules && !reading.Finished {
			return cause.Verdict
		}
	case cause.State == muster.Healthy:
		if verdict.State == muster.Degraded || verdict.State == muster.Unknown {
			return cause.Verdict
		}
	case !reading.Finished && !verdict.State.WorseThan(cause.State) && (verdict.State != muster.Suspended || cause.State == muster.Degraded):
		return cause.Verdict
	case verdict.State == muster.Degraded && !strings.Contains(verdict.Message, cause.Message):
		verdict.Message = strings.TrimPrefix(verdict.Message+"; "+cause.Message, "; ")
	}
	return verdict
}

func conclude(copies []workload.CopyReport, overall *muster.Verdict) muster.Verdict {
	verdict := worst(copies)
	if overall != nil && overall.State != muster.Healthy {
		if verdict.State.WorseThan(overall.State) {
			return verdict
		}
		return muster.Verdict{State: overall.State, Reason: overall.Reason, Message: text.Excerpt(overall.Message)}
	}
	if !slices.ContainsFunc(copies, func(c workload.CopyReport) bool { return c.Target }) && !verdict.State.WorseThan(muster.Missing) {
		return noTarget()
	}
	return verdict
}

func noTarget() muster.Verdict {
	return muster.Missing.Because("NoTarget", "no cluster is a target")
}

// worst names one cluster and counts the others in its state, so that the message does not grow with the fleet.
func worst(copies []workload.CopyReport) muster.Verdict {
	var first *workload.CopyReport
	others := 0
	for i := range copies {
		switch c := &copies[i]; {
		case first == nil || c.Verdict.State.WorseThan(first.Verdict.State):
			first, others = c, 0
		case c.Verdict.State == first.Verdict.State:
			others++
			if telling(c) > telling(first) {
				first = c
			}
		}
	}
	switch {
	case first == nil:
		return muster.Verdict{State: muster.Healthy}
	case first.Verdict.State == muster.Healthy:
		return muster.Verdict{State: muster.Healthy, Reason: first.Verdict.Reason}
	}
	verdict := named(first.Cluster, first.Verdict)
	if others > 0 {
		verdict.Message += fmt.Sprintf(" (and %d more %s)", others, verdict.State)
	}
	return verdict
}

// telling ranks copies in one state by how much they explain: a cause says more than a wait for it.
func telling(c *workload.CopyReport) int {
	switch {
	case !c.Target:
		return 0
	case c.Delivery != workload.Applied:
		return 1
	case !c.Cause.Found():
		return 2
	}
	return 3
}

func named(cluster string, verdict muster.Verdict) muster.Verdict {
	verdict.Message = cluster + ": " + cmp.Or(verdict.Message, verdict.Reason, string(verdict.State))
	return verdict
}

// hasCounters goes by the copies that have been read and, before there is one, by the shares.
func hasCounters(observations []workload.Observation) bool {
	read, shared := false, false
	for i := range observations {
		o := &observations[i]
		if o.Reading != nil && o.Reading.Replicas != nil {
			return true
		}
		read, shared = read || o.Reading != nil, shared || o.Share != nil
	}
	return shared && !read
}

func count(o *workload.Observation) *muster.Replicas {
	var replicas muster.Replicas
	read := o.Reading != nil && o.Reading.Replicas != nil
	if read {
		replicas = *o.Reading.Replicas
	} else if o.Share == nil {
		return nil
	}
	switch {
	case !o.Target:
		replicas.Desired, replicas.UpToDate = 0, 0
	case !read || o.Delivery != workload.Applied:
		replicas.UpToDate = 0
		if o.Share != nil {
			replicas.Desired = *o.Share
		}
	}
	return &replicas
}

func total(copies []workload.CopyReport) *muster.Replicas {
	var sum *muster.Replicas
	for i := range copies {
		if copies[i].Replicas == nil {
			continue
		}
		if sum == nil {
			sum = &muster.Replicas{}
		}
		r := vouched(&copies[i])
		sum.Desired = add(sum.Desired, r.Desired)
		sum.Current = add(sum.Current, r.Current)
		sum.Ready = add(sum.Ready, r.Ready)
		sum.UpToDate = add(sum.UpToDate, r.UpToDate)
		sum.Available = add(sum.Available, r.Available)
	}
	return sum
}

// vouched returns the counters that there is evidence for.
func vouched(c *workload.CopyReport) muster.Replicas {
	if c.Replicas == nil {
		return muster.Replicas{}
	}
	replicas := *c.Replicas
	if c.Silence != nil && !ended(&c.Observation) {
		replicas.Ready, replicas.Available = 0, 0
	}
	return replicas
}
