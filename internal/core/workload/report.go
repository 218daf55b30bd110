package workload

import "muster.dev/muster/api/muster"

// Report is the truth about a workload, from which every status is written.
type Report struct {
	// Verdict is that of the worst copy, with the cluster named in its message.
	muster.Verdict
	// Replicas are the totals, or nil for a kind without. A silent member's count as neither ready nor available.
	Replicas *muster.Replicas
	// Copies are sorted by cluster.
	Copies []CopyReport
}

// CopyReport is an observation and the conclusion drawn from it.
type CopyReport struct {
	Observation
	Verdict muster.Verdict
	// Replicas are the copy's counters, which for a silent member are the last known.
	Replicas *muster.Replicas
}
