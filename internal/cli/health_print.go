package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"sigs.k8s.io/yaml"

	"muster.dev/muster/internal/core/text"
)

func printHealth(out io.Writer, format string, judged []judgement) error {
	var printed []byte
	var err error
	switch format {
	case "json":
		printed, err = json.MarshalIndent(judged, "", "  ")
		printed = append(printed, '\n')
	case "yaml":
		printed, err = yaml.Marshal(judged)
	default:
		printed, err = healthTable(judged, format == "wide")
	}
	if err == nil {
		_, err = out.Write(printed)
	}
	return err
}

// healthTable has a row per object, and below it the messages. It leaves out the columns that no object fills.
func healthTable(judged []judgement, wide bool) ([]byte, error) {
	namespaced := slices.ContainsFunc(judged, func(j judgement) bool { return j.Namespace != "" })
	counted := slices.ContainsFunc(judged, func(j judgement) bool { return j.Replicas != nil })
	var printed, messages bytes.Buffer
	table := tabwriter.NewWriter(&printed, 0, 0, 3, ' ', 0)
	row := func(namespace, name, counters, state, reason, rule string) {
		if namespaced {
			fmt.Fprint(table, text.Plain(namespace), "\t")
		}
		fmt.Fprint(table, name, "\t")
		if counted {
			fmt.Fprint(table, counters, "\t")
		}
		fmt.Fprint(table, state, "\t", reason)
		if wide {
			fmt.Fprint(table, "\t", text.Plain(rule))
		}
		fmt.Fprintln(table)
	}
	row("NAMESPACE", "NAME", "DESIRED\tCURRENT\tREADY\tUP-TO-DATE\tAVAILABLE", "STATE", "REASON", "RULE")
	for _, j := range judged {
		name, counters := text.Plain(strings.ToLower(j.Kind)+"/"+j.Name), "-\t-\t-\t-\t-"
		if r := j.Replicas; r != nil {
			counters = fmt.Sprintf("%d\t%d\t%s\t%d\t%d", r.Desired, r.Current, r.ReadyFraction(), r.UpToDate, r.Available)
		}
		row(j.Namespace, name, counters, string(j.State), j.Reason, j.rule)
		if j.Message != "" {
			fmt.Fprintf(&messages, "\n%s: %s", name, j.Message)
		}
	}
	err := table.Flush()
	if messages.Len() > 0 {
		fmt.Fprintln(&printed, messages.String())
	}
	return printed.Bytes(), err
}
