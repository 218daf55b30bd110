package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/internal/client/plan"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/dialect/karmada"
	"muster.dev/muster/internal/engine/dialect/kubefed"
	"muster.dev/muster/internal/kube/manifest"
)

// exitChanges is kubectl diff's code for a difference.
const exitChanges = 1

// previewFlags are those of every command that runs the engine's decisions without the engine.
type previewFlags struct {
	hub       kubeconfigFlags
	rules     rulesFlag
	namespace string
	timeout   time.Duration
	// defaults is Servers.Default.
	defaults func(*unstructured.Unstructured) error
}

func (f *previewFlags) add(cmd *cobra.Command) {
	f.hub.add(cmd, "", "the hub")
	f.rules.addTo(cmd.Flags())
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the namespace, if not the context's")
	cmd.Flags().DurationVar(&f.timeout, "request-timeout", 30*time.Second, "how long a server has to answer")
}

func (f *previewFlags) options() (plan.Options, error) {
	if f.timeout <= 0 {
		return plan.Options{}, errors.New("--request-timeout must be positive")
	}
	rules, err := f.rules.load()
	if err != nil {
		return plan.Options{}, err
	}
	config, err := f.hub.restConfig()
	if err != nil {
		return plan.Options{}, err
	}
	config.Timeout = f.timeout
	namespace, _, err := f.hub.loader().Namespace()
	return plan.Options{
		Hub: config, Rules: kinds.Default().With(rules...), Default: f.defaults,
		Dialects:  func() []dialect.Dialect { return []dialect.Dialect{&kubefed.Dialect{}, &karmada.Dialect{}} },
		Namespace: cmp.Or(f.namespace, namespace), NamespaceGiven: f.namespace != "",
	}, err
}

type planCommand struct {
	genericiooptions.IOStreams
	previewFlags

	files                      []string
	format, fieldManager       string
	serverSide, forceConflicts bool
}

func newPlanCommand(streams genericiooptions.IOStreams, servers Servers) *cobra.Command {
	c := &planCommand{IOStreams: streams, previewFlags: previewFlags{defaults: servers.Default}}
	cmd := &cobra.Command{
		Use:   "plan [-f FILE|DIR]...",
		Short: "Show what applying manifests would do in each cluster",
		Long: `Show what applying manifests would do in each cluster, and write nothing.

Without -f it shows all that the engine has yet to do, as on a suspended hub.

BEFORE and AFTER are replicas, or "copy" for a kind without. A copy is to create,
update, scale or delete; to release, which leaves it running without muster's marks;
or it would fail, for an override, a type that is not served, or an object in the way.
--rules must name what the hub was started with; rules on the hub are read from it.

Exit codes: 0 when nothing would change; 1 when something would; 2 on an error.`,
		Example: `  muster plan -f policy.yaml
  helm template shop ./chart | muster plan -n shop -f -
  muster plan -o json -f manifests/`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("give files with -f, as in `muster plan -f %s`", args[0])
			}
			return c.run(cmd.Context())
		},
	}
	c.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "`PATH` of a file or folder of manifests, or - for standard input; may be repeated")
	flags.StringVarP(&c.format, "output", "o", "", "`FORMAT`: json")
	flags.BoolVar(&c.serverSide, "server-side", false, "merge as kubectl apply --server-side does")
	flags.BoolVar(&c.forceConflicts, "force-conflicts", false, "with --server-side, take fields from their other managers")
	flags.StringVar(&c.fieldManager, "field-manager", "kubectl", "with --server-side, the `NAME` that the manifests are applied under")
	return readingTheFleet(cmd)
}

func (c *planCommand) run(ctx context.Context) error {
	switch {
	case c.format != "" && c.format != "json":
		return fmt.Errorf("-o takes json, not %q", c.format)
	case c.forceConflicts && !c.serverSide:
		return errors.New("--force-conflicts needs --server-side")
	}
	objects, err := manifest.Read(c.files, c.In)
	if err != nil {
		return err
	}
	if len(objects) == 0 && len(c.files) > 0 {
		return fmt.Errorf("there is no object in %s", strings.Join(c.files, " or "))
	}
	options, err := c.options()
	if err != nil {
		return err
	}
	options.Objects, options.FieldManager = objects, c.fieldManager
	options.ServerSide, options.ForceConflicts = c.serverSide, c.forceConflicts

	const patience = 3 * time.Second
	slow := time.AfterFunc(patience, func() { ProgressTo(c.ErrOut)("still reading the hub") })
	report, err := plan.Run(ctx, options)
	slow.Stop()
	if err == nil {
		err = c.print(report)
	}
	if err == nil && report.Changes {
		return exitError{code: exitChanges}
	}
	return err
}

func (c *planCommand) print(report *plan.Report) (err error) {
	output := report.Text(colorful(c.Out))
	if c.format == "json" {
		if output, err = terminal.JSON(report); err != nil {
			return err
		}
	}
	_, err = io.WriteString(c.Out, output)
	return err
}
