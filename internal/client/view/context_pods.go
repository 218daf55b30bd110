package view

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube/causes"
)

const (
	// diagnosisInterval is the least time between two looks at the pods of a copy that has not changed.
	diagnosisInterval = 3 * time.Second
	// A round of looks that takes long is followed by a pause this many times as long.
	diagnosisRest = 4
)

// diagnoses are the outcomes of the last looks at pods and events.
type diagnoses struct {
	clock causes.Clock
	// roundAt is when the last look at every copy began, and nextRound when another is due.
	roundAt, nextRound time.Time
	byCopy             map[types.UID]diagnosis
}

type diagnosis struct {
	causes.Result
	// version and generation are the copy's at that look.
	version    string
	generation int64
}

// diagnose gives each subject its cause. It looks at those that have changed, and at all of them when a round is due.
func (w *contextWatch) diagnose(ctx context.Context, seen *contextState, subjects []cause.Subject) {
	d, started := &w.diagnoses, time.Now()
	round := !started.Before(d.nextRound)
	known := make(map[types.UID]diagnosis, len(subjects))
	var due []cause.Subject
	for _, s := range subjects {
		last := d.byCopy[s.Object.GetUID()]
		if !round && last.version == s.Object.GetResourceVersion() {
			known[s.Object.GetUID()] = last
			continue
		}
		if last.generation == s.Object.GetGeneration() {
			s.LastFailure = last.LastFailure
		}
		s.EditedAt = cause.EditedAt(s.Object.GetManagedFields())
		due = append(due, s)
	}
	reader := causes.Reader{Client: w.typed, Clock: &d.clock}
	for i, result := range reader.Find(ctx, due) {
		if result.Err != nil {
			result.LastFailure = due[i].LastFailure
		}
		known[due[i].Object.GetUID()] = diagnosis{result, due[i].Object.GetResourceVersion(), due[i].Object.GetGeneration()}
	}
	d.byCopy = known
	if round {
		d.roundAt, d.nextRound = started, time.Now().Add(max(diagnosisInterval, diagnosisRest*time.Since(started)))
	}

	seen.podsReadAt = d.roundAt
	for _, s := range subjects {
		found := known[s.Object.GetUID()]
		if found.Err != nil && s.Well {
			found.Verdict, found.Overrules = cause.Unreadable(found.Err), true
		}
		seen.copies[workload.KeyOf(s.Object)].cause = &found.Cause
		seen.causesErr = cmp.Or(seen.causesErr, found.Err, found.EventsErr)
	}
}
