package drain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/text"
)

// Shares writes targets as "east:2 west:1".
func Shares(targets []work.TargetCluster) string {
	const shown = 6
	var words []string
	for _, target := range targets[:min(len(targets), shown)] {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%d", target.Name, share(target)), ":-1"))
	}
	if more := len(targets) - shown; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return cmp.Or(strings.Join(words, " "), "no cluster")
}

// MovesText is a table of the moves.
func (p *Plan) MovesText() string {
	if len(p.Moves) == 0 {
		return "Nothing moves.\n"
	}
	return table("FROM\tTO", p.Moves, func(w *Workload) (string, string) { return Shares(w.Before), Shares(w.After) })
}

// StaysText says what is left in the member.
func (p *Plan) StaysText() (out string) {
	if len(p.Stays) > 0 {
		out = "\nThese cannot move:\n" + table("REASON\tMESSAGE", p.Stays, func(w *Workload) (string, string) { return w.Reason, w.Message })
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(p.Passive)) {
		counts = append(counts, fmt.Sprintf("%d %s", p.Passive[kind], text.Plain(kind)))
	}
	if len(counts) > 0 {
		out += "\nDaemonSets, and objects with no pods of their own, stay: " + strings.Join(counts, ", ") + ".\n"
	}
	return out
}

func table(headers string, workloads []*Workload, cells func(*Workload) (string, string)) string {
	var out strings.Builder
	rows := printers.GetNewTabWriter(&out)
	fmt.Fprintln(rows, "NAMESPACE\tNAME\t"+headers)
	for _, w := range workloads {
		first, second := cells(w)
		fmt.Fprintf(rows, "%s\t%s\t%s\t%s\n", w.Namespace, text.Plain(w.Ref()), text.Plain(first), text.Plain(second))
	}
	_ = rows.Flush() // a strings.Builder takes everything
	return out.String()
}
