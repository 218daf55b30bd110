package binding

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

// The history's size depends on neither the fleet's size nor the workload's age.
const (
	historyLength  = 10
	namesPerChange = 5
	changeMessage  = 200
	// foldWindow is how long a line of the history takes in further copies that do the same.
	foldWindow = time.Minute
)

// RecordChanges dates the states in next, and adds to the history how they differ from those in previous.
//
// It changes nothing that has not changed anyway, so it never causes a write. A state that an earlier release
// stored without a time keeps none.
func RecordChanges(next, previous *work.ResourceBinding, now time.Time) {
	status, was, at := &next.Status, &previous.Status, metav1.NewTime(now).Rfc3339Copy()
	var news history
	explained := false
	for i := range status.AggregatedStatus {
		entry := &status.AggregatedStatus[i]
		old, change := Entry(previous, entry.ClusterName), changeOf(entry, next.Spec.Resource.Generation, at)
		moved := old == nil || old.State != entry.State
		if moved {
			entry.Since = &at
			explained = explained || entry.State == status.State
		} else {
			entry.Since = old.Since
		}
		if moved || history(was.History).isNews(change, old, entry) {
			news = news.gather(change)
		}
	}
	lines := history(was.History).with(news)

	ownCause := status.State != muster.Healthy && !slices.ContainsFunc(status.AggregatedStatus, func(e work.ClusterStatus) bool {
		return e.State == status.State && e.Reason == status.Reason
	})
	moved := status.State != was.State
	status.Since = was.Since
	if moved {
		status.Since = &at
	}
	if moved && !explained || ownCause && (moved || status.Reason != was.Reason) {
		lines = slices.Insert(lines, 0, work.Change{Time: at, Verdict: brief(status.Verdict), Generation: next.Spec.Resource.Generation})
	}
	status.History = lines[:min(len(lines), historyLength)]
}

func changeOf(entry *work.ClusterStatus, wanted int64, at metav1.Time) work.Change {
	change := work.Change{Time: at, Verdict: brief(entry.Verdict), Clusters: []string{entry.ClusterName}, Generation: wanted}
	// A copy that a staged rollout keeps on an earlier revision is judged by that one, unless it only waits.
	failsAsItIs := entry.State == muster.Degraded && entry.Message != text.Excerpt(entry.AppliedMessage)
	if entry.Applied || entry.LastSeen != nil || failsAsItIs {
		change.Generation, change.Revision = entry.TemplateGeneration, entry.Revision
	}
	return change
}

func brief(verdict muster.Verdict) muster.Verdict {
	if routine(verdict.State) {
		verdict.Message = ""
	}
	verdict.Message = text.Cut(verdict.Message, changeMessage)
	return verdict
}

func routine(state muster.State) bool { return state == muster.Healthy || state == muster.Progressing }

// history is newest first.
type history []work.Change

// isNews reports whether a copy that stays in its state has earned a line. Causes that take turns, as ErrImagePull and
// ImagePullBackOff do, get one each.
func (h history) isNews(change work.Change, old, entry *work.ClusterStatus) bool {
	revised := entry.Revision != old.Revision && entry.Revision != ""
	if revised && entry.State != muster.Progressing {
		return true
	}
	if !revised && (routine(entry.State) || entry.Reason == old.Reason) {
		return false
	}
	return !slices.ContainsFunc(h, func(line work.Change) bool {
		inThisState := old.Since == nil || !line.Time.Add(foldWindow).Before(old.Since.Time)
		return inThisState && alike(line, change) && mayName(line, entry.ClusterName)
	})
}

// gather puts the like changes of one moment on one line.
func (h history) gather(change work.Change) history {
	at := slices.IndexFunc(h, func(line work.Change) bool { return alike(line, change) })
	if at < 0 {
		return append(h, change)
	}
	h[at] = folded(h[at], change)
	return h
}

// with returns the history after one moment's news, of which the worst comes first.
func (h history) with(news history) history {
	old, fresh := slices.Clone(h), history(nil)
	for _, change := range news {
		if at := h.lineFor(change); at >= 0 {
			old[at] = folded(old[at], change)
		} else {
			fresh = append(fresh, change)
		}
	}
	slices.SortStableFunc(fresh, func(a, b work.Change) int {
		return slices.Index(muster.States, a.State) - slices.Index(muster.States, b.State)
	})
	return append(fresh, old...)
}

// lineFor finds a recent line that says the same of other copies, or returns -1. No later line may be about the same copies.
func (h history) lineFor(change work.Change) int {
	for i, line := range h {
		shared := slices.ContainsFunc(change.Clusters, func(name string) bool { return slices.Contains(line.Clusters, name) })
		switch {
		case shared, len(line.Clusters) == 0, change.Time.Sub(line.Time.Time) > foldWindow:
			return -1
		// Unnamed copies may be these, and where there is no generation only the revision tells an edit from the one before.
		case alike(line, change) && (line.More == 0 || line.Generation != 0 || line.Revision == change.Revision):
			return i
		case line.More > 0, change.More > 0:
			return -1
		}
	}
	return -1
}

func folded(line, change work.Change) work.Change {
	names := slices.Concat(line.Clusters, change.Clusters)
	line.Clusters = names[:min(len(names), namesPerChange)]
	line.More += change.More + int32(len(names)-len(line.Clusters))
	if line.Revision != change.Revision {
		line.Revision = ""
	}
	return line
}

func alike(a, b work.Change) bool {
	return a.State == b.State && (routine(a.State) || a.Reason == b.Reason) && a.Generation == b.Generation
}

func mayName(line work.Change, cluster string) bool {
	return line.More > 0 || slices.Contains(line.Clusters, cluster)
}
