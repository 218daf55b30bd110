package placement

import (
	"math"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// unbounded is more replicas than a workload can have.
const unbounded = math.MaxInt32

// eligibility says what a member may be given, best first.
type eligibility int

const (
	schedulable eligibility = iota
	cordoned                // keeps what it has, and gains nothing that another could take
	evicting                // keeps only what no other can take
	excluded
)

// member is a cluster, with all that one run knows and concludes about it.
type member struct {
	*workload.Cluster
	tieBreak uint64 // breaks ties
	selected bool
	presence muster.Presence
	copy     Copy

	was     *work.TargetCluster
	task    *work.EvictionTask
	backOff *work.BackOff

	eligibility  eligibility
	why          *reason       // why it is not a target
	unreported   bool          // it is ready, and has yet to tell something that placement needs
	eviction     string        // the reason for which the workload should leave it
	limit        *work.BackOff // in force now, whether stored or just found
	freeReplicas int64         // for further replicas
	weight       int64

	target   *slot
	arriving bool
}

// previousShare is the member's previous share.
func (m *member) previousShare() int64 {
	if m.was == nil {
		return 0
	}
	return count(m.was.Replicas)
}

// newShare is the member's new share.
func (m *member) newShare() int64 {
	if m.target == nil {
		return 0
	}
	return m.target.share
}

// reporting reports whether what is known about the member's copy is current.
func (m *member) reporting() bool { return m.Ready() && m.presence == muster.Present }

// cordon keeps the member from gaining anything.
func (m *member) cordon(why *reason) {
	if m.was == nil {
		m.demote(excluded, why)
	} else {
		m.demote(cordoned, why)
	}
}

func (m *member) demote(to eligibility, why *reason) {
	if to > m.eligibility {
		m.eligibility, m.why = to, why
	}
}

// find returns the named member of the fleet, or nil.
func (r *run) find(name string) *member {
	i := sort.Search(len(r.Fleet), func(i int) bool { return r.Fleet[i].Name >= name })
	if i == len(r.Fleet) || r.Fleet[i].Name != name {
		return nil
	}
	return &r.all[i]
}

// selectMembers finds the members that matter to this workload.
func (r *run) selectMembers() {
	r.all, r.members = make([]member, len(r.Fleet)), make([]*member, len(r.Fleet))
	targets, tasks, backOffs := r.Previous.Clusters, r.Previous.GracefulEvictionTasks, r.Previous.BackOffs
	for i, c := range r.Fleet {
		m := &r.all[i]
		m.Cluster = c
		m.was = seek(&targets, c.Name, func(t *work.TargetCluster) string { return t.Name })
		m.task = seek(&tasks, c.Name, func(t *work.EvictionTask) string { return t.FromCluster })
		m.backOff = seek(&backOffs, c.Name, func(b *work.BackOff) string { return b.Cluster })
		if c.Evacuating {
			m.was, m.task, m.backOff = nil, nil, nil
		}
		r.members[i] = m
	}
	for _, g := range r.groups {
		for _, tier := range g.tiers {
			r.eachMatch(tier, func(m *member) { m.selected = r.Only == nil || r.Only.Has(m.Name) })
		}
	}
	concerned := r.members[:0]
	seed := mix(0, r.Seed)
	for _, m := range r.members {
		if m.selected || m.was != nil || m.task != nil {
			m.tieBreak, m.presence, m.copy = mix(seed, m.Name), r.Presence(m.Name), r.Copies[m.Name]
			if p := r.Preference; p != nil && p.Inherited != nil {
				// Ties go the way that they went before, or a take-over would move a replica.
				m.tieBreak = uint64(unbounded-p.Inherited[m.Name])<<32 | m.tieBreak>>32
			}
			concerned = append(concerned, m)
		}
	}
	r.members = concerned
	r.restoreCalledOff()
	r.restoreDraining()
}

// restoreDraining makes the draining clusters targets again once the destinations have left the fleet.
func (r *run) restoreDraining() {
	if slices.ContainsFunc(r.members, func(m *member) bool { return m.was != nil }) {
		return
	}
	for _, m := range r.members {
		if m.task != nil && !abandons(m.task) {
			m.was, m.task = &work.TargetCluster{Name: m.Name, Replicas: m.task.Replicas}, nil
		}
	}
}

// mix is FNV-1a, finished as in SplitMix64 so that names which differ in their last letter get unrelated values.
func mix(h uint64, text string) uint64 {
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 0x100000001b3
	}
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// assess settles each member's eligibility.
func (r *run) assess() {
	r.weigh()
	paused := r.pauseFailover()
	needs := r.needs()
	for _, m := range r.members {
		if r.fresh {
			m.backOff = nil
		}
		switch {
		case !m.selected:
			m.demote(excluded, unselected)
			continue
		case m.Evacuating:
			m.demote(excluded, evacuating)
			continue
		case !r.Limit.Allows(m.Cluster):
			m.demote(excluded, pastLimit)
			continue
		}
		r.assessTaints(m)
		r.assessCordon(m)
		if r.everywhere {
			// Such a member stays a target, so that the workload is not called Healthy without it.
			if m.eligibility == schedulable && m.presence == muster.NotPresent {
				m.why = lacksType
			}
			continue
		}
		r.assessReadiness(m, paused)
		r.assessCopy(m, paused)
		if r.byCapacity {
			r.assessCapacity(m, needs)
		} else if r.byRoom {
			m.measureRoom(needs)
		}
		if m.weight == 0 && r.Preference == nil {
			m.demote(excluded, zeroWeight)
		}
	}
}

// need is how much of one resource a replica takes, in thousandths.
type need struct {
	resource corev1.ResourceName
	milli    float64
}

func (r *run) needs() []need {
	var needs []need
	for resource, quantity := range r.Requests {
		if quantity.Sign() > 0 {
			needs = append(needs, need{resource, math.Round(1000 * quantity.AsApproximateFloat64())})
		}
	}
	return needs
}

func (r *run) assessCapacity(m *member, needs []need) {
	switch m.measureRoom(needs); {
	case m.Free == nil:
		m.cordon(capacityUnknown)
	case m.freeReplicas == 0 && m.was == nil && r.total > 0:
		m.demote(excluded, noCapacity)
	}
}

func (m *member) measureRoom(needs []need) {
	if m.Free == nil {
		m.unreported = m.unreported || m.eligibility != excluded && m.Ready()
		return
	}
	freeReplicas := float64(unbounded)
	if pods, ok := m.Free[corev1.ResourcePods]; ok {
		freeReplicas = min(freeReplicas, pods.AsApproximateFloat64())
	}
	for _, n := range needs {
		free := m.Free[n.resource]
		freeReplicas = min(freeReplicas, math.Round(1000*free.AsApproximateFloat64())/n.milli)
	}
	m.freeReplicas = int64(max(freeReplicas, 0))
}

// slot is a member's part in one assignment.
type slot struct {
	*member
	tier   int
	needed bool // to meet a spread constraint's minimum

	weight      int64
	share       int64
	completions *int32
	bound       int64 // on share, in the present step of a division
}

// slotsIn returns a slot for each member of a group that is not excluded.
func (r *run) slotsIn(g group) []*slot {
	if len(r.groups) == 1 && len(g.tiers) == 1 {
		return r.slotsWhere(func(m *member) bool { return m.eligibility != excluded })
	}
	tiers := map[*member]int{}
	for tier := len(g.tiers); tier > 0; tier-- {
		r.eachMatch(g.tiers[tier-1], func(m *member) { tiers[m] = tier })
	}
	slots := r.slotsWhere(func(m *member) bool { return m.eligibility != excluded && tiers[m] > 0 })
	for _, s := range slots {
		s.tier = tiers[s.member]
	}
	return slots
}

func (r *run) slotsWhere(wanted func(*member) bool) []*slot {
	all := make([]slot, len(r.members))
	slots := make([]*slot, 0, len(all))
	for i, m := range r.members {
		if wanted(m) {
			all[i] = slot{member: m, weight: m.weight}
			slots = append(slots, &all[i])
		}
	}
	return slots
}
