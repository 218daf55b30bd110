package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
)

// step is one look at the evidence, which changes a rollout in place.
type step struct {
	*work.Rollout
	policy *Policy
	// members are the targets of each of the policy's stages, by name, and then those that it has borrowed.
	members     [][]*member
	hasLastGood bool
	// unsettled is true while a part's latest edit has yet to be taken in, and changesNoPod for a revision that restarts none.
	unsettled, changesNoPod bool

	// before is the last look, and elapsed the time since that counts.
	before  Watch
	elapsed time.Duration
	// soaking names the stage whose clusters are all Healthy now, and again is when a clock next needs a look.
	soaking string
	again   time.Duration
}

// member is a target, and how it is doing on the present revision.
type member struct {
	name string
	// The verdict is zero for a cluster that does not have that revision.
	muster.Verdict
	updated bool
	// unchanged is true when that revision holds nothing new for the cluster.
	unchanged bool
	// idle is true for a Healthy copy that runs no pod of that revision, although its kind runs pods all the time.
	idle bool
	// runs is true for a copy that does run some.
	runs bool
	// part names the other object that the verdict is of, if any, and firstSeen is true if one has no good revision yet.
	part      string
	firstSeen bool
	// restarts counts those of its containers, and restarted is true if that has changed since the last look.
	restarts  int32
	restarted bool
}

func (m *member) healthy() bool { return m.State == muster.Healthy }

func every(members []*member, test func(*member) bool) bool {
	return !slices.ContainsFunc(members, func(m *member) bool { return !test(m) })
}

// step sorts the targets into their stages, and brings the rollout's lists up to date with the policy and the placement.
func (s *Staging) step(r *work.Rollout, copies map[string]*workload.CopyReport) *step {
	p := s.in.Policy
	t := &step{Rollout: r, policy: p, hasLastGood: s.good != nil}
	if r.Policy = ""; p != nil {
		r.Policy = p.ID()
	}
	if p == nil || len(p.Invalid) > 0 {
		return t
	}
	t.unsettled = !s.partsSettled(r)
	t.changesNoPod = (len(r.Parts) > 0 || s.in.Peers.Group != Group{}) && r.Phase != work.RolloutComplete && !s.changesPods(r)
	t.members = make([][]*member, len(p.stages))
	named := sets.New[string]()
	for _, m := range s.members(r, copies) {
		at := p.stageOf(desired.Find(s.in.Fleet, m.name))
		t.members[at] = append(t.members[at], m)
		named.Insert(m.name)
	}
	r.Updated = slices.DeleteFunc(r.Updated, func(u work.UpdatedCluster) bool {
		_, stays := s.find(u.Name)
		return !stays && !named.Has(u.Name)
	})
	for i := range t.members {
		t.borrow(i)
	}
	t.listStages()
	return t
}

// borrow gives a stage whose clusters run nothing the next cluster in order, as its test. That one stays in its own stage too.
func (t *step) borrow(i int) {
	for later := i + 1; later < len(t.members); later++ {
		stage := t.policy.stages[later]
		approved := !stage.manual || t.Stage(stage.name) != nil && t.Stage(stage.name).Approved
		for _, m := range t.members[later] {
			if len(t.members[i]) == 0 || !every(t.members[i], func(m *member) bool { return m.idle }) || !approved {
				return
			}
			if !m.unchanged {
				t.members[i] = append(t.members[i], m)
			}
		}
	}
}

// member judges a cluster by this object's own copy.
func (s *Staging) member(i int, c *workload.CopyReport) *member {
	g := s.gateOf(i)
	// Of a Secret the binding remembers no content, so only the member can say that it has this one.
	if g == untouched && s.good == nil && c != nil && c.Delivery == workload.Applied {
		g = noChange
	}
	m := &member{name: s.Copies[i].Cluster, updated: g == open, unchanged: g == noChange || s.good != nil && s.changesNothing(i)}
	if !g.shut() {
		m.State = muster.Unknown
		if c != nil && s.awaits[m.name] == "" {
			m.Verdict, m.restarts = c.Verdict, c.Restarts()
			m.idle = m.healthy() && !s.in.Desired.Once && c.Replicas != nil && c.Replicas.UpToDate == 0
			m.runs = s.serves() && !m.idle
		}
	}
	return m
}

func (t *step) listStages() {
	var stages []work.StageProgress
	first := slices.IndexFunc(t.members, func(members []*member) bool { return len(members) > 0 })
	for i, stage := range t.policy.stages {
		if stage.name == Unmatched && len(t.members[i]) == 0 {
			break
		}
		progress := *cmp.Or(t.Stage(stage.name), &work.StageProgress{Name: stage.name, State: work.StagePending})
		progress.Manual, progress.Soak.Duration, progress.Clusters = stage.manual, stage.soak, nil
		if i == first && t.changesNoPod {
			progress.Soak.Duration = max(stage.soak, leastSoak)
		}
		for _, m := range t.members[i] {
			progress.Clusters = append(progress.Clusters, m.name)
		}
		if t.Phase == work.RolloutComplete {
			progress.State = work.StagePassed
		}
		stages = append(stages, progress)
	}
	t.Stages = stages
}

// run fails the rollout, or takes it as far as the evidence allows.
func (t *step) run() {
	all := slices.Concat(t.members...)
	if t.WaitingFor = ""; t.Phase != work.RolloutProgressing || t.Gathering || len(all) == 0 || t.watchForFailure() {
		return
	}
	t.WaitingFor = waitingFor(all)
	// No gate opens while a copy that has the revision is in trouble, or an earlier stage is anything but Healthy.
	steady := !t.unsettled && !slices.ContainsFunc(all, func(m *member) bool { return m.updated && m.State == muster.Degraded })
	for i := range t.Stages {
		members := t.members[i]
		passed := t.Stages[i].State == work.StagePassed && every(members, func(m *member) bool { return m.updated })
		if !passed && every(slices.Concat(t.members[i:]...), func(m *member) bool { return m.unchanged }) {
			break
		}
		if !passed && !t.work(i, steady) {
			t.shutAfter(i)
			return
		}
		steady = steady && every(members, (*member).healthy)
	}
	if !t.unsettled && every(all, func(m *member) bool { return m.healthy() || m.unchanged && t.hasLastGood && !m.firstSeen }) {
		t.Phase, t.LastGood, t.Updated, t.Carried, t.WaitingFor, t.changesNoPod = work.RolloutComplete, t.Number, nil, nil, "", false
		t.listStages()
	}
}

// work opens what gates it may in a stage, runs its soak, and reports whether it has passed.
func (t *step) work(i int, steady bool) (passed bool) {
	stage, members := &t.Stages[i], t.members[i]
	if stage.Manual && !stage.Approved && len(members) > 0 {
		stage.State, stage.Soaked.Duration = work.StageAwaitingApproval, 0
		return false
	}
	if steady && !t.Paused {
		t.open(i)
	}

	if !every(members, func(m *member) bool { return !m.restarted }) {
		stage.Soaked.Duration, t.before.soaking = 0, ""
	}
	switch {
	case len(members) == 0:
		stage.State = work.StagePassed
	case !every(members, func(m *member) bool { return m.updated && (m.healthy() || m.State == muster.Unknown) }):
		stage.State, stage.Soaked.Duration = work.StageUpdating, 0
		if every(members, func(m *member) bool { return !m.updated }) {
			stage.State = work.StagePending
		}
	case every(members, (*member).healthy):
		t.soak(stage)
	case stage.State != work.StageSoaking:
		stage.State = work.StageUpdating
	}
	return stage.State == work.StagePassed
}

func (t *step) open(i int) {
	members := t.members[i]
	room := t.policy.stages[i].atOnce(len(members))
	if t.untested(i) {
		room = 1
	}
	for _, m := range members {
		if m.updated && !m.healthy() {
			room--
		}
	}
	for _, m := range members {
		if m.updated || !m.unchanged && room <= 0 {
			continue
		}
		if !m.unchanged {
			room--
		}
		m.updated, t.Updated, t.Stages[i].Soaked.Duration = true, append(t.Updated, work.UpdatedCluster{Name: m.name}), 0
	}
	slices.SortFunc(t.Updated, func(a, b work.UpdatedCluster) int { return strings.Compare(a.Name, b.Name) })
}

// untested reports whether the earlier stages' pods may all have started before the revision's configuration came.
// A stage then takes one cluster, and the rest once that one is Healthy.
func (t *step) untested(i int) bool {
	predates := func(m *member) bool { return slices.Contains(t.Carried, m.name) }
	earlier := slices.Concat(t.members[:i]...)
	return len(earlier) > 0 && every(earlier, predates) && !t.changesNoPod &&
		!slices.ContainsFunc(t.members[i], func(m *member) bool { return m.updated && m.healthy() && !m.unchanged })
}

// soak counts the time between two looks that both found the whole stage Healthy.
func (t *step) soak(stage *work.StageProgress) {
	if t.before.soaking == stage.Name {
		stage.Soaked.Duration = min(stage.Soaked.Duration+t.elapsed, stage.Soak.Duration)
	}
	if stage.Soaked.Duration >= stage.Soak.Duration {
		stage.State = work.StagePassed
		return
	}
	stage.State, t.soaking = work.StageSoaking, stage.Name
	t.lookBefore(stage.Soak.Duration, stage.Soaked.Duration)
}

// shutAfter puts back the later stages that were under way, as when a cluster has joined an earlier one.
func (t *step) shutAfter(i int) {
	for later := i + 1; later < len(t.Stages); later++ {
		if stage := &t.Stages[later]; stage.State != work.StagePassed {
			stage.State, stage.Soaked.Duration = work.StagePending, 0
		}
	}
}
