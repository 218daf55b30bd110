// Package terminal turns snapshots into text. It does no I/O, and lets no control character of a cluster's through.
package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

// Style says how to print.
type Style struct {
	// Wide adds columns, and folds nothing.
	Wide bool
	// Color marks states with ANSI colours.
	Color bool
	// Namespaces shows each workload's namespace.
	Namespaces bool
}

const (
	// none stands in an empty cell that others follow, so that columns can be split at spaces.
	none = "-"
	// many is the number of clusters, or of causes, past which the output is shortened.
	many = 8
	gap  = 3
)

var colors = map[muster.State]string{
	muster.Degraded:    "31",
	muster.Missing:     "31",
	muster.Unknown:     "35",
	muster.Progressing: "33",
	muster.Suspended:   "36",
	muster.Healthy:     "32",
}

// tinted is a cell in the colour of a state.
type tinted struct {
	text  string
	state muster.State
}

func (t tinted) String() string { return t.text }

func stateCell(state muster.State) tinted { return tinted{string(state), state} }

// page is a table and the notes below it.
type page struct {
	Style
	rows  [][]tinted
	notes []string
}

func (p *page) row(cells ...any) {
	p.rows = append(p.rows, nil)
	p.more(cells...)
}

// more adds cells to the last row.
func (p *page) more(cells ...any) {
	row := &p.rows[len(p.rows)-1]
	for _, cell := range cells {
		colored, _ := cell.(tinted)
		*row = append(*row, tinted{text.Plain(fmt.Sprint(cell)), colored.state})
	}
}

// wide adds cells to the last row of a wide table.
func (p *page) wide(cells ...any) {
	if p.Wide {
		p.more(cells...)
	}
}

func (p *page) note(format string, args ...any) {
	p.notes = append(p.notes, text.Plain(fmt.Sprintf(format, args...)))
}

// shortenNotes keeps the first few notes, unless the page is wide.
func (p *page) shortenNotes() {
	if extra := len(p.notes) - many; extra > 1 && !p.Wide {
		p.notes = p.notes[:many]
		p.note("and %d more, which -o wide shows", extra)
	}
}

// String aligns the table as kubectl does. A tabwriter would count the colour codes as text.
func (p *page) String() string {
	var widths []int
	for _, row := range p.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.text))
		}
	}
	var b strings.Builder
	for _, row := range p.rows {
		for len(row) > 0 && row[len(row)-1].text == "" {
			row = row[:len(row)-1]
		}
		for i, cell := range row {
			if cell.text == "" {
				cell.text = none
			}
			if code := colors[cell.state]; p.Color && code != "" {
				fmt.Fprintf(&b, "\x1b[%sm%s\x1b[0m", code, cell.text)
			} else {
				b.WriteString(cell.text)
			}
			if i < len(row)-1 {
				b.WriteString(strings.Repeat(" ", widths[i]+gap-utf8.RuneCountInString(cell.text)))
			}
		}
		b.WriteByte('\n')
	}
	if len(p.rows) > 0 && len(p.notes) > 0 {
		b.WriteByte('\n')
	}
	for _, note := range p.notes {
		b.WriteString(note + "\n")
	}
	return b.String()
}

// some lists the first of count names.
func (p *page) some(names []string, count int) string {
	const shown = 3
	if len(names) > shown+1 && !p.Wide {
		names = names[:shown]
	}
	if count > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), count-len(names))
	}
	return strings.Join(names, ", ")
}

// groupBy gathers the items with equal keys, in the order in which each key first appears.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		i, known := index[key(item)]
		if !known {
			i, index[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// worstFirst returns the items that are not Healthy, with the worst news first.
func worstFirst[T any](items []T, state func(T) muster.State) []T {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return state(item) == muster.Healthy })
	slices.SortStableFunc(items, func(a, b T) int {
		return slices.Index(muster.States, state(a)) - slices.Index(muster.States, state(b))
	})
	return items
}
