package placement

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

const (
	// defaultToleration is how long failover bears with a silent member or a failing copy.
	defaultToleration = 300 * time.Second
	// outageWindow is how close together members must go silent, or come back, to have done so at once.
	outageWindow = time.Minute
	// unschedulableWait is how long pods may be pending before their cluster counts as full.
	unschedulableWait = 30 * time.Second
	// A cluster that could not run its share is tried again after firstBackOff, and then after twice as long each time.
	firstBackOff, longestBackOff = 2 * time.Minute, time.Hour
)

// The reasons of eviction tasks and back-offs.
const (
	moved              = "Moved"
	taintUntolerated   = "TaintUntolerated"
	clusterNotReady    = "ClusterNotReady"
	applicationFailure = "ApplicationFailure"
	unschedulable      = "Unschedulable"
)

// toleration says whether any of the taints is tolerated, and for how long; nil is for ever.
func (r *run) toleration(taints ...corev1.Taint) (limit *time.Duration, tolerated bool) {
	for _, t := range r.Placement.ClusterTolerations {
		if !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
			return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
				(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
		}) {
			continue
		}
		tolerated = true
		if t.TolerationSeconds != nil {
			if d := seconds(*t.TolerationSeconds); limit == nil || d < *limit {
				limit = &d
			}
		}
	}
	return limit, tolerated
}

func seconds(n int64) time.Duration { return time.Duration(min(max(n, 0), unbounded)) * time.Second }

// silenceTaints are those that a member carries while it is not ready.
func silenceTaints(effect corev1.TaintEffect) []corev1.Taint {
	return []corev1.Taint{{Key: cluster.TaintNotReady, Effect: effect}, {Key: cluster.TaintUnreachable, Effect: effect}}
}

func (r *run) assessTaints(m *member) {
	if r.Only != nil || r.Preference != nil {
		return
	}
	for _, taint := range m.Taints {
		limit, tolerated := r.toleration(taint)
		switch {
		case taint.Effect == corev1.TaintEffectNoSchedule && !tolerated:
			m.cordon(tainted)
		case taint.Effect != corev1.TaintEffectNoExecute:
		case !tolerated || limit != nil && r.taintOlderThan(taint, *limit):
			m.eviction = taintUntolerated
			m.demote(excluded, tainted)
		}
	}
}

// taintOlderThan reports whether a taint has stood for a given time. One of unknown age may have been added just now.
func (r *run) taintOlderThan(taint corev1.Taint, limit time.Duration) bool {
	return limit == 0 || taint.TimeAdded != nil && r.due(taint.TimeAdded.Add(limit))
}

func (r *run) assessReadiness(m *member, paused bool) {
	if !m.Ready() {
		if _, tolerated := r.toleration(silenceTaints(corev1.TaintEffectNoSchedule)...); !tolerated {
			m.cordon(notReady)
		}
		if !paused && r.silentTooLong(m) {
			m.cordon(notReady)
			m.fail(clusterNotReady, notReady)
		}
	}
	switch m.presence {
	case muster.Present:
	case muster.NotPresent:
		m.demote(excluded, lacksType)
	default:
		m.unreported = m.eligibility != excluded && m.Ready()
		m.cordon(typesUnknown)
	}
}

// silentTooLong reports whether a silent member has been so for long enough to lose its share.
func (r *run) silentTooLong(m *member) bool {
	if r.Preference != nil {
		return true
	}
	if r.Failover == nil || r.Failover.Cluster == nil {
		return false
	}
	limit, tolerated := r.toleration(silenceTaints(corev1.TaintEffectNoExecute)...)
	if !tolerated {
		limit = new(defaultToleration)
	}
	return limit != nil && r.due(m.NotReadySince.Add(*limit))
}

func (m *member) fail(eviction string, why *reason) {
	if m.eligibility < evicting && !m.copy.Finished {
		m.eviction = eviction
		m.demote(evicting, why)
	}
}

// pauseFailover reports whether so many members are silent, or just were, that the fault may be in the hub's own network.
func (r *run) pauseFailover() bool {
	if r.Failover == nil || r.Failover.Cluster == nil || r.everywhere {
		return false
	}
	if r.outage() {
		r.next.FailoverPause = &work.FailoverPause{}
		r.due(r.Now.Add(outageWindow)) // the members whose return ends it may be none of this workload's
		return true
	}
	if r.Previous.FailoverPause == nil {
		return false
	}
	until := r.Previous.FailoverPause.Until
	if until == nil {
		until = &metav1.Time{Time: r.stamp().Add(outageWindow)}
	}
	if r.due(until.Time) {
		return false
	}
	r.next.FailoverPause = &work.FailoverPause{Until: until}
	return true
}

// outage reports whether a selected member went silent together with most of those that answered until then.
func (r *run) outage() bool {
	var silences []time.Time
	for _, c := range r.Fleet {
		if !c.Ready() {
			silences = append(silences, c.NotReadySince)
		}
	}
	slices.SortFunc(silences, time.Time.Compare)
	before := func(t time.Time) int {
		n, _ := slices.BinarySearchFunc(silences, t, time.Time.Compare)
		return n
	}
	return slices.ContainsFunc(r.members, func(m *member) bool {
		if !m.selected || m.Ready() {
			return false
		}
		earlier := before(m.NotReadySince.Add(-outageWindow))
		together := before(m.NotReadySince.Add(outageWindow)) - earlier
		return 2*together > len(r.Fleet)-earlier
	})
}

// assessCopy limits a member whose copy fails or does not fit, or lately did.
func (r *run) assessCopy(m *member, paused bool) {
	if m.backOff != nil && !r.due(m.backOff.Until.Time) {
		m.limit = m.backOff
	}
	if m.reporting() && !m.copy.Finished {
		r.assessFit(m)
		r.assessHealth(m, paused)
	}
	switch {
	case m.limit == nil || m.limit.Replicas > 0 || m.was != nil:
	case m.limit.Reason == unschedulable:
		m.demote(excluded, noCapacity)
	default:
		m.demote(excluded, failed)
	}
}

func (r *run) assessHealth(m *member, paused bool) {
	if r.Failover == nil || r.Failover.Application == nil || m.copy.State != muster.Degraded {
		return
	}
	m.cordon(failed)
	wait := defaultToleration
	if n := r.Failover.Application.DecisionConditions.TolerationSeconds; n != nil {
		wait = seconds(int64(*n))
	}
	if m.was != nil && !paused && r.due(m.copy.Since.Add(wait)) {
		m.fail(applicationFailure, failed)
		r.restrict(m, 0, applicationFailure)
	}
}

func (r *run) assessFit(m *member) {
	if !r.divided || r.Completions != nil || m.copy.Unschedulable == 0 || !r.due(m.copy.UnschedulableSince.Add(unschedulableWait)) {
		return
	}
	switch fits := max(int64(m.copy.Ready), m.previousShare()-int64(m.copy.Unschedulable)); {
	case fits >= m.previousShare():
		m.cordon(noCapacity) // its whole share runs, and a rolling update's surge is pending
	case m.limit != nil && !r.due(m.limit.Since.Add(unschedulableWait)):
		// The pods that were counted last time may not be gone yet.
	default:
		r.restrict(m, int32(fits), unschedulable)
	}
}

func (r *run) restrict(m *member, replicas int32, reason string) {
	if m.limit != nil && m.limit.Replicas <= replicas {
		return
	}
	limit := &work.BackOff{Cluster: m.Name, Replicas: replicas, Reason: reason, Count: 1, Since: r.stamp()}
	if m.backOff != nil {
		limit.Count += m.backOff.Count
	}
	limit.Until.Time = limit.Since.Add(min(firstBackOff<<min(limit.Count-1, 10), longestBackOff))
	m.limit = limit
}

// storeBackOffs stores the limits that moved something. The others are found again for as long as they hold.
func (r *run) storeBackOffs(p assignment) {
	for _, m := range r.members {
		shrank := !p.kept && m.was != nil && (m.target == nil || r.divided && m.newShare() < m.previousShare())
		if shrank && m.eligibility == evicting && r.Preference == nil {
			r.next.FailedOver = true
		}
		backOff := m.backOff
		if shrank && m.limit != nil {
			backOff = m.limit
		}
		if backOff != nil && m.selected && (!r.due(backOff.Until.Time) || !r.due(backOff.Until.Add(longestBackOff))) {
			r.next.BackOffs = append(r.next.BackOffs, *backOff)
		}
	}
}
