package placement

import (
	"cmp"
	"slices"
	"time"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// defaultGraceSeconds is the longest that a source waits for its destination.
const defaultGraceSeconds = 600

func abandons(task *work.EvictionTask) bool { return task.PurgeMode == string(policy.PurgeNever) }

// source is a cluster that loses its copy or some replicas.
type source struct {
	*member
	task    work.EvictionTask
	surplus int64 // the replicas that it runs beyond its new share
	extra   int64 // those that it keeps for now
}

// drain keeps what a cluster loses running until the replacement is available.
func (r *run) drain() {
	var sources []*source
	var tasks []work.EvictionTask
	for _, m := range r.members {
		m.arriving = m.target != nil && (m.was == nil || m.was.Arriving || (r.divided || r.Previous.Divided) && m.newShare() > m.previousShare())
		switch s := r.sourceOf(m); {
		case s == nil:
		case abandons(&s.task):
			tasks = append(tasks, s.task)
		case r.Completions == nil && m.presence != muster.NotPresent: // a Job would run twice
			sources = append(sources, s)
		}
	}
	if len(sources) > 0 {
		// Silence from a destination deletes nothing, however long it lasts.
		if !slices.ContainsFunc(r.members, func(m *member) bool { return m.arriving && !m.reporting() }) {
			sources = slices.DeleteFunc(sources, r.expired)
		}
		if r.divided {
			sources = r.keepReplicas(sources)
		} else {
			sources = r.keepCopies(sources)
		}
	}
	for _, s := range sources {
		r.due(s.task.CreationTimestamp.Add(seconds(int64(s.task.GracePeriodSeconds))))
		tasks = append(tasks, s.task)
	}
	if len(sources) == 0 {
		for _, m := range r.members {
			m.arriving = false
		}
	}
	slices.SortFunc(tasks, func(a, b work.EvictionTask) int { return cmp.Compare(a.FromCluster, b.FromCluster) })
	r.next.GracefulEvictionTasks = tasks
}

func (r *run) expired(s *source) bool {
	return s.task.Reason != work.ReasonDrained && !r.Now.Before(s.task.CreationTimestamp.Add(seconds(int64(s.task.GracePeriodSeconds))))
}

// sourceOf returns what a member is losing, or nil if that is nothing or is to go at once.
func (r *run) sourceOf(m *member) *source {
	if m.target != nil && (!r.divided || m.task != nil && abandons(m.task)) {
		return nil
	}
	surplus := m.previousShare() - m.newShare()
	if m.task != nil {
		surplus += count(m.task.Replicas)
	}
	switch {
	case m.was != nil && (m.target == nil || m.newShare() < m.previousShare()):
	case m.task != nil:
		return &source{member: m, task: *m.task, surplus: surplus}
	default:
		return nil
	}

	s := &source{member: m, surplus: surplus, task: work.EvictionTask{
		FromCluster: m.Name, Reason: cmp.Or(m.eviction, moved), Producer: muster.FieldManager, CreationTimestamp: r.stamp(),
	}}
	if m.was.Replicas != nil {
		s.task.Replicas = new(int32(surplus))
	}
	if m.limit != nil && m.eviction == "" {
		s.surplus -= int64(m.copy.Unschedulable) // pending pods serve nobody
	}
	switch mode, grace := r.purge(m.eviction); {
	case m.drained():
		s.task.PurgeMode = string(policy.PurgeGracefully)
	case mode == policy.PurgeDirectly:
		if m.target == nil {
			r.purged = append(r.purged, m.Name)
		}
		return nil
	case mode == policy.PurgeNever && m.target == nil:
		s.task.PurgeMode = string(mode)
	default:
		s.task.PurgeMode, s.task.GracePeriodSeconds = string(policy.PurgeGracefully), cmp.Or(grace, defaultGraceSeconds)
	}
	return s
}

func (r *run) purge(eviction string) (mode policy.PurgeMode, graceSeconds int32) {
	switch {
	case eviction == applicationFailure:
		return r.Failover.Application.PurgeMode.Current(), int32(count(r.Failover.Application.GracePeriodSeconds))
	case eviction != "" && r.Failover != nil && r.Failover.Cluster != nil:
		return r.Failover.Cluster.PurgeMode, 0
	default:
		return policy.PurgeGracefully, 0
	}
}

func (m *member) available() int64 {
	if !m.reporting() || m.copy.State == muster.Unknown {
		return 0
	}
	return int64(m.copy.Available)
}

// up reports whether a target runs its share. An override may have made that smaller, so good news since the move began counts too.
func (m *member) up(began time.Time) bool {
	complete := m.available() >= m.newShare()
	return m.reporting() && (m.copy.State == muster.Healthy && (complete || m.copy.Since.After(began)) || m.copy.State == muster.Suspended && complete)
}

// keepReplicas has the sources run as many extra replicas as the targets lack, but no more than are on the move.
func (r *run) keepReplicas(sources []*source) []*source {
	var lacking, moving int64
	for _, m := range r.members {
		lacking += max(m.newShare()-m.available(), 0)
		moving += max(m.newShare()-m.previousShare(), 0)
		if m.task != nil && !abandons(m.task) {
			moving += count(m.task.Replicas)
		}
	}
	left := lacking
	if r.Previous.Divided {
		left = min(left, moving)
	}
	keep := func(s *source, upTo int64) {
		more := max(min(upTo-s.extra, left), 0)
		s.extra += more
		left -= more
	}
	for _, s := range sources {
		keep(s, min(s.surplus, s.available()-s.newShare()))
	}
	for _, s := range sources {
		keep(s, s.surplus)
		s.task.Replicas = new(int32(s.extra))
	}
	return slices.DeleteFunc(sources, func(s *source) bool { return s.extra == 0 })
}

// keepCopies keeps whole copies while a new target is not up. It also keeps a working copy while no target is.
func (r *run) keepCopies(sources []*source) []*source {
	var began time.Time
	for _, s := range sources {
		if s.task.CreationTimestamp.After(began) {
			began = s.task.CreationTimestamp.Time
		}
	}
	var targets, up int
	for _, m := range r.members {
		if m.target == nil {
			continue
		}
		targets++
		switch {
		case m.up(began):
			up++
		case m.arriving:
			return sources
		}
	}
	return slices.DeleteFunc(sources, func(s *source) bool {
		return targets == 0 || up > 0 || s.was != nil && s.copy.State != muster.Healthy && s.available() == 0
	})
}
