package placement

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// factsWait is the longest that a choice which will last waits for members that have not yet reported.
const factsWait = 5 * time.Second

// Place decides where a workload is to be. Given its own outcome as Previous, it decides the same again.
func Place(in Input) Decision {
	r := newRun(&in)
	r.assess()
	p := r.plan()
	r.commit(p)
	r.drain()
	r.rememberFaults(p)

	d := Keep(r.placed(len(p.targets)), in.Fleet)
	d.Refusal, d.PassedOver, d.RecheckAt = p.refusal, r.passedOver(p.refusal != nil && p.kept), r.recheckAt
	return d
}

// Keep is the decision that changes nothing, except to let go of clusters that are evacuating or no longer registered.
func Keep(previous work.Placed, fleet []*workload.Cluster) Decision {
	d := Decision{Placed: previous, Divided: previous.Divided, Holders: make([]Holder, 0, len(previous.Clusters))}
	d.Placed.Clusters, d.Placed.GracefulEvictionTasks = slices.Grow([]work.TargetCluster(nil), len(previous.Clusters)), nil
	targets, tasks := previous.Clusters, previous.GracefulEvictionTasks
	for _, c := range fleet {
		target := seek(&targets, c.Name, func(t *work.TargetCluster) string { return t.Name })
		task := seek(&tasks, c.Name, func(t *work.EvictionTask) string { return t.FromCluster })
		if c.Evacuating || target == nil && task == nil {
			continue
		}
		holder := Holder{Cluster: c.Name}
		if target != nil {
			d.Placed.Clusters = append(d.Placed.Clusters, *target)
			holder.Replicas, holder.Completions, holder.Target = target.Replicas, target.Completions, true
		}
		if task != nil {
			d.Placed.GracefulEvictionTasks = append(d.Placed.GracefulEvictionTasks, *task)
			if abandons(task) {
				d.Abandoned = append(d.Abandoned, c.Name)
				continue
			}
			if task.Replicas != nil {
				holder.Replicas = new(int32(count(holder.Replicas) + count(task.Replicas)))
			}
		}
		d.Holders = append(d.Holders, holder)
	}
	return d
}

// seek advances through a list that is sorted by name, and returns the named entry if it has one.
func seek[T any](list *[]T, name string, nameOf func(*T) string) *T {
	for ; len(*list) > 0; *list = (*list)[1:] {
		switch entry := &(*list)[0]; {
		case nameOf(entry) == name:
			return entry
		case nameOf(entry) > name:
			return nil
		}
	}
	return nil
}

func count(n *int32) int64 {
	if n == nil {
		return 0
	}
	return int64(*n)
}

// run is one call of Place.
type run struct {
	*Input
	groups  []group
	members []*member // all that are selected or hold something, by name
	byName  map[string]*member

	total      int64
	divided    bool
	everywhere bool // duplicated onto every selected cluster, so there is nothing to choose
	byRoom     bool // shares are bounded by free capacity
	lasting    bool // what is placed stays, though a fresh placement might differ
	reschedule bool
	fresh      bool // the rules have changed, or a reschedule is due

	next      work.Placed
	recheckAt time.Time
}

func newRun(in *Input) *run {
	p, was := &in.Placement, &in.Previous
	r := &run{Input: in, groups: groupsOf(p), total: count(in.Replicas)}
	r.enrol()
	r.divided = in.Replicas != nil && p.ReplicaScheduling.Divides()
	switch {
	case in.Preference != nil:
		r.divided, r.total = true, int64(in.Preference.Total)
	case in.Completions == nil:
	case *in.Completions == 0:
		r.divided = false
	case r.started():
		r.divided = was.Divided // a Job's completions cannot change once it has started
	}
	r.total = max(r.total, 0)
	chooses := len(p.SpreadConstraints) > 0 || len(p.ClusterAffinities) > 0
	r.everywhere = !r.divided && !chooses
	r.byRoom = r.divided && NeedsCapacity(p)

	r.next.PlacementDigest, r.next.RescheduleTriggeredAt = r.digest(), was.RescheduleTriggeredAt
	asked := in.RescheduleAt.Truncate(time.Second)
	if !asked.IsZero() && (was.RescheduleTriggeredAt == nil || asked.After(was.RescheduleTriggeredAt.Time)) {
		r.reschedule, r.next.RescheduleTriggeredAt = true, &metav1.Time{Time: asked}
	}
	r.fresh = r.reschedule || r.next.PlacementDigest != was.PlacementDigest
	r.next.FailedOver = was.FailedOver && !r.fresh
	r.lasting = r.byRoom || len(p.SpreadConstraints) > 0 || r.next.FailedOver || in.Preference != nil && !in.Preference.Rebalance
	return r
}

// digest identifies the rules whose change calls for a fresh placement.
func (r *run) digest() string {
	if r.everywhere {
		return ""
	}
	var rules any
	if r.Preference != nil {
		rules = r.Preference.Clusters
	} else {
		p := &r.Placement
		rules = policy.Placement{ClusterAffinities: p.ClusterAffinities, SpreadConstraints: p.SpreadConstraints, ReplicaScheduling: p.ReplicaScheduling}
	}
	encoded, _ := json.Marshal(rules) // plain data always encodes
	return workload.Hash(encoded)[:10]
}

// due reports whether a moment has come, and if not, asks to be run again then.
func (r *run) due(moment time.Time) bool {
	if !r.Now.Before(moment) {
		return true
	}
	if r.recheckAt.IsZero() || moment.Before(r.recheckAt) {
		r.recheckAt = moment
	}
	return false
}

// stamp is the present, as precisely as a binding stores it.
func (r *run) stamp() metav1.Time { return metav1.NewTime(r.Now.Truncate(time.Second)) }

// plan is a way to place the workload.
type plan struct {
	group   string
	targets []*slot
	divided bool
	fit     fit
	kept    bool // the targets are the previous ones, for want of better
	refusal *muster.Verdict
}

// fit ranks plans, worst first.
type fit int

const (
	noFit       fit = iota
	onlyFailing     // every target is one that the workload should leave
	tight           // some replicas are where they are not expected to run
	sound
)

func (r *run) plan() plan {
	switch {
	case r.Only != nil && len(r.Only) == 0:
		return plan{divided: r.divided}
	case r.divided && r.Preference == nil && r.Completions != nil && r.started():
		return r.continueJob()
	case r.Finished:
		return r.stay(nil)
	case r.awaitsFacts():
		r.next.RescheduleTriggeredAt = r.Previous.RescheduleTriggeredAt
		return r.stay(new(muster.Progressing.Because("WaitingForClusters", "waiting for clusters to report their types and free capacity")))
	}
	best := r.bestGroup()
	if best.fit == noFit && r.reschedule {
		r.reschedule = false // the present clusters may still do
		best = r.bestGroup()
	}
	switch {
	case best.fit == noFit:
		return r.stay(r.nothingFits())
	case best.fit == onlyFailing && r.Preference != nil:
		return r.stay(nil)
	}
	r.next.WaitingSince = nil
	return best
}

// bestGroup tries the groups in turn. As in Karmada, a workload does not return to an earlier one while its own fits.
func (r *run) bestGroup() (best plan) {
	first := 0
	if !r.fresh {
		first = max(0, slices.IndexFunc(r.groups, func(g group) bool { return g.name == r.Previous.AffinityName }))
	}
	for i := 0; i < len(r.groups) && best.fit != sound; i++ {
		if p := r.try(r.groups[(first+i)%len(r.groups)]); p.fit > best.fit {
			best = p
		}
	}
	return best
}

// awaitsFacts keeps the first member to answer from winning a choice that would last.
func (r *run) awaitsFacts() bool {
	lasts := r.lasting || len(r.groups) > 1 || r.divided && r.Completions != nil
	if !r.fresh || !lasts || !slices.ContainsFunc(r.members, func(m *member) bool { return m.selected && m.unreported }) {
		return false
	}
	if r.next.WaitingSince = r.Previous.WaitingSince; r.next.WaitingSince == nil {
		r.next.WaitingSince = new(r.stamp())
	}
	return !r.due(r.next.WaitingSince.Add(factsWait))
}

// try places the workload in one group.
func (r *run) try(g group) plan {
	slots := r.spread(r.slotsIn(g))
	p := plan{group: g.name, divided: r.divided, fit: sound}
	switch {
	case len(slots) == 0:
		return plan{}
	case r.divided:
		r.divide(&p, slots)
	case r.everywhere && !slices.ContainsFunc(slots, func(s *slot) bool { return s.presence != muster.NotPresent }):
		return plan{}
	default:
		p.targets = r.withoutReplaced(slots)
	}
	if p.fit != noFit && !slices.ContainsFunc(p.targets, func(s *slot) bool { return s.standing != failing }) {
		p.fit = onlyFailing
	}
	return p
}

// withoutReplaced drops a failing cluster only for another that takes its place: else leaving would just hide the fault.
func (r *run) withoutReplaced(slots []*slot) []*slot {
	newcomers := 0
	for _, s := range slots {
		if s.was == nil {
			newcomers++
		}
	}
	return slices.DeleteFunc(slots, func(s *slot) bool {
		replaced := s.standing == failing && !s.needed && newcomers > 0
		if replaced {
			newcomers--
		}
		return replaced
	})
}

// stay keeps the workload where it is, at the size that it now asks for.
func (r *run) stay(refusal *muster.Verdict) plan {
	p := plan{group: r.Previous.AffinityName, divided: r.divided, kept: true, refusal: refusal}
	p.targets = r.slotsWhere(func(m *member) bool { return m.was != nil })
	if len(p.targets) > 0 {
		p.divided = r.Previous.Divided && (r.Replicas != nil || r.Preference != nil)
	}
	if p.divided {
		resize(p.targets, r.total)
	}
	if r.fresh {
		r.next.PlacementDigest = "" // so that the fresh placement is still owed
	}
	return p
}

// commit makes a plan's targets the members' new shares.
func (r *run) commit(p plan) {
	r.divided, r.next.Divided, r.next.AffinityName = p.divided, p.divided, p.group
	for _, s := range p.targets {
		if !p.divided {
			s.share = r.total
		}
		s.target = s
	}
}

func (r *run) placed(targets int) work.Placed {
	placed := r.next
	placed.Clusters = slices.Grow(placed.Clusters, targets)
	for _, m := range r.members {
		if m.target == nil {
			continue
		}
		target := work.TargetCluster{Name: m.Name, Completions: m.target.completions, Arriving: m.arriving}
		if r.divided || r.Replicas != nil {
			target.Replicas = new(int32(m.target.share))
		}
		placed.Clusters = append(placed.Clusters, target)
	}
	return placed
}
