package engine

import (
	"time"

	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/wire"
)

// news is how much a change to a workload's status matters.
type news int

const (
	// progress is counters that move while the state stays.
	progress news = iota
	// urgentNews is a new state or cause, or a new decision.
	urgentNews
)

const (
	// Urgent news goes out at once, until a workload has had urgentBurst of them in quick succession.
	urgentInterval = 250 * time.Millisecond
	urgentBurst    = 6
	// Past manyCopies, the news of a workload is gathered for longer.
	manyCopies = 10
)

// progressWindow is the least time between a write and one that only shows progress.
// It widens with the backlog, and with the copies: the more there are, the larger each write, and the longer they take to arrive.
func progressWindow(backlog int64, copies int) time.Duration {
	const perQueued, perCopy = 25 * time.Millisecond, 100 * time.Millisecond
	widest := max(30*time.Second, time.Duration(min(copies, 200))*1500*time.Millisecond)
	return min(2*time.Second+time.Duration(backlog)*perQueued+time.Duration(max(copies-manyCopies, 0))*perCopy, widest)
}

// onlyAdvances reports whether a workload of many copies is still on its way, and has lost nothing.
// Its hub object then already says no more than is true, and need not be written with the binding.
func onlyAdvances(stored, next *work.ResourceBinding) bool {
	then, now := ptr.Deref(stored.Status.Replicas, muster.Replicas{}), ptr.Deref(next.Status.Replicas, muster.Replicas{})
	return len(next.Status.AggregatedStatus) > manyCopies && wire.Equal(stored.Spec, next.Spec) &&
		stored.Status.State == muster.Progressing && next.Status.State == muster.Progressing &&
		now.Ready >= then.Ready && now.Available >= then.Available && now.UpToDate >= then.UpToDate
}

// throttle coalesces the status writes of one workload: the first change goes out at once, and faster ones wait for each other.
type throttle struct {
	wroteAt time.Time
	// paidAt is when the recent writes will have been made up for.
	paidAt time.Time
	// dirtyAt is when the hub first lagged behind the facts, and zero while it does not.
	dirtyAt time.Time
	// alarms describes the bad news in the last write.
	alarms string
}

// wait returns how long a write is to be put off. grace is time for work in flight to end first, so that one write tells all.
func (p *throttle) wait(kind news, grace, window time.Duration, now time.Time) time.Duration {
	if p.dirtyAt.IsZero() {
		p.dirtyAt = now
	}
	due := p.paidAt.Add(-urgentBurst * urgentInterval)
	if kind == progress {
		due = p.wroteAt.Add(window)
	}
	return max(due.Sub(now), p.dirtyAt.Add(grace).Sub(now), 0)
}

func (p *throttle) wrote(alarms string, now time.Time) {
	if p.paidAt.Before(now) {
		p.paidAt = now
	}
	p.wroteAt, p.paidAt, p.dirtyAt, p.alarms = now, p.paidAt.Add(urgentInterval), time.Time{}, alarms
}
