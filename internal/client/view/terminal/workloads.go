package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

var counterHeadings = []any{"DESIRED", "CURRENT", "READY", "UP-TO-DATE", "AVAILABLE"}

func counters(r *muster.Replicas) []any {
	if r == nil {
		return []any{"", "", "", "", ""}
	}
	return []any{r.Desired, r.Current, r.ReadyFraction(), r.UpToDate, r.Available}
}

// Workloads prints a row for each workload, then the causes.
func Workloads(s *view.Snapshot, style Style) string {
	if len(s.Workloads) == 0 {
		return ""
	}
	p, since := &page{Style: style}, sinceColumn(s, s.Workloads...)
	name := namer(s.Workloads)
	p.row()
	if p.Namespaces {
		p.more("NAMESPACE")
	}
	p.more("NAME")
	p.more(counterHeadings...)
	p.more("CLUSTERS", "STATE")
	p.more(since.heading()...)
	p.wide("AGE", "POLICY", "RULE")
	p.more("REASON")
	for _, w := range s.Workloads {
		p.row()
		if p.Namespaces {
			p.more(w.Namespace)
		}
		p.more(name(w))
		p.more(counters(w.Replicas)...)
		p.more(healthyOf(w.Copies, copyState), stateCell(w.State))
		p.more(since.cell(w.Since)...)
		p.wide(age(s, w.Created.Time), w.Policy, w.Rule)
		p.more(reason(w.Verdict))
	}
	fullName := func(w view.Workload) string {
		if p.Namespaces && w.Namespace != "" {
			return name(w) + " in " + w.Namespace
		}
		return name(w)
	}
	for _, w := range worstFirst(s.Workloads, func(w view.Workload) muster.State { return w.State }) {
		if w.Message != "" && w.Reason != view.ReasonStale && w.Reason != view.ReasonRetained {
			p.note("%s: %s", fullName(w), w.Message)
		}
	}
	p.shortenNotes()
	p.noteRetained(s.Workloads, func(w view.Workload) string { return fullName(w) + ": " })
	return p.String()
}

// namer adds the API group to the names of kinds that two groups have.
func namer(workloads []view.Workload) func(view.Workload) string {
	group := func(w view.Workload) string { return schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).Group }
	first, shared := map[string]string{}, map[string]bool{}
	for _, w := range workloads {
		if _, seen := first[w.Kind]; !seen {
			first[w.Kind] = group(w)
		}
		shared[w.Kind] = shared[w.Kind] || first[w.Kind] != group(w)
	}
	return func(w view.Workload) string {
		if shared[w.Kind] && group(w) != "" {
			return strings.ToLower(w.Kind) + "." + group(w) + "/" + w.Name
		}
		return w.Ref()
	}
}

// remarkable are the reasons for Healthy that the counters do not tell.
var remarkable = []string{view.ReasonNoPolicy, "Complete", "Completed", "Succeeded"}

// reason leaves out the routine reasons for good news, which would bury the bad.
func reason(verdict muster.Verdict) string {
	if verdict.State == muster.Healthy && !slices.Contains(remarkable, verdict.Reason) {
		return ""
	}
	return verdict.Reason
}

// Copies prints a row for each of a workload's clusters and their total, then the causes.
func Copies(s *view.Snapshot, w view.Workload, style Style) string {
	p := copiesPage{page: &page{Style: style}, snapshot: s, workload: w, since: sinceColumn(s, w)}
	if len(w.Copies) > 0 {
		p.addTable()
	}
	p.addCauses()
	p.noteRetained([]view.Workload{w}, func(view.Workload) string { return "" })
	if p.Wide || len(w.Copies) == 0 {
		for _, passed := range w.PassedOver {
			p.note("passed over: %s: %s", p.some(passed.Clusters, int(passed.Count)), passed.Reason)
		}
	}
	if p.Wide && w.Policy != "" {
		p.note("policy: %s", w.Policy)
	}
	if w.Omitted != "" {
		p.note("omitted: %s", w.Omitted)
	}
	if w.Rollout != nil {
		return p.String() + "\n" + stages(w, style)
	}
	return p.String()
}

type copiesPage struct {
	*page
	snapshot *view.Snapshot
	workload view.Workload
	since    since
}

func (p copiesPage) addTable() {
	w := p.workload
	p.row("CLUSTER")
	p.counters(counterHeadings)
	p.more("STATE")
	p.more(p.since.heading()...)
	p.wide("GENERATION", "RULE", "OVERRIDES")
	p.more("REASON")
	for _, alike := range p.fold() {
		if len(alike) == 1 {
			p.addCopy(alike[0].Cluster, alike[0], p.reasonOf(alike[0]))
		} else {
			each := alike[0]
			each.Since = allSince(alike)
			p.addCopy(fmt.Sprintf("%d clusters", len(alike)), each, "each of "+p.clustersOf(alike))
		}
	}
	p.row("total")
	p.counters(counters(w.Replicas))
	p.more(stateCell(w.State))
	p.more(p.since.cell(w.Since)...)
	p.wide(generation(w.Generation))
	// They come after the total, in which they do not count.
	for _, retained := range w.Retained {
		p.row(retained.Cluster)
		p.counters(counters(nil))
		p.more("Retained")
		p.more(p.since.cell(nil)...)
		p.wide("", "", "")
		p.more(retained.Reason)
	}
}

// counters adds no columns for a kind that has no replicas.
func (p copiesPage) counters(cells []any) {
	if p.workload.Replicas != nil {
		p.more(cells...)
	}
}

// fold returns the rows. Among many copies, Healthy ones with the same counters share a row, at the top.
func (p copiesPage) fold() [][]view.Copy {
	type likeness struct {
		replicas muster.Replicas
		cluster  string
	}
	rows := groupBy(p.workload.Copies, func(c view.Copy) likeness {
		if p.Wide || len(p.workload.Copies) <= many || c.State != muster.Healthy {
			return likeness{cluster: c.Cluster}
		}
		return likeness{replicas: *cmp.Or(c.Replicas, &muster.Replicas{})}
	})
	slices.SortStableFunc(rows, func(a, b []view.Copy) int { return len(b) - len(a) })
	return rows
}

// copyCounters vouches for no replica of a silent cluster.
func copyCounters(c view.Copy) []any {
	cells := counters(c.Replicas)
	if c.LastSeen != nil && c.Replicas != nil {
		cells[2], cells[4] = fmt.Sprintf("?/%d", c.Replicas.Desired), "?"
	}
	return cells
}

func (p copiesPage) addCopy(name string, c view.Copy, reason string) {
	p.row(name)
	p.counters(copyCounters(c))
	p.more(stateCell(c.State))
	p.more(p.since.cell(c.Since)...)
	p.wide(generation(c.Generation), p.workload.Rule, strings.Join(c.Overrides, ","))
	p.more(reason)
}

func (p copiesPage) reasonOf(c view.Copy) string {
	if c.LastSeen == nil {
		return reason(c.Verdict)
	}
	seen := "last seen " + p.snapshot.Age(c.LastSeen.Time) + " ago"
	if c.Replicas != nil {
		seen += ", " + c.Replicas.ReadyFraction() + " ready"
	}
	return seen
}

// addCauses says each cause once, with the clusters that have it.
func (p copiesPage) addCauses() {
	w := p.workload
	troubled := worstFirst(w.Copies, func(c view.Copy) muster.State { return c.State })
	fromACopy := slices.ContainsFunc(troubled, func(c view.Copy) bool {
		return c.State == w.State && c.Reason == w.Reason && c.Message != w.Message
	})
	switch {
	case len(w.Copies) == 0:
		p.note("%s", w.Summary())
	case w.Message != "" && reason(w.Verdict) != "" && w.Reason != view.ReasonStale && !fromACopy:
		p.note("%s: %s", w.Ref(), w.Message)
	}
	troubled = slices.DeleteFunc(troubled, func(c view.Copy) bool {
		return c.Message == "" || c.Message == w.Message || c.Reason == view.ReasonStale || c.LastSeen != nil && !p.Wide
	})
	for _, alike := range groupBy(troubled, func(c view.Copy) string { return c.Message }) {
		p.note("%s: %s", p.clustersOf(alike), alike[0].Message)
	}
	p.shortenNotes()
}

func (p copiesPage) clustersOf(copies []view.Copy) string {
	names := make([]string, len(copies))
	for i, c := range copies {
		names[i] = c.Cluster
	}
	return p.some(names, len(names))
}

func generation(n int64) any {
	if n == 0 {
		return ""
	}
	return n
}
