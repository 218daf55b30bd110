package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/client/logs"
	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
)

// exitIncomplete is the exit code when some logs were printed, and others could not be read.
const exitIncomplete = 1

type logsCommand struct {
	workloadFlags
	reader logs.Reader

	clusters  []string
	previous  bool
	sinceTime string
}

func newLogsCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &logsCommand{reader: logs.Reader{Out: streams.Out, ErrOut: streams.ErrOut}}
	cmd := &cobra.Command{
		Use:   "logs TYPE/NAME",
		Short: "Print a workload's logs from every cluster",
		Long: `Print a workload's logs from every cluster, each line marked [cluster/pod/container].

Of each pod it shows what explains the fault: the failing container, and its previous run if it has crashed.
It reads through the hub's cluster proxy, with your rights on the hub.

A pod belongs to a workload when its owners lead there, or else by a custom resource's selector.
Lines come as they arrive, without colours or control characters, and are broken at 1 MiB.
--cluster also reaches a retained copy, or what the hub does not have, such as pod/NAME.

Exit codes: 0 when every log was printed; 1 when some could not be read; 2 when there was none to print.`,
		Example: `  muster logs deploy/nginx
  muster logs deploy/nginx -f --tail 10 --cluster east,west
  muster logs pod/nginx-6c9d-x2 --cluster west -c proxy --previous
  muster logs job/migrate --contexts east,west    # no hub needed`,
		ValidArgsFunction: c.complete,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.validate(cmd.Flags(), args); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	c.from.add(cmd)
	flags, options := cmd.Flags(), &c.reader.Options
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the namespace, if not the context's")
	flags.StringSliceVar(&c.clusters, "cluster", nil, "only the clusters of these `NAMES`, with commas; also spelt --clusters")
	flags.StringVarP(&options.Container, "container", "c", "", "the container of this `NAME`, in place of the failing one")
	flags.BoolVar(&options.AllContainers, "all-containers", false, "every container, init containers too")
	flags.BoolVarP(&c.previous, "previous", "p", false, "the previous run; with --previous=false the current one, even after a crash")
	flags.BoolVarP(&options.Follow, "follow", "f", false, "go on printing, across restarts, new pods and outages")
	flags.Int64Var(&options.Tail, "tail", -1, "only so many of each log's last lines; -1 is all")
	flags.DurationVar(&options.Since, "since", 0, "only the lines of this last span of time, such as 5m")
	flags.StringVar(&c.sinceTime, "since-time", "", "only the lines after this `TIME`, as in 2027-01-04T10:30:00Z")
	flags.BoolVar(&options.Timestamps, "timestamps", false, "print each line's time")
	flags.IntVar(&options.MaxFollowed, "max-log-requests", 50, "most logs to follow at a time")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "clusters" {
			return "cluster"
		}
		return pflag.NormalizedName(name)
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", c.completeNamespace))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", completeMembers(&c.from.kubeconfig)))
	return readingTheFleet(cmd)
}

func (c *logsCommand) validate(flags *pflag.FlagSet, args []string) (err error) {
	if err := c.parse(args); err != nil {
		return err
	}
	options := &c.reader.Options
	switch {
	case len(c.query.Targets) != 1 || !c.query.Named():
		return errors.New("name one workload, as in: muster logs deploy/nginx")
	case options.Container != "" && options.AllContainers:
		return errors.New("give either --container or --all-containers")
	case options.Since != 0 && c.sinceTime != "":
		return errors.New("give either --since or --since-time")
	case options.Since < 0:
		return errors.New("--since cannot be negative")
	case options.Tail < -1:
		return errors.New("--tail must be a number of lines, or -1 for all")
	case options.MaxFollowed < 1:
		return errors.New("--max-log-requests must be at least 1")
	case flags.Changed("cluster") && len(c.clusters) == 0:
		return errors.New("--cluster names no cluster")
	}
	if c.sinceTime != "" {
		if options.SinceTime, err = time.Parse(time.RFC3339, c.sinceTime); err != nil {
			return fmt.Errorf("--since-time is %q, and must be a time such as 2027-01-04T10:30:00Z", c.sinceTime)
		}
	}
	if flags.Changed("previous") {
		options.Previous = &c.previous
	}
	options.Follow, options.Timeout = options.Follow && !c.previous, c.from.timeout // a run that is over has no more to say
	return nil
}

func (c *logsCommand) run(ctx context.Context) error {
	source, err := c.from.source()
	if err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	switch source := source.(type) {
	case view.Hub:
		err = c.readThrough(reading, source)
	case view.Contexts:
		err = c.readContexts(reading, source)
	}
	if err != nil {
		return err
	}
	switch read, failed := c.reader.Wait(); {
	case ctx.Err() != nil && c.reader.Follow:
		return nil
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case read && failed:
		return exitError{code: exitIncomplete}
	case failed:
		return exitError{code: exitCannotRead}
	case !read:
		return fmt.Errorf("%s has no log to show", c.query.Targets[0])
	}
	return nil
}

func (c *logsCommand) readContexts(ctx context.Context, contexts view.Contexts) error {
	for _, name := range c.clusters {
		if contexts.Configs[name] == nil {
			return fmt.Errorf("--cluster names %q, which is not among the contexts that are read", name)
		}
	}
	for name, load := range contexts.Configs {
		if c.clusters != nil && !slices.Contains(c.clusters, name) {
			continue
		}
		c.reader.Start(ctx, logs.Source{Cluster: name, Locate: func(ctx context.Context) (*rest.Config, pods.Copy, error) {
			mapping, err := contexts.Resolve(ctx, name, c.query.Targets[0].Type)
			if err != nil {
				return nil, pods.Copy{}, err
			}
			config, err := load()
			return config, c.copyOf(mapping.GroupVersionKind), err
		}})
	}
	return nil
}

// readThrough reads the clusters that the workload has a copy in, and while it follows, those that it gains.
func (c *logsCommand) readThrough(ctx context.Context, hub view.Hub) error {
	for _, name := range c.clusters {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q cannot name a member; `muster clusters` lists them", name)
		}
	}
	first := true
	for snapshot, err := range hub.Watch(ctx, c.query) {
		if err != nil {
			return err
		}
		if err := c.start(ctx, hub, snapshot.Workloads); err != nil && first {
			return err
		}
		if first = false; !c.reader.Follow || c.clusters != nil || c.reader.Done() {
			break
		}
	}
	return nil
}

func (c *logsCommand) start(ctx context.Context, hub view.Hub, workloads []view.Workload) error {
	target, clusters := c.query.Targets[0], slices.Clone(c.clusters)
	var of pods.Copy
	for _, w := range workloads {
		if of = c.copyOf(schema.FromAPIVersionAndKind(w.APIVersion, w.Kind)); w.Delivers != nil {
			of = c.copyOf(w.Delivers.GroupVersionKind())
		}
		if of.Namespace = w.Namespace; c.clusters == nil {
			for _, copied := range w.Copies {
				clusters = append(clusters, copied.Cluster)
			}
		}
	}
	if len(workloads) == 0 {
		if c.clusters == nil {
			return fmt.Errorf("%s not found on the hub (in namespace %s); for one that is only in a member, such as a pod, give --cluster",
				target, c.query.Namespace)
		}
		mapping, err := hub.Resolve(ctx, target.Type)
		if err != nil {
			return err
		}
		of = c.copyOf(mapping.GroupVersionKind)
	}
	switch {
	case !pods.MayRunPods(of.GroupKind(), of.Namespace):
		return fmt.Errorf("%s/%s runs no pods, and so has no log", strings.ToLower(of.Kind), of.Name)
	case len(clusters) == 0 && !c.reader.Follow:
		return fmt.Errorf("%s is in no cluster: %s", target, workloads[0].Message)
	}
	for _, name := range clusters {
		c.reader.Start(ctx, logs.Source{Cluster: name, Locate: func(context.Context) (*rest.Config, pods.Copy, error) {
			return pods.Through(hub.Config, name), of, nil
		}})
	}
	return nil
}

func (c *logsCommand) copyOf(kind schema.GroupVersionKind) pods.Copy {
	return pods.Copy{GroupVersionKind: kind, Namespace: c.query.Namespace, Name: c.query.Targets[0].Name}
}
