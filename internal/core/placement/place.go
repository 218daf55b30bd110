package placement

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/workload"
)

// Place decides where a workload is to be. Given its own outcome as Previous, it decides the same again.
func Place(in Input) Decision {
	r := newRun(&in)
	r.assess()
	p := r.assign()
	r.commit(p)
	r.drain()
	r.storeBackOffs(p)

	d := Keep(r.placed(len(p.targets)), in.Fleet)
	d.Refusal, d.PassedOver, d.RecheckAt = p.refusal, r.passedOver(p.refusal != nil && p.kept), r.recheckAt
	d.Purged = r.purged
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
	all     []member  // the fleet
	unknown []string  // names that the rules ask for and no member has

	constraints []policy.SpreadConstraint // those that apply
	wholeZones  bool                      // a member is In some zones only when all of its own are

	total      int64
	divided    bool
	single     bool // goes whole to one cluster, under a policy that divides
	everywhere bool // duplicated onto every selected cluster, so there is nothing to choose
	byCapacity bool // shares are bounded by free capacity
	byRoom     bool // the roomiest cluster is preferred, and no more
	lasting    bool // what is placed stays, though a fresh placement might differ
	reschedule bool
	fresh      bool // the rules have changed, or a reschedule is due

	next      work.Placed
	purged    []string
	recheckAt time.Time
}

func newRun(in *Input) *run {
	p, was := &in.Placement, &in.Previous
	r := &run{Input: in, groups: groupsOf(p), total: count(in.Replicas)}
	r.selectMembers()
	r.divided = in.Replicas != nil && p.ReplicaScheduling.Divides() && (!in.Whole || was.Divided)
	r.single = in.Single && p.ReplicaScheduling.Divides() && len(was.Clusters) <= 1 // none is stopped where it runs already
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

	r.next.RescheduleTriggeredAt = was.RescheduleTriggeredAt
	asked := in.RescheduleAt.Truncate(time.Second)
	if !asked.IsZero() && (was.RescheduleTriggeredAt == nil || asked.After(was.RescheduleTriggeredAt.Time)) {
		r.reschedule, r.next.RescheduleTriggeredAt = true, &metav1.Time{Time: asked}
	}
	r.noteDrains()
	r.chooseRules()
	r.byCapacity = r.divided && boundedByCapacity(p)
	r.byRoom = !r.byCapacity && len(r.constraints) > 0 && NeedsCapacity(p) && (in.Replicas != nil || in.Single)
	// Inherited shares were made under the present rules, and their copies show no ready replica until they are adopted.
	inherited := in.Preference != nil && in.Preference.Inherited != nil && was.Divided && was.PlacementDigest == ""
	r.fresh = r.reschedule || r.next.PlacementDigest != was.PlacementDigest && !inherited
	r.next.FailedOver = was.FailedOver && !r.fresh
	r.lasting = r.byCapacity || len(r.constraints) > 0 || r.next.FailedOver || in.Preference != nil && !in.Preference.Rebalance
	return r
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

// commit makes an assignment's targets the members' new shares.
func (r *run) commit(p assignment) {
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
