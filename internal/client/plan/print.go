package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"muster.dev/muster/internal/core/text"
)

// namesShown is the most names in one list. JSON has them all.
const namesShown = 8

// The ANSI styles.
const (
	plain  = ""
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

var actionStyles = map[Action]string{Create: green, Update: yellow, Scale: yellow, Delete: red, Release: yellow, Fail: red}

// page lets no control character of a user's through.
type page struct {
	strings.Builder
	color bool
}

// Text is the report for a person to read.
func (r *Report) Text(color bool) string {
	p := &page{color: color}
	p.objects(r)
	for i := range r.Workloads {
		p.workload(&r.Workloads[i])
	}
	p.deletions(r.Workloads)
	if len(r.Notes) > 0 {
		p.gap()
	}
	for _, note := range r.Notes {
		p.line(plain, "Note: %s", note)
	}
	p.gap()
	p.line(bold, "%s", r.summary())
	return p.String()
}

func (p *page) line(style, format string, args ...any) {
	line := strings.TrimRight(text.Plain(fmt.Sprintf(format, args...)), " ")
	if p.color && style != plain {
		line = "\x1b[" + style + "m" + line + "\x1b[0m"
	}
	p.WriteString(line + "\n")
}

func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
}

func (p *page) objects(r *Report) {
	for _, object := range r.Objects {
		if object.Action == None {
			continue
		}
		if p.Len() == 0 {
			p.line(bold, "On the hub")
		}
		remark := ""
		if object.Unselected {
			remark = "(no policy selects it)"
		}
		p.line(actionStyles[object.Action], "  %s  %s %s", strings.ToLower(string(object.Action)), object.Reference, remark)
	}
}

func (p *page) workload(w *Workload) {
	quiet := !slices.ContainsFunc(w.Copies, func(c Copy) bool { return c.Action != None || c.Note != "" })
	if quiet && w.Verdict == nil && w.Unknown == "" && w.Policy == w.PolicyBefore {
		return // the summary names it
	}
	p.gap()
	p.line(bold, "%s%s", w.Reference, w.origin())
	if w.Unknown != "" {
		p.line(yellow, "  Where it goes cannot be told: %s.", w.Unknown)
	}
	if v := w.Verdict; v != nil {
		p.line(yellow, "  %s: %s", v.Reason, v.Message)
	}
	p.copies(w.Copies)
	p.rollout(w.Rollout)
	for _, group := range w.PassedOver {
		p.line(plain, "  Passed over: %s %s", some(group.Clusters, int(group.Count)), group.Reason)
	}
	for _, diff := range w.Diffs {
		p.diff(diff)
	}
}

// origin says what sends a workload out.
func (w *Workload) origin() string {
	var parts []string
	if w.Policy != "" {
		parts = append(parts, w.Policy)
	}
	if w.PolicyBefore != "" && w.PolicyBefore != w.Policy {
		parts = append(parts, "was "+w.PolicyBefore)
	}
	if len(w.RequiredBy) > 0 {
		parts = append(parts, "follows "+some(w.RequiredBy, len(w.RequiredBy)))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// copies prints a row per cluster, or in a large fleet one per set of clusters that fare alike.
func (p *page) copies(copies []Copy) {
	if len(copies) == 0 {
		return
	}
	type row struct {
		cells    string
		action   Action
		clusters []string
	}
	var rows []row
	for _, c := range copies {
		cells := c.Before.cell() + "\t" + c.After.cell() + "\t" + text.Plain(c.phrase())
		at := slices.IndexFunc(rows, func(r row) bool { return r.cells == cells })
		if at < 0 || len(copies) <= namesShown {
			at, rows = len(rows), append(rows, row{cells: cells, action: c.Action})
		}
		rows[at].clusters = append(rows[at].clusters, text.Plain(c.Cluster))
	}

	var table strings.Builder
	aligned := tabwriter.NewWriter(&table, 0, 0, 3, ' ', 0)
	fmt.Fprintln(aligned, "CLUSTER\tBEFORE\tAFTER\tCHANGE")
	styles := []string{plain}
	for _, r := range rows {
		const namesInCell = 3
		fmt.Fprintf(aligned, "%s\t%s\n", some(r.clusters[:min(len(r.clusters), namesInCell)], len(r.clusters)), r.cells)
		styles = append(styles, actionStyles[r.action])
	}
	_ = aligned.Flush() // it writes to memory
	for i, line := range slices.Collect(strings.Lines(table.String())) {
		p.line(styles[i], "  %s", line)
	}
}

func (c *Content) cell() string {
	switch {
	case c == nil:
		return "-"
	case c.Replicas == nil:
		return "copy"
	}
	return strconv.Itoa(int(*c.Replicas))
}

func (c Copy) phrase() string {
	phrase := strings.ToLower(string(c.Action))
	if len(c.Overrides) > 0 && (c.Action == Create || c.Action == Update) {
		phrase += " with " + strings.Join(c.Overrides, ", ")
	}
	if c.Note != "" {
		phrase += " (" + c.Note + ")"
	}
	return phrase
}

func (p *page) diff(d Diff) {
	clusters, from := some(d.Clusters, len(d.Clusters)), "before"
	if d.Base != "" {
		from = "as in " + d.Base
	}
	p.gap()
	p.line(bold, "  --- %s", from)
	p.line(bold, "  +++ %s", clusters)
	for line := range strings.Lines(d.Hunks) {
		p.line(map[byte]string{'+': green, '-': red, '@': cyan}[line[0]], "  %s", line)
	}
}

// deletions repeats them at the end, where they cannot scroll by.
func (p *page) deletions(workloads []Workload) {
	titled := false
	for _, w := range workloads {
		var clusters []string
		for _, c := range w.Copies {
			if c.Action == Delete {
				clusters = append(clusters, c.Cluster)
			}
		}
		if len(clusters) == 0 {
			continue
		}
		if !titled {
			p.gap()
			p.line(bold, "To be deleted")
		}
		titled = true
		p.line(red, "  %s from %s", w.Reference, some(clusters, len(clusters)))
	}
}

func (r *Report) summary() string {
	actions, changing, retained := map[Action]int{}, 0, 0
	var unchanged []string
	for _, w := range r.Workloads {
		for _, c := range w.Copies {
			actions[c.Action]++
			if c.newlyRetained {
				retained++
			}
		}
		if w.changes() {
			changing++
		} else if w.Unknown == "" {
			unchanged = append(unchanged, w.String())
		}
	}
	var counts []string
	for _, action := range []Action{Create, Update, Scale, Release, Delete, Fail} {
		if n := actions[action]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d to %s", n, strings.ToLower(string(action))))
		}
	}
	if retained > 0 {
		counts = append(counts, fmt.Sprintf("%d to retain", retained))
	}
	summary := "No copy changes"
	if changing > 0 {
		summary = count(changing, "workload changes", "workloads change")
	}
	if !r.Complete {
		summary += ", as far as can be told"
	}
	if len(counts) > 0 {
		summary += ". Copies: " + strings.Join(counts, ", ")
	}
	if len(unchanged) > 0 {
		summary += ". Unchanged: " + some(unchanged, len(unchanged))
	}
	return summary + "."
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// some lists the first of total names.
func some(names []string, total int) string {
	names = names[:min(len(names), namesShown)]
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	return strings.Join(names, ", ")
}
