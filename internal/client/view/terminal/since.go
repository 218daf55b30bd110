package terminal

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/client/view"
)

// since is the column SINCE. Only a binding remembers, so a table made without a hub lacks it.
type since struct {
	snapshot *view.Snapshot
	shown    bool
}

func sinceColumn(s *view.Snapshot, workloads ...view.Workload) since {
	return since{s, slices.ContainsFunc(workloads, func(w view.Workload) bool { return w.Binding() != "" || w.Since != nil })}
}

func (c since) heading() []any {
	if !c.shown {
		return nil
	}
	return []any{"SINCE"}
}

func (c since) cell(at *metav1.Time) []any {
	switch {
	case !c.shown:
		return nil
	case at == nil:
		return []any{""}
	}
	return []any{c.snapshot.Age(at.Time)}
}

// Since is how long a state has lasted, or "?" if that is not known.
func Since(s *view.Snapshot, at *metav1.Time) string {
	if at == nil {
		return "?"
	}
	return s.Age(at.Time)
}

// allSince is when the last of the copies entered its state, or nil if that is not known.
func allSince(copies []view.Copy) (latest *metav1.Time) {
	for _, c := range copies {
		if c.Since == nil {
			return nil
		}
		if latest == nil || latest.Before(c.Since) {
			latest = c.Since
		}
	}
	return latest
}
