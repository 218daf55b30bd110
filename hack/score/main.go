// Command score measures muster's health rules against a file of labelled objects, and prints the table and the misses.
//
//	go run ./hack/score [-misses tuning|all|none] cases.jsonl
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
)

func main() {
	misses := flag.String("misses", "all", "which misses to list: all, none, or tuning, which keeps the held-out groups unseen")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: score [-misses all|tuning|none] FILE")
		os.Exit(2)
	}
	cases, err := readCases(flag.Arg(0))
	if err == nil {
		err = report(os.Stdout, cases, *misses)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func report(out io.Writer, cases []labelled, misses string) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "RULES\tGROUPS\tCASES\tEXACT\tFALSELY HEALTHY\tFALSE ALARMS\tSUSPENDED, NOT HEALTHY")
	for _, trial := range trials {
		for _, part := range parts {
			s := trial.score(cases, part.includes)
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\t%s\n", trial.name, part.name, s.exact.of, s.exact, s.falselyHealthy, s.falseAlarms, s.suspended)
		}
	}
	if err := table.Flush(); err != nil || misses == "none" {
		return err
	}
	for _, trial := range trials {
		fmt.Fprintf(out, "\nMisses of %s:\n", trial.name)
		for _, m := range trial.score(cases, func(c *labelled) bool { return misses == "all" || !c.heldOut() }).misses {
			fmt.Fprintf(table, "%s\twant %s\tgot %s\t%s\t%s: %.80s\n", m.ID, m.Want, m.got.State, m.got.Rule, m.got.Reason, m.got.Message)
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
