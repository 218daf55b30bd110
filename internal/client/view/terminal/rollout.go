package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/rollout"
)

var (
	stageTints = map[work.StageState]muster.State{
		work.StageAwaitingApproval: muster.Suspended, work.StageUpdating: muster.Progressing, work.StageSoaking: muster.Progressing,
		work.StagePassed: muster.Healthy, work.StageFailed: muster.Degraded,
	}
	phaseTints = map[work.RolloutPhase]muster.State{
		work.RolloutProgressing: muster.Progressing, work.RolloutComplete: muster.Healthy,
		work.RolloutHalted: muster.Degraded, work.RolloutRolledBack: muster.Degraded,
	}
)

// Rollout prints a workload's stages, and then how the workload is doing.
func Rollout(w view.Workload, style Style) string {
	p := &page{Style: style}
	if w.Rollout != nil {
		p.addStages(w)
	}
	p.note("%s", w.Summary())
	return p.String()
}

// stages prints a row for each stage of a workload that has a rollout.
func stages(w view.Workload, style Style) string {
	p := &page{Style: style}
	p.addStages(w)
	return p.String()
}

func (p *page) addStages(w view.Workload) {
	r, updated, healthy := w.Rollout, sets.New[string](), sets.New[string]()
	for _, u := range r.Updated {
		updated.Insert(u.Name)
	}
	for _, c := range w.Copies {
		if r.Phase == work.RolloutComplete {
			updated.Insert(c.Cluster)
		}
		if c.State == muster.Healthy && updated.Has(c.Cluster) {
			healthy.Insert(c.Cluster)
		}
	}
	p.row("STAGE", "STATE", "UPDATED", "HEALTHY", "SOAK", "APPROVAL", "CLUSTERS")
	for _, stage := range r.Stages {
		among := func(set sets.Set[string]) string {
			return fmt.Sprintf("%d/%d", set.Intersection(sets.New(stage.Clusters...)).Len(), len(stage.Clusters))
		}
		p.row(stage.Name, tinted{string(stage.State), stageTints[stage.State]}, among(updated), among(healthy))
		p.more(soak(stage, r), approval(stage), cmp.Or(p.some(stage.Clusters, len(stage.Clusters)), none))
	}

	facts := []string{fmt.Sprintf("revision %d is %s", r.Number, r.Phase)}
	if r.Paused {
		facts[0] += ", and paused"
	}
	if r.LastGood != r.Number {
		facts = append(facts, "last good revision: "+cmp.Or(fmt.Sprint(generation(r.LastGood)), "none"))
	}
	p.note("%s; RolloutPolicy: %s", strings.Join(facts, "; "), cmp.Or(r.Policy, "none any more"))
	if together := together(r); together != "" {
		p.note("%s", together)
	}
	if stage := r.Current(); r.Phase == work.RolloutProgressing && stage != nil && stage.State == work.StageAwaitingApproval {
		p.note("to go on: muster rollout approve %s%s --revision %d", w.Ref(), namespaceFlag(w), r.Number)
	}
}

// together says which other objects a rollout goes with.
func together(r *work.Rollout) string {
	var facts []string
	if r.Application != "" {
		facts = append(facts, "the application "+r.Application+" is staged as one")
	}
	if len(r.Follows) > 0 {
		facts = append(facts, "it is staged with "+rollout.Leads(r))
	} else if len(r.Parts) > 0 {
		facts = append(facts, "the revision changes "+rollout.Parts(&r.Revision))
	}
	if r.WaitingFor != "" {
		facts = append(facts, "it waits for "+r.WaitingFor)
	}
	return strings.Join(facts, "; ")
}

func namespaceFlag(w view.Workload) string {
	if w.Namespace == "" {
		return ""
	}
	return " -n " + w.Namespace
}

func soak(stage work.StageProgress, r *work.Rollout) string {
	switch {
	case stage.Soak.Duration == 0:
		return ""
	case stage.State == work.StageSoaking && len(r.Follows) == 0: // a follower has no clocks
		return fmt.Sprintf("%s/%s", stage.Soaked.Duration, stage.Soak.Duration)
	}
	return stage.Soak.Duration.String()
}

func approval(stage work.StageProgress) string {
	switch {
	case stage.Approved:
		return "given"
	case stage.Manual:
		return "manual"
	}
	return ""
}

// History prints a row for each revision that is kept, oldest first.
func History(s *view.Snapshot, r *work.Rollout, style Style) string {
	p := &page{Style: style}
	p.row("REVISION", "PHASE", "GENERATION", "AGE")
	p.wide("STORED-IN")
	p.more("NOTE")
	for _, revision := range slices.Backward(slices.Insert(slices.Clone(r.History), 0, r.Revision)) {
		p.row(revision.Number, tinted{string(revision.Phase), phaseTints[revision.Phase]}, generation(revision.Generation), age(s, revision.StartedAt.Time))
		p.wide(revision.StoredIn)
		var notes []string
		switch {
		case revision.Failure != nil:
			notes = append(notes, rollout.Cause(revision.Failure))
		case revision.Number == r.LastGood:
			notes = append(notes, "last good")
		}
		if len(revision.Parts) > 0 {
			notes = append(notes, "with "+rollout.Parts(&revision))
		}
		if len(notes) > 0 {
			p.more(strings.Join(notes, "; "))
		}
	}
	return p.String()
}
