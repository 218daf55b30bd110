package view

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
)

// overrule puts a verdict in the place of the binding's. The binding's time holds only for the binding's state.
func (w *Workload) overrule(verdict muster.Verdict) {
	if verdict.State != w.State {
		w.Since = nil
	}
	w.Verdict = verdict
}

func (c *Copy) overrule(verdict muster.Verdict) {
	if verdict.State != c.State {
		c.Since = nil
	}
	c.Verdict = verdict
}

// Order is a way to sort workloads and their copies.
type Order string

// The orders. Ties stay sorted by name.
const (
	ByName Order = "name"
	// ByState puts the worst first.
	ByState Order = "state"
	// BySince puts the latest change first, and unknown times last.
	BySince Order = "since"
)

// Sorted returns the snapshot with its workloads, and the copies of each, in an order.
func (s *Snapshot) Sorted(order Order) *Snapshot {
	if order != ByState && order != BySince {
		return s
	}
	sorted := *s
	sorted.Workloads = mapped(s.Workloads, func(w Workload) Workload {
		w.Copies = slices.Clone(w.Copies)
		slices.SortStableFunc(w.Copies, func(a, b Copy) int {
			return cmp.Compare(order.rank(a.State, a.Since), order.rank(b.State, b.Since))
		})
		return w
	})
	slices.SortStableFunc(sorted.Workloads, func(a, b Workload) int {
		return cmp.Compare(order.rank(a.State, a.Since), order.rank(b.State, b.Since))
	})
	return &sorted
}

func (o Order) rank(state muster.State, since *metav1.Time) int64 {
	switch {
	case o == ByState:
		return int64(slices.Index(muster.States, state))
	case since == nil:
		return 0
	}
	return -since.Unix()
}
