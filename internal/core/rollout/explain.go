package rollout

import (
	"cmp"
	"fmt"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// Explain corrects the observations of the clusters that wait, which would else read as having what the hub object asks for.
// r is the rollout that the binding is about to record.
func (s *Staging) Explain(r *work.Rollout, observations []workload.Observation) {
	delivery := workload.Waiting
	if r.Paused && r.Phase == work.RolloutProgressing {
		delivery = workload.DispatchSuspended
	}
	for i := range observations {
		o := &observations[i]
		at, found := s.find(o.Cluster)
		why := Holdup(r)
		if config := s.awaits[o.Cluster]; config != "" {
			why = "it waits for " + config
		}
		switch {
		case !found:
		case s.gates[at] == untouched && o.Detail == gateShut:
			o.Delivery, o.Detail = delivery, why
		case s.gates[at] == lastGood:
			good := s.Rollout.Find(s.Rollout.LastGood)
			if o.Delivery == workload.Applied {
				o.Delivery, o.Detail, o.Behind = delivery, fmt.Sprintf("holds revision %d; %s", good.Number, why), true
			}
			// Scaling or repairing the copy stamps it with today's generation, whose content it does not have.
			if o.Behind || o.Revision == s.Copies[at].Manifest.Revision.Content {
				o.TemplateGeneration = good.Generation
			}
		}
	}
}

// Holdup says what keeps a revision from the clusters that wait.
func Holdup(r *work.Rollout) string {
	stage := r.Current()
	switch {
	case r.Phase == work.RolloutHalted:
		return fmt.Sprintf("revision %d is halted", r.Number)
	case r.Phase == work.RolloutRolledBack:
		return fmt.Sprintf("revision %d is rolled back", r.Number)
	case r.Paused:
		return fmt.Sprintf("revision %d is paused", r.Number)
	case r.Gathering && len(r.Follows) > 0:
		return fmt.Sprintf("revision %d waits to set out with %s", r.Number, Leads(r))
	case r.Gathering:
		return fmt.Sprintf("revision %d waits a moment for its other parts", r.Number)
	case r.WaitingFor != "":
		return fmt.Sprintf("revision %d waits for %s", r.Number, r.WaitingFor)
	case stage == nil || stage.State == work.StagePending:
		return fmt.Sprintf("revision %d waits for the clusters that have it to be Healthy", r.Number)
	case stage.State == work.StageAwaitingApproval:
		return fmt.Sprintf("revision %d awaits approval for stage %s", r.Number, stage.Name)
	}
	return fmt.Sprintf("revision %d is in stage %s", r.Number, stage.Name)
}

// Failure is the verdict on a workload whose rollout has halted or rolled back, and nil for any other.
func Failure(r *work.Rollout) *muster.Verdict {
	if r == nil || !r.Phase.Failed() || r.Failure == nil {
		return nil
	}
	with, cause := "", Cause(r.Failure)
	if len(r.Follows) > 0 {
		with = " with " + Leads(r)
	}
	if r.Phase == work.RolloutHalted {
		return new(muster.Degraded.Because("RolloutHalted", "revision %d is halted%s: %s", r.Number, with, cause))
	}
	return new(muster.Degraded.Because("RolledBack", "revision %d is rolled back to %d%s: %s", r.Number, r.LastGood, with, cause))
}

// Leads names the objects whose gates a rollout follows.
func Leads(r *work.Rollout) string { return some(r.Follows) }

// Parts names the other objects that a revision changes.
func Parts(r *work.Revision) string { return some(r.Parts) }

func some[T fmt.Stringer](objects []T) string {
	const shown = 3
	var names []string
	for _, object := range objects[:min(len(objects), shown)] {
		names = append(names, object.String())
	}
	if len(objects) > shown {
		return strings.Join(names, ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

// Cause says where a revision failed, and why.
func Cause(f *work.RolloutFailure) string {
	if f.Cluster == "" {
		return f.Message
	}
	return fmt.Sprintf("stage %s failed in %s: %s", f.Stage, f.Cluster, cmp.Or(f.Message, f.Reason))
}

// Verdict is the one that a rollout passes on the whole workload, if any.
func (s *Staging) Verdict(r *work.Rollout) *muster.Verdict {
	if p := s.in.Policy; p != nil && len(p.Invalid) > 0 && !s.following && r.Phase == work.RolloutProgressing {
		return new(muster.Degraded.Because("InvalidRolloutPolicy", "RolloutPolicy %s opens no stage until it is mended: %s", p.ID(), p.Invalid.ToAggregate()))
	}
	return Failure(r)
}
