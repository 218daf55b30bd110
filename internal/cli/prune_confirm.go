package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"muster.dev/muster/internal/client/prune"
	"muster.dev/muster/internal/core/text"
)

// choose asks which of the copies to delete. Only a plain yes deletes one.
func choose(ctx context.Context, in io.Reader, out io.Writer, copies []*prune.Copy) ([]*prune.Copy, error) {
	lines := bufio.NewScanner(in)
	ask := func(question string) (string, error) {
		_, _ = fmt.Fprint(out, text.Plain(question))
		answered := make(chan bool, 1)
		// A read cannot be interrupted, and Ctrl-C must end the program.
		go func() { answered <- lines.Scan() }()
		select {
		case ok := <-answered:
			if ok {
				return strings.ToLower(strings.TrimSpace(lines.Text())), nil
			}
		case <-ctx.Done():
		}
		_, _ = fmt.Fprintln(out)
		return "", errors.New("no answer was given, so nothing was deleted")
	}

	_, _ = fmt.Fprintln(out)
	answer := "o"
	var err error
	if len(copies) > 1 {
		answer, err = ask(fmt.Sprintf("Delete these %d copies, and any data in them? [y]es, [o]ne by one, [N]o: ", len(copies)))
	}
	var chosen []*prune.Copy
	switch answer {
	case "y", "yes":
		chosen = copies
	case "o", "one", "one by one":
		for _, c := range copies {
			if answer, err = ask(fmt.Sprintf("Delete %s, and any data in it? [y/N]: ", c)); err != nil {
				return nil, err
			}
			if answer == "y" || answer == "yes" {
				chosen = append(chosen, c)
			}
		}
	}
	if err == nil && len(chosen) == 0 {
		_, _ = fmt.Fprintln(out, "Nothing was deleted.")
	}
	return chosen, err
}
