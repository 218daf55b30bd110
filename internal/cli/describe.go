package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/text"
)

type describeCommand struct {
	workloadFlags
	display  display
	rules    rulesFlag
	clusters []string
}

func newDescribeCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &describeCommand{display: display{IOStreams: streams}}
	cmd := &cobra.Command{
		Use:   "describe TYPE/NAME",
		Short: "Tell one workload's story: its policy, overrides, copies, pods, events and history",
		Long: `Tell one workload's story: its policy and why these clusters, the overrides applied,
its rollout and history, and each copy with its pods and recent events.

Like clusters fold into one line, and the first of them shows its pods. -o wide folds nothing.
Pods and events are read through the hub's proxy with your rights, or with --contexts directly.

Exit codes: 0 when the story was printed, whatever it says; 2 when nothing could be read.`,
		Example: `  muster describe deploy/nginx
  muster describe deploy/nginx --cluster west
  muster describe deploy/nginx --contexts east,west    # no hub needed`,
		ValidArgsFunction: c.complete,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.from.add(cmd)
	c.display.addFormat(cmd)
	flags := cmd.Flags()
	c.rules.addTo(flags)
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the namespace, if not the context's")
	flags.StringSliceVar(&c.clusters, "cluster", nil, "show the pods and events of the clusters of these `NAMES` only, unfolded")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", completeMembers(&c.from.kubeconfig)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", c.completeNamespace))
	return readingTheFleet(cmd)
}

func (c *describeCommand) run(ctx context.Context, args []string) error {
	if err := errors.Join(c.display.validate(), c.parse(args)); err != nil {
		return err
	}
	if len(c.query.Targets) != 1 || !c.query.Named() {
		return errors.New("name one workload, as in deploy/nginx")
	}
	fleet, err := c.from.judgedBy(&c.rules)
	if err != nil {
		return err
	}
	c.query.Parts |= view.Clusters
	snapshot, err := view.Read(ctx, fleet, c.query)
	if err != nil {
		return err
	}
	w, err := c.theWorkload(snapshot)
	if err != nil {
		return err
	}
	groups := describe.Fold(w.Copies)
	if c.display.format != "" {
		groups = describe.Apart(w.Copies)
	}
	opened, err := c.opened(w, groups)
	if err != nil {
		return err
	}
	reader := describe.NewReader(fleet)
	story := reader.Story(ctx, snapshot, *w)
	c.warn(snapshot, story.Notes)

	clusters := make([]string, len(opened))
	for i, alike := range opened {
		clusters[i] = alike[0].Cluster
	}
	copies := reader.Copies(ctx, snapshot, w, clusters)
	if !c.display.tabular() {
		story.Copies = slices.SortedFunc(copies, func(a, b describe.Copy) int { return strings.Compare(a.Cluster, b.Cluster) })
		return c.encode(&story)
	}
	// The members come last, each as it answers, so that a silent one holds nothing back.
	style := terminal.Style{Wide: c.display.format == "wide", Color: colorful(c.display.Out)}
	if _, err := io.WriteString(c.display.Out, terminal.Story(snapshot, &story, groups, style)); err != nil {
		return err
	}
	for read := range copies {
		alike := opened[slices.Index(clusters, read.Cluster)]
		if _, err := io.WriteString(c.display.Out, terminal.CopyStory(snapshot, *w, alike, read, style)); err != nil {
			return err
		}
	}
	return nil
}

func (c *describeCommand) theWorkload(s *view.Snapshot) (*view.Workload, error) {
	target := c.query.Targets[0]
	if len(s.Workloads) == 0 {
		c.warn(s, nil)
		return nil, fmt.Errorf("%s not found (in namespace %s)", target, c.query.Namespace)
	}
	// A type names the federated objects that deliver it too. The object of that very type comes first.
	return &s.Workloads[max(slices.IndexFunc(s.Workloads, func(w view.Workload) bool { return w.Delivers == nil }), 0)], nil
}

// opened returns the groups whose pods and events are shown.
func (c *describeCommand) opened(w *view.Workload, groups [][]view.Copy) ([][]view.Copy, error) {
	if len(c.clusters) == 0 {
		return groups, nil
	}
	var held []string
	for _, copied := range w.Copies {
		held = append(held, copied.Cluster)
	}
	for _, name := range c.clusters {
		if !slices.Contains(held, name) {
			return nil, fmt.Errorf("%s has no copy in %q; its clusters are: %s", w.Ref(), name, cmp.Or(strings.Join(held, ", "), "none"))
		}
	}
	return slices.DeleteFunc(describe.Apart(w.Copies), func(alone []view.Copy) bool { return !slices.Contains(c.clusters, alone[0].Cluster) }), nil
}

func (c *describeCommand) warn(s *view.Snapshot, notes []string) {
	if s.Stale != "" {
		fmt.Fprintln(c.display.ErrOut, "warning: this status is stale:", text.Plain(s.Stale))
	}
	for _, warning := range slices.Concat(s.Warnings, notes) {
		fmt.Fprintln(c.display.ErrOut, "warning:", text.Plain(warning))
	}
}

func (c *describeCommand) encode(story *describe.Story) error {
	encoded, err := terminal.JSON(story)
	document := []byte(encoded)
	if err == nil && c.display.format == "yaml" {
		document, err = yaml.JSONToYAML(document)
	}
	if err == nil {
		_, err = c.display.Out.Write(document)
	}
	return err
}
