package terminal

import "muster.dev/muster/internal/client/view"

// noteRetained says which copies are retained and why, each workload's after its prefix. No cause crowds them out.
func (p *page) noteRetained(workloads []view.Workload, prefix func(view.Workload) string) {
	own := &page{Style: p.Style}
	for _, w := range workloads {
		for _, alike := range groupBy(w.Retained, func(c view.RetainedCopy) string { return c.Reason + c.Message }) {
			clusters := make([]string, len(alike))
			for i, c := range alike {
				clusters[i] = c.Cluster
			}
			own.note("%sretained in %s (%s): %s", prefix(w), p.some(clusters, len(clusters)), alike[0].Reason, alike[0].Message)
		}
	}
	if len(own.notes) == 0 {
		return
	}
	own.shortenNotes()
	own.note("`muster prune` deletes retained copies")
	p.notes = append(p.notes, own.notes...)
}
