package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/text"
)

const clearScreen = "\x1b[H\x1b[J"

var outputFormats = []string{"wide", "json", "yaml"}

// display prints the snapshots of one command, as its flags ask.
type display struct {
	genericiooptions.IOStreams
	// table returns "" for a snapshot with no rows, and empty then says what to do.
	table func(*view.Snapshot, terminal.Style) string
	empty func(*view.Snapshot) string

	format string
	watch  bool
	order  sortFlag
}

func (d *display) add(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&d.watch, "watch", "w", false, "print again after each change")
	d.addFormat(cmd)
}

func (d *display) addFormat(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&d.format, "output", "o", "", "`FORMAT`: wide, json or yaml")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp)))
}

func (d *display) validate() error {
	if d.format != "" && !slices.Contains(outputFormats, d.format) {
		return fmt.Errorf("-o takes wide, json or yaml, not %q", d.format)
	}
	return nil
}

func (d *display) tabular() bool { return d.format == "" || d.format == "wide" }

func (d *display) render(s *view.Snapshot) (string, error) {
	s = s.Sorted(view.Order(d.order))
	switch d.format {
	case "json":
		return terminal.JSON(s)
	case "yaml":
		document, err := terminal.YAML(s)
		if d.watch {
			document = "---\n" + document
		}
		return document, err
	}
	return d.table(s, terminal.Style{Wide: d.format == "wide", Color: colorful(d.Out)}), nil
}

func colorful(w io.Writer) bool {
	return printers.IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// remarks are what goes to standard error beside a snapshot.
func (d *display) remarks(s *view.Snapshot, output string) string {
	var remarks string
	if s.Stale != "" {
		remarks = "warning: this status is stale: " + text.Plain(s.Stale) + "\n"
	}
	for _, warning := range s.Warnings {
		remarks += "warning: " + text.Plain(warning) + "\n"
	}
	if output == "" && (d.watch || len(s.NotFound) == 0) {
		remarks += text.Plain(d.empty(s)) + "\n"
	}
	return remarks
}

func (d *display) print(s *view.Snapshot) error {
	output, err := d.render(s)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(d.Out, output); err != nil {
		return err
	}
	_, err = io.WriteString(d.ErrOut, d.remarks(s, output))
	return err
}

// show prints one snapshot and returns it, or with --watch prints them until ctx ends, and returns none.
func (d *display) show(ctx context.Context, source view.Source, query view.Query) (*view.Snapshot, error) {
	if d.watch {
		return nil, d.printChanges(ctx, source, query)
	}
	snapshot, err := view.Read(ctx, source, query)
	if err != nil {
		return nil, err
	}
	return snapshot, d.print(snapshot)
}

// printChanges redraws a terminal. Elsewhere it appends, and not for ages that tick or for changes that do not show.
func (d *display) printChanges(ctx context.Context, source view.Source, query view.Query) error {
	redraw := d.tabular() && printers.IsTerminal(d.Out) && os.Getenv("TERM") != "dumb"
	var shown *view.Snapshot
	var shownText string
	for snapshot, err := range source.Watch(ctx, query) {
		if err != nil {
			return err
		}
		compared := *snapshot
		if shown != nil && !redraw {
			compared.Time = shown.Time
		}
		if shown != nil && d.appearance(&compared) == shownText {
			continue
		}
		if redraw {
			_, _ = io.WriteString(d.Out, clearScreen) // print reports a broken stream
		} else if shown != nil && d.tabular() {
			_, _ = io.WriteString(d.Out, "\n")
		}
		if err := d.print(snapshot); err != nil {
			return err
		}
		shown, shownText = snapshot, d.appearance(snapshot)
	}
	return nil
}

func (d *display) appearance(s *view.Snapshot) string {
	output, _ := d.render(s) // print reports the error
	return output + d.remarks(s, output)
}
