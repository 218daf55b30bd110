package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/text"
)

// Story prints all of a workload's story but its copies' pods and events. Each group of copies is one row.
func Story(s *view.Snapshot, story *describe.Story, groups [][]view.Copy, style Style) string {
	w := story.Workload
	parts := []string{
		headline(s, w, style),
		section("Placement", placement(story, style)),
		section("Overrides", overrides(story.Overrides, style)),
		section("Clusters", foldedCopies(s, w, groups, style)),
	}
	if w.Rollout != nil {
		parts = append(parts, section("Rollout", stages(w, style)))
	}
	parts = append(parts, section("History", changes(s, w.History, style)), section("Events on the hub", hubEvents(s, story.Events, style)))
	return strings.Join(parts, "")
}

// section indents a body under its title. Without a body it is empty.
func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n" + text.Plain(title) + ":\n" + indented(body)
}

func indented(body string) string {
	var b strings.Builder
	for line := range strings.Lines(body) {
		if line != "\n" {
			b.WriteString("  ")
		}
		b.WriteString(line)
	}
	return b.String()
}

func headline(s *view.Snapshot, w view.Workload, style Style) string {
	p := &page{Style: style}
	fact := func(name string, value any) {
		if value != "" {
			p.row(name+":", value)
		}
	}
	fact("Name", w.Name)
	fact("Namespace", w.Namespace)
	fact("Type", w.Kind+" "+w.APIVersion)
	if w.Delivers != nil {
		fact("Delivers", w.Delivers.Kind+" "+w.Delivers.APIVersion)
	}
	fact("Generation", generation(w.Generation))
	fact("Age", age(s, w.Created.Time))
	state := string(w.State)
	if why := reason(w.Verdict); why != "" {
		state += " (" + why + ")"
	}
	if w.Since != nil {
		state += " for " + s.Age(w.Since.Time)
	}
	fact("State", tinted{state, w.State})
	if reason(w.Verdict) != "" {
		fact("Cause", w.Message)
	}
	fact("Ready", w.Replicas.ReadyFraction())
	fact("Policy", w.Policy)
	if style.Wide {
		fact("Judged by", w.Rule)
	}
	fact("Omitted", w.Omitted)
	return p.String()
}

func placement(story *describe.Story, style Style) string {
	p := &page{Style: style}
	for _, sentence := range story.Placement {
		p.note("%s", sentence)
	}
	for _, passed := range story.Workload.PassedOver {
		who := p.some(passed.Clusters, int(passed.Count))
		if len(passed.Clusters) == 0 {
			who = fmt.Sprint(passed.Count)
		}
		p.note("passed over: %s %s", who, passed.Reason)
	}
	return p.String()
}

func overrides(all []describe.Override, style Style) string {
	p := &page{Style: style}
	for _, override := range all {
		p.note("%s in %s", override.Source, p.some(override.Clusters, len(override.Clusters)))
		for _, change := range override.Changes {
			p.note("  %s", change)
		}
	}
	return p.String()
}

func foldedCopies(s *view.Snapshot, w view.Workload, groups [][]view.Copy, style Style) string {
	p := copiesPage{page: &page{Style: style}, snapshot: s, workload: w}
	line := func(name any, counted []any, state, since any) {
		p.row(name)
		p.counters(counted)
		p.more(state)
		if sinceColumn(s, w).shown {
			p.more(since)
		}
	}
	if len(groups) > 0 {
		line("CLUSTER", counterHeadings, "STATE", "SINCE")
		p.wide("GENERATION")
		p.more("REASON")
	}
	for _, alike := range groups {
		c := alike[0]
		counted := counters(c.Replicas)
		if c.LastSeen != nil && c.Replicas != nil {
			counted[2], counted[4] = fmt.Sprintf("?/%d", c.Replicas.Desired), "?"
		}
		line(p.clustersOf(alike), counted, stateCell(c.State), Since(s, allSince(alike)))
		p.wide(generation(c.Generation))
		p.more(p.reasonOf(c))
	}
	p.noteRetained([]view.Workload{w}, func(view.Workload) string { return "" })
	return p.String()
}

func changes(s *view.Snapshot, history []work.Change, style Style) string {
	if len(history) == 0 {
		return ""
	}
	p := &page{Style: style}
	p.row("AGE", "CLUSTERS", "STATE", "GENERATION", "REVISION", "REASON")
	for _, change := range history {
		clusters := cmp.Or(p.some(change.Clusters, len(change.Clusters)+int(change.More)), "(all)")
		p.row(s.Age(change.Time.Time), clusters, stateCell(change.State), generation(change.Generation), change.Revision)
		p.more(strings.TrimSuffix(change.Reason+": "+change.Message, ": "))
	}
	return p.String()
}

func hubEvents(s *view.Snapshot, events []view.Event, style Style) string {
	if len(events) == 0 {
		return ""
	}
	p := &page{Style: style}
	p.row("AGE", "TYPE", "REASON", "MESSAGE")
	for _, e := range firstOf(events, style) {
		p.row(eventAge(s, e), eventType(e), e.Reason, e.Message)
	}
	p.noteLeftOut(len(events), "earlier events")
	return p.String()
}

// firstOf shortens a list, unless the style is wide.
func firstOf[T any](items []T, style Style) []T {
	if style.Wide {
		return items
	}
	return items[:min(len(items), many)]
}

// noteLeftOut counts the items that a table with headings has no row for.
func (p *page) noteLeftOut(all int, what string) {
	if extra := all - (len(p.rows) - 1); extra > 0 {
		p.note("%s, which -o wide shows: %d", what, extra)
	}
}

func eventAge(s *view.Snapshot, e view.Event) string {
	if e.Count > 1 {
		return fmt.Sprintf("%s (x%d)", s.Age(e.Time), e.Count)
	}
	return s.Age(e.Time)
}

func eventType(e view.Event) tinted {
	if e.Type == "Warning" {
		return tinted{e.Type, muster.Degraded}
	}
	return tinted{text: e.Type}
}

// CopyStory prints the pods and events of one copy, which stands for a group of like ones.
func CopyStory(s *view.Snapshot, w view.Workload, alike []view.Copy, read describe.Copy, style Style) string {
	c := alike[0]
	notes, pods, events := copiesPage{page: &page{Style: style}}, &page{Style: style}, &page{Style: style}
	if reason(c.Verdict) != "" && c.Message != "" {
		notes.note("%s: %s", c.Reason, c.Message)
	}
	for _, note := range read.Notes {
		notes.note("%s", note)
	}
	if len(read.Pods) > 0 {
		addPods(pods, s, read.Pods)
	}
	if at := slices.IndexFunc(read.Pods, func(pod describe.Pod) bool { return pod.Failing && pod.Restarts > 0 || pod.Status == "Error" }); at >= 0 {
		where := " --cluster "
		if w.Binding() == "" {
			where = " --contexts "
		}
		pods.note("what it printed: muster logs %s%s%s%s", w.Ref(), namespaceFlag(w), where, c.Cluster)
	}
	if len(read.Events) > 0 {
		events.row("AGE", "TYPE", "REASON", "OBJECT", "MESSAGE")
		for _, e := range firstOf(read.Events, style) {
			events.row(eventAge(s, e.Event), eventType(e.Event), e.Reason, e.Object, e.Message)
		}
		events.noteLeftOut(len(read.Events), "earlier events")
	}
	title := fmt.Sprintf("In %s (%s)", c.Cluster, c.State)
	if len(alike) > 1 {
		title = fmt.Sprintf("In %s (%s, like %s)", c.Cluster, c.State, notes.clustersOf(alike[1:]))
	}
	blocks := slices.DeleteFunc([]string{notes.String(), pods.String(), events.String()}, func(block string) bool { return block == "" })
	return section(title, strings.Join(blocks, "\n"))
}

func addPods(p *page, s *view.Snapshot, pods []describe.Pod) {
	p.row("POD", "READY", "STATUS", "RESTARTS", "AGE", "NODE")
	if pods[0].Trouble != "" {
		p.more("TROUBLE")
	}
	for _, pod := range firstOf(pods, p.Style) {
		status := tinted{text: pod.Status}
		if pod.Failing {
			status.state = muster.Degraded
		}
		p.row(pod.Name, pod.Ready, status, pod.Restarts, s.Age(pod.Created), pod.Node, pod.Trouble)
	}
	p.noteLeftOut(len(pods), "more pods")
}
