package engine

import (
	"maps"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/metrics"
)

// memo is what the engine keeps in mind of a workload between two looks at it. All that must outlive the process is in the binding.
type memo struct {
	// interest is nil while the workload is being looked at.
	interest atomic.Pointer[interest]
	// owed is the priority of a change that has not yet reached every member.
	owed atomic.Int32
	// checked is true once a pass has found the binding right, or put it right.
	checked atomic.Bool
	// sawDeleted is the last state of an object whose deletion the hub's watch reported.
	sawDeleted atomic.Pointer[hubcache.Object]

	// The rest belongs to the worker that has the workload.
	throttle throttle
	// resumed is true from a restart until every member has been heard again.
	resumed bool
	// unsureSince is when better evidence was first expected, and zero while none is.
	unsureSince time.Time
	// source is the latest version of the hub object that any member may have been sent.
	source delivery.Source
	// gone is the UID of a hub object that a live read has found absent.
	gone types.UID
	// dropped is the UID of a binding that the engine has let go.
	dropped types.UID
	// carried is the content of a binding that someone deleted, until it is stored again.
	carried *work.ResourceBinding
	copies  map[string]placement.Copy
	rollout *rolloutMemo
	// state is the one that the hub shows, and alarmed is true from bad news until the workload is Healthy again.
	state   muster.State
	alarmed bool
	// counted is its number of copies in the hub's load.
	counted int
	// retained are the copies that the metrics count.
	retained []work.RetainedCopy
	// waitingSince has the clusters in which the first copy waits for a prerequisite.
	waitingSince map[string]time.Time
	hookSeen     sighting
}

func (e *engine) memoOf(key workload.Key) *memo {
	if m, found := e.records.Load(key); found {
		return m.(*memo)
	}
	return nil
}

// remember returns the workload's memo, and starts one from its binding if there is none.
func (e *engine) remember(key workload.Key, stored *work.ResourceBinding, now time.Time) *memo {
	m := e.memoOf(key)
	if m == nil {
		m = &memo{}
		if stored != nil {
			m.resumed, m.alarmed, m.source = true, isBad(stored.Status.State), delivery.SourceOf(stored.Spec.Resource)
			m.copies = binding.RecallCopies(stored, now)
			m.show(stored, &e.load)
		}
		e.records.Store(key, m)
	}
	m.interest.Store(nil)
	return m
}

func (e *engine) forget(key workload.Key, m *memo) {
	m.show(&work.ResourceBinding{}, &e.load)
	e.dependencies.forget(key)
	e.records.Delete(key)
}

// show has the metrics and the hub's load count the workload as its binding now has it.
func (m *memo) show(b *work.ResourceBinding, total *load) {
	total.copies.Add(int64(len(b.Status.AggregatedStatus) - m.counted))
	if m.counted = len(b.Status.AggregatedStatus); m.state != "" {
		total.workloads.Add(-1)
		metrics.Workloads.WithLabelValues(string(m.state)).Dec()
	}
	for _, retained := range m.retained {
		metrics.RetainedCopies.WithLabelValues(retained.Cluster, retained.Reason).Dec()
	}
	m.state, m.retained = b.Status.State, b.Spec.Retained
	if m.state != "" {
		total.workloads.Add(1)
		metrics.Workloads.WithLabelValues(string(m.state)).Inc()
	}
	for _, retained := range m.retained {
		metrics.RetainedCopies.WithLabelValues(retained.Cluster, retained.Reason).Inc()
	}
}

// learn takes in a report for the next placement, and says whether it is news.
func (m *memo) learn(report workload.Report, now time.Time) (changed bool) {
	copies := make(map[string]placement.Copy, len(report.Copies))
	for _, r := range report.Copies {
		old := m.copies[r.Cluster]
		c := placement.Copy{State: r.Verdict.State, Since: old.Since, Finished: r.Reading != nil && r.Reading.Finished}
		if r.Behind && r.Silence == nil && r.Reading != nil && r.Reading.State == muster.Healthy && (r.Cause == nil || !r.Cause.Overrules) {
			c.State = muster.Healthy // replicas can move to a cluster that waits for its stage
		}
		if c.State != old.State {
			c.Since = now
		}
		if r.Replicas != nil {
			c.Ready, c.Available = r.Replicas.Ready, r.Replicas.Available
		}
		if r.Cause != nil && r.Cause.Unschedulable > 0 {
			if c.Unschedulable, c.UnschedulableSince = r.Cause.Unschedulable, old.UnschedulableSince; old.Unschedulable == 0 {
				c.UnschedulableSince = now
			}
		}
		copies[r.Cluster] = c
	}
	changed = !maps.Equal(m.copies, copies)
	m.copies = copies
	return changed
}
