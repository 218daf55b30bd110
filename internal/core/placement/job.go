package placement

import (
	"slices"

	"muster.dev/muster/api/muster"
)

// divideJob turns the targets' shares into shares of a Job's completions and of its parallelism.
func (r *run) divideJob(targets []*slot) {
	for _, s := range targets {
		s.weight = s.share
	}
	shareCompletions(targets, count(r.Completions))
	r.shareParallelism(targets)
}

func shareCompletions(targets []*slot, completions int64) {
	atLeastOneEach(targets, completions)
	for _, s := range targets {
		s.completions = new(int32(s.share))
	}
}

// shareParallelism leaves no cluster without a pod, which would keep the Job from ever ending.
func (r *run) shareParallelism(targets []*slot) {
	for _, s := range targets {
		s.weight = max(count(s.completions), 1)
	}
	atLeastOneEach(targets, r.total)
}

func atLeastOneEach(slots []*slot, n int64) {
	floor := min(n, 1)
	for _, s := range slots {
		s.share, s.bound = floor, unbounded
	}
	apportion(slots, max(n-floor*int64(len(slots)), 0))
}

// started reports whether a Job runs somewhere, or has done some of its work.
func (r *run) started() bool {
	return r.retired() > 0 || slices.ContainsFunc(r.members, func(m *member) bool { return m.was != nil })
}

// retired counts the completions that ended in clusters which have left the fleet.
func (r *run) retired() int32 {
	retired := r.Previous.RetiredCompletions
	for _, was := range r.Previous.Clusters {
		if m := r.find(was.Name); (m == nil || m.Evacuating) && (r.Finished || r.Copies[was.Name].Finished) {
			retired += int32(count(was.Completions))
		}
	}
	return retired
}

// continueJob keeps a divided Job's shares, because a member's Job cannot change its completions.
// An unfinished share that must leave its cluster moves whole, to one that has none.
func (r *run) continueJob() assignment {
	p := assignment{group: r.Previous.AffinityName, divided: true}
	r.next.RetiredCompletions = r.retired()
	spare := r.slotsWhere(func(m *member) bool { return !r.Finished && m.was == nil && m.eligibility == schedulable })
	slices.SortFunc(spare, r.byPreference)
	explain(spare, late)
	handOver := func(completions *int32) (s *slot) {
		s, spare = spare[0], spare[1:]
		s.completions = completions
		return s
	}

	missing := count(r.Completions) - int64(r.next.RetiredCompletions)
	for _, s := range r.slotsWhere(func(m *member) bool { return m.was != nil }) {
		s.completions = s.was.Completions
		if s.eligibility >= evicting && !s.copy.Finished && len(spare) > 0 {
			s = handOver(s.completions)
		}
		missing -= count(s.completions)
		p.targets = append(p.targets, s)
	}
	switch {
	case missing < 0: // an elastic Job has shrunk
		for _, s := range p.targets {
			s.weight = max(count(s.completions), 1)
		}
		shareCompletions(p.targets, max(count(r.Completions)-int64(r.next.RetiredCompletions), 0))
	case missing > 0 && len(spare) > 0:
		p.targets = append(p.targets, handOver(new(int32(missing))))
	case missing > 0:
		p.refusal = new(muster.Missing.Because("CompletionsNotPlaced",
			"%d of %d completions have no place: a Job that has started cannot take on more, and no other cluster fits", missing, *r.Completions))
	}
	r.shareParallelism(p.targets)
	return p
}
