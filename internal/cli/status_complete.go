package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/text"
)

// completionTimeout keeps a dead server from hanging the shell.
const completionTimeout = 2 * time.Second

// complete offers types, and after a type the names of its workloads.
func (c *workloadFlags) complete(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, slashed := strings.Cut(typed, "/")
	prefix := kind + "/"
	if !slashed {
		if len(args) == 0 || strings.Contains(args[0], "/") {
			return c.from.completeTypes(cmd, args, typed)
		}
		kind, prefix = args[0], ""
	}
	var names []string
	if c.parse([]string{kind}) == nil {
		for _, w := range c.from.quickSnapshot(cmd.Context(), c.query).Workloads {
			names = append(names, prefix+w.Name)
		}
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}

// completeNamespace offers the namespaces that have workloads.
func (c *workloadFlags) completeNamespace(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, w := range c.from.quickSnapshot(cmd.Context(), view.Query{Parts: view.Workloads}).Workloads {
		names = append(names, w.Namespace)
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}

func (f *sourceFlags) completeTypes(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var names []string
	if config, err := f.first().restConfig(); err == nil {
		names, _ = view.TypeNames(ctx, config, completionTimeout)
	}
	return afterLastComma(typed, names), cobra.ShellCompDirectiveNoFileComp
}

func completeMembers(hub *kubeconfigFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		for _, member := range (sourceFlags{kubeconfig: *hub}).quickSnapshot(cmd.Context(), view.Query{Parts: view.Clusters}).Clusters {
			names = append(names, member.Name)
		}
		return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
	}
}

// quickSnapshot reads a snapshot in a hurry, and returns an empty one if it cannot.
func (f sourceFlags) quickSnapshot(ctx context.Context, query view.Query) *view.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	f.timeout = completionTimeout / 2
	if source, err := f.source(); err == nil {
		if snapshot, err := view.Read(ctx, source, query); err == nil {
			return snapshot
		}
	}
	return &view.Snapshot{}
}

// afterLastComma completes the last item of a list.
func afterLastComma(typed string, items []string) []string {
	head := typed[:strings.LastIndex(typed, ",")+1]
	var lists []string
	for _, item := range items {
		lists = append(lists, head+item)
	}
	return startingWith(typed, lists)
}

func startingWith(typed string, words []string) []string {
	words = slices.DeleteFunc(words, func(word string) bool {
		return word == "" || !strings.HasPrefix(word, typed) || text.Plain(word) != word
	})
	slices.Sort(words)
	return slices.Compact(words)
}
