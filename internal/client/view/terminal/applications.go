package terminal

import (
	"fmt"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

// Applications prints a row for each application, then the causes.
func Applications(s *view.Snapshot, style Style) string {
	if len(s.Applications) == 0 {
		return ""
	}
	p := &page{Style: style}
	p.row()
	if p.Namespaces {
		p.more("NAMESPACE")
	}
	p.more("NAME", "SOURCE", "OBJECTS")
	p.more(counterHeadings...)
	p.more("CLUSTERS", "STATE")
	p.wide("IN")
	p.more("REASON")
	for _, a := range s.Applications {
		p.row()
		if p.Namespaces {
			p.more(a.Namespace)
		}
		p.more(a.Name, a.Tool, healthyOf(a.Objects, func(o view.Part) muster.State { return o.State }))
		p.more(counters(a.Replicas)...)
		p.more(healthyOf(a.Clusters, copyState), stateCell(a.State))
		if p.Wide {
			p.more(clusterNames(a.Clusters))
		}
		p.more(a.Reason)
	}
	for _, a := range worstFirst(s.Applications, func(a view.Application) muster.State { return a.State }) {
		switch {
		case a.Reason == view.ReasonStale:
		case p.Namespaces:
			p.note("%s: %s", a.ID, a.Message)
		default:
			p.note("%s: %s", a.Name, a.Message)
		}
	}
	p.shortenNotes()
	return p.String()
}

// ApplicationStatus prints how the snapshot's applications are doing in each cluster, then a row for each of their objects.
func ApplicationStatus(s *view.Snapshot, style Style) string {
	var sections []string
	for i := range s.Applications {
		heading := &page{Style: style}
		if a := &s.Applications[i]; a.Reason == view.ReasonNoObjects || a.Reason == view.ReasonUnverified {
			heading.note("%s: %s", a.Summary(), a.Message)
		} else {
			heading.note("%s", a.Summary())
		}
		sections = append(sections, heading.String(), applicationClusters(s, &s.Applications[i], style))
	}
	namespaces := map[string]bool{"": true}
	for i := range s.Workloads {
		namespaces[s.Workloads[i].Namespace] = true
	}
	style.Namespaces = len(namespaces) > 2
	sections = append(sections, Workloads(s, style))
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n")
}

// applicationClusters folds alike Healthy clusters as a workload's table does.
func applicationClusters(s *view.Snapshot, a *view.Application, style Style) string {
	if len(a.Clusters) == 0 {
		return ""
	}
	p := copiesPage{page: &page{Style: style}, snapshot: s, workload: view.Workload{Replicas: a.Replicas, Copies: a.Clusters}}
	p.row("CLUSTER")
	p.counters(counterHeadings)
	p.more("STATE", "REASON")
	for _, alike := range p.fold() {
		c := alike[0]
		name, reason := c.Cluster, p.reasonOf(c)
		if len(alike) > 1 {
			name, reason = fmt.Sprintf("%d clusters", len(alike)), "each of "+p.clustersOf(alike)
		}
		p.row(name)
		p.counters(copyCounters(c))
		p.more(stateCell(c.State), reason)
	}
	p.row("total")
	p.counters(counters(a.Replicas))
	p.more(stateCell(a.State))
	return p.String()
}

func copyState(c view.Copy) muster.State { return c.State }

// healthyOf is the Healthy items over all, as in "2/3".
func healthyOf[T any](items []T, state func(T) muster.State) string {
	healthy := 0
	for _, item := range items {
		if state(item) == muster.Healthy {
			healthy++
		}
	}
	return fmt.Sprintf("%d/%d", healthy, len(items))
}

func clusterNames(copies []view.Copy) string {
	names := make([]string, len(copies))
	for i, c := range copies {
		names[i] = c.Cluster
	}
	return strings.Join(names, ",")
}
