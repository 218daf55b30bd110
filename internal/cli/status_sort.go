package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster.dev/muster/internal/client/view"
)

var sortOrders = []string{string(view.ByName), string(view.ByState), string(view.BySince)}

// sortFlag is --sort-by.
type sortFlag view.Order

func (f *sortFlag) add(cmd *cobra.Command) {
	cmd.Flags().Var(f, "sort-by", "`COLUMN`: name, state (worst first) or since (latest change first)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("sort-by", cobra.FixedCompletions(sortOrders, cobra.ShellCompDirectiveNoFileComp)))
}

// Set takes a column as its heading has it, or as kubectl's --sort-by would on a binding.
func (f *sortFlag) Set(column string) error {
	column = strings.ToLower(column[strings.LastIndex(column, ".")+1:])
	if !slices.Contains(sortOrders, column) {
		return errors.New("it takes name, state or since")
	}
	*f = sortFlag(column)
	return nil
}

func (f *sortFlag) String() string { return string(*f) }

func (*sortFlag) Type() string { return "string" }
