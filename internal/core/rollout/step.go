package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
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
	r.Updated = slices.DeleteFunc(r.Updated, func(u work.UpdatedCluster) bool {
		_, stays := s.find(u.Name)
		return !stays
	})
	t.members = make([][]*member, len(p.stages))
	for i, stop := range s.Copies {
		if stop.Target {
			at := p.stageOf(desired.Find(s.in.Fleet, stop.Cluster))
			t.members[at] = append(t.members[at], s.member(i, copies[stop.Cluster]))
		}
	}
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

func (s *Staging) member(i int, c *workload.CopyReport) *member {
	g := s.gates[i]
	// Of a Secret the binding remembers no content, so only the member can say that it has this one.
	if g == untouched && c != nil && c.Delivery == workload.Applied {
		g = noChange
	}
	m := &member{name: s.Copies[i].Cluster, updated: g == open, unchanged: g == noChange || s.good != nil && s.changesNothing(i)}
	if !g.shut() {
		m.State = muster.Unknown
		if c != nil {
			m.Verdict, m.restarts = c.Verdict, c.Restarts()
			m.idle = m.healthy() && !s.in.Desired.Once && c.Replicas != nil && c.Replicas.UpToDate == 0
			m.restarted = m.healthy() && m.restarts != s.restartsBefore(m.name)
		}
	}
	return m
}

// restartsBefore is a cluster's count at the last look that knew it, which after a restart of the hub is the binding's.
func (s *Staging) restartsBefore(cluster string) int32 {
	if restarts, seen := s.in.Watch.restarts[cluster]; seen {
		return restarts
	}
	if entry := binding.Entry(s.in.Binding, cluster); entry != nil {
		return entry.Restarts
	}
	return 0
}

func (t *step) listStages() {
	var stages []work.StageProgress
	for i, stage := range t.policy.stages {
		if stage.name == Unmatched && len(t.members[i]) == 0 {
			break
		}
		progress := *cmp.Or(t.Stage(stage.name), &work.StageProgress{Name: stage.name, State: work.StagePending})
		progress.Manual, progress.Soak.Duration, progress.Clusters = stage.manual, stage.soak, nil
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
	if t.Phase != work.RolloutProgressing || len(all) == 0 || t.watchForFailure() {
		return
	}
	// No gate opens while a copy that has the revision is in trouble, or an earlier stage is anything but Healthy.
	steady := !slices.ContainsFunc(all, func(m *member) bool { return m.updated && m.State == muster.Degraded })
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
	if every(all, func(m *member) bool { return m.healthy() || m.unchanged && t.hasLastGood }) {
		t.Phase, t.LastGood, t.Updated = work.RolloutComplete, t.Number, nil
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

// watchForFailure runs the updated clusters' clocks, and reports whether one has run out.
func (t *step) watchForFailure() bool {
	ticked := map[*member]bool{}
	for i, members := range t.members {
		for _, m := range members {
			at, updated := findUpdated(t.Rollout, m.name)
			if !updated || ticked[m] {
				continue
			}
			ticked[m] = true
			if cause := t.tick(&t.Updated[at], m); cause != nil {
				t.fail(&t.Stages[i], m.name, cause)
				return true
			}
		}
	}
	return false
}

func unready(state muster.State) bool {
	return state == muster.Degraded || state == muster.Missing || state == muster.Progressing
}

func (t *step) tick(clocks *work.UpdatedCluster, m *member) (cause *muster.Verdict) {
	if m.healthy() {
		clocks.Unready.Duration = 0
	}
	if m.State != muster.Degraded && m.State != muster.Unknown {
		clocks.Degraded.Duration = 0
	}
	if !unready(m.State) {
		return nil
	}
	was := t.before.states[m.name]
	if unready(was) {
		clocks.Unready.Duration += t.elapsed
	}
	if m.State == muster.Degraded {
		if was == muster.Degraded {
			clocks.Degraded.Duration += t.elapsed
		}
		if clocks.Degraded.Duration >= t.policy.tolerance {
			return &m.Verdict
		}
		t.lookBefore(t.policy.tolerance, clocks.Degraded.Duration)
	}
	if clocks.Unready.Duration >= t.policy.deadline {
		return &muster.Verdict{Reason: "ProgressDeadlineExceeded", Message: fmt.Sprintf("not Healthy after %s: %s", t.policy.deadline, cmp.Or(m.Message, m.Reason))}
	}
	t.lookBefore(t.policy.deadline, clocks.Unready.Duration)
	return nil
}

func (t *step) fail(stage *work.StageProgress, cluster string, cause *muster.Verdict) {
	stage.State, t.Phase = work.StageFailed, work.RolloutHalted
	t.Failure = &work.RolloutFailure{Stage: stage.Name, Cluster: cluster, Reason: cmp.Or(cause.Reason, string(cause.State)), Message: cause.Message}
	// Without a good revision, going back would mean deleting.
	if t.policy.rollsBack && t.hasLastGood {
		t.Phase = work.RolloutRolledBack
	}
}

func (t *step) lookBefore(limit, counted time.Duration) {
	wait := min(limit-counted, grain(limit), longestTick)
	t.again = min(cmp.Or(t.again, wait), wait)
}
