package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// Request is a user's wish for a rollout.
type Request struct {
	// Annotation and Value carry it on the binding.
	Annotation, Value string
	// Done says what will have happened once it is heard.
	Done string
}

// Pause asks that no further cluster be updated.
func Pause() Request { return Request{muster.PauseAnnotation, "true", "paused"} }

// Resume asks that a paused rollout go on, and that a failed one be tried again.
func Resume(r *work.Rollout) (Request, error) {
	if !r.Paused && !r.Phase.Failed() {
		return Request{}, fmt.Errorf("revision %d is neither paused nor failed", r.Number)
	}
	return Request{muster.ResumeAnnotation, strconv.FormatInt(r.Number, 10), fmt.Sprintf("revision %d resumed", r.Number)}, nil
}

// Approve lets the present revision into a stage; "" is the next that lacks an approval.
func Approve(r *work.Rollout, stage string) (Request, error) {
	at := slices.IndexFunc(r.Stages, func(s work.StageProgress) bool {
		return s.Name == stage || stage == "" && s.Manual && !s.Approved && len(s.Clusters) > 0
	})
	switch {
	case r.Phase != work.RolloutProgressing:
		return Request{}, fmt.Errorf("revision %d is %s, so there is nothing to approve", r.Number, r.Phase)
	case at < 0 && stage == "":
		return Request{}, fmt.Errorf("no stage of revision %d lacks an approval", r.Number)
	case at < 0:
		return Request{}, fmt.Errorf("its policy has no stage %q", stage)
	case !r.Stages[at].Manual:
		return Request{}, fmt.Errorf("stage %s takes no approval", stage)
	}
	stage = r.Stages[at].Name
	return Request{muster.ApproveAnnotation, fmt.Sprintf("%d/%s", r.Number, stage), fmt.Sprintf("revision %d approved for stage %s", r.Number, stage)}, nil
}

// Undo returns every cluster to a good revision; 0 is the latest before the present one.
func Undo(r *work.Rollout, to int64) (Request, error) {
	if to == 0 && r.Phase == work.RolloutRolledBack {
		return Request{}, fmt.Errorf("it is rolled back to revision %d already", r.LastGood)
	}
	at := slices.IndexFunc(r.History, func(old work.Revision) bool {
		return old.Number == to || to == 0 && old.Phase == work.RolloutComplete && old.Number <= r.LastGood
	})
	switch {
	case at < 0 && to == 0:
		return Request{}, errors.New("no earlier good revision is kept")
	case at < 0:
		return Request{}, fmt.Errorf("no earlier revision %d is kept", to)
	case r.History[at].Phase != work.RolloutComplete:
		return Request{}, fmt.Errorf("revision %d is %s, and only a Complete one can go to every cluster at once", to, r.History[at].Phase)
	}
	to = r.History[at].Number
	return Request{muster.UndoAnnotation, fmt.Sprintf("%d/%d", r.Number, to), fmt.Sprintf("revision %d rolled back to %d", r.Number, to)}, nil
}

// hear carries out the requests that name the present revision. It reports whether a failed one has started again.
func hear(r *work.Rollout, annotations map[string]string) (restarted bool) {
	number := strconv.FormatInt(r.Number, 10)
	if annotations[muster.ResumeAnnotation] == number {
		restarted = resume(r)
	}
	if _, asked := annotations[muster.PauseAnnotation]; asked {
		r.Paused = true
	}
	if stage, present := strings.CutPrefix(annotations[muster.ApproveAnnotation], number+"/"); present && stage != "" {
		if _, err := Approve(r, stage); err == nil {
			r.Stage(stage).Approved = true
		}
	}
	if text, present := strings.CutPrefix(annotations[muster.UndoAnnotation], number+"/"); present {
		to, _ := strconv.ParseInt(text, 10, 64) // what is no number is no revision
		if _, err := Undo(r, to); err == nil && to > 0 {
			r.Phase, r.LastGood = work.RolloutRolledBack, to
			markFailed(r, &work.RolloutFailure{Reason: "Undone", Message: "a user undid it"})
		}
	}
	return restarted
}

// resume has a halted revision go on from where it stopped, and a rolled-back one start over.
func resume(r *work.Rollout) (restarted bool) {
	if r.Paused = false; !r.Phase.Failed() {
		return false
	}
	for i := range r.Stages {
		stage := &r.Stages[i]
		if r.Phase == work.RolloutRolledBack {
			stage.Approved = false
		}
		if r.Phase == work.RolloutRolledBack || stage.State != work.StagePassed {
			stage.State, stage.Soaked.Duration = work.StagePending, 0
		}
	}
	for i, updated := range r.Updated {
		r.Updated[i] = work.UpdatedCluster{Name: updated.Name}
	}
	r.Phase, r.Failure = work.RolloutProgressing, nil
	return true
}
