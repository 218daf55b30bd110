package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube/manifest"
)

// The exit codes of muster health.
const (
	healthNotHealthy = 1
	healthUnreadable = 2
)

type healthOptions struct {
	files  []string
	output string
	rules  rulesFlag
}

func newHealthCommand(streams genericiooptions.IOStreams) *cobra.Command {
	var o healthOptions
	cmd := &cobra.Command{
		Use:   "health -f FILE|DIR|-",
		Short: "Judge the objects in files, with no cluster",
		Long: `Judge the objects in YAML or JSON files, with no cluster.

CustomResourceDefinitions, TypeRules and Karmada customizations among them are used to judge the rest.
A folder is read with its subfolders: the .yaml, .yml and .json files that are not hidden.
-o json prints one array, in input order, of {apiVersion, kind, namespace, name, state, reason, message, replicas}.
The exit code is 0 when every object is Healthy, 1 when one is not, and 2 when the input cannot be read.`,
		Example: `  kubectl get deployments,certificates -o yaml | muster health -f -
  muster health -f widgets.yaml --rules widget-rule.yaml -o wide`,
		Args: cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			judged, err := o.judge(args, streams.In)
			if err == nil {
				err = printHealth(streams.Out, o.output, judged)
			}
			if err != nil {
				return exitError{healthUnreadable, err}
			}
			if slices.ContainsFunc(judged, func(j judgement) bool { return j.State != muster.Healthy }) {
				return exitError{code: healthNotHealthy}
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exitError{healthUnreadable, cmd.Root().FlagErrorFunc()(cmd, err)}
	})
	cmd.Flags().StringSliceVarP(&o.files, "filename", "f", nil, "`PATH` of a file or folder, or - for standard input; may be repeated")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "output `FORMAT`: wide, json or yaml")
	o.rules.addTo(cmd.Flags())
	return cmd
}

// judgement is one element of the JSON output.
type judgement struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Namespace  string           `json:"namespace"`
	Name       string           `json:"name"`
	State      muster.State     `json:"state"`
	Reason     string           `json:"reason"`
	Message    string           `json:"message"`
	Replicas   *muster.Replicas `json:"replicas"`

	rule string
}

func (o *healthOptions) judge(args []string, stdin io.Reader) ([]judgement, error) {
	switch {
	case len(args) > 0:
		return nil, fmt.Errorf("unexpected argument %q: put -f before each file", args[0])
	case len(o.files) == 0:
		return nil, errors.New("nothing to judge: give -f FILE, -f DIR, or -f - for standard input")
	case !slices.Contains([]string{"", "wide", "json", "yaml"}, o.output):
		return nil, fmt.Errorf("unknown output format %q: use wide, json or yaml", o.output)
	}
	described, err := o.rules.read()
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Read(o.files, stdin)
	if err != nil {
		return nil, err
	}
	// A kubectl that failed earlier in a pipe must not pass for good health.
	if len(objects) == 0 {
		return nil, fmt.Errorf("no objects in %s", strings.Join(o.files, ", "))
	}
	if err := described.addEach(objects, described.addDescription); err != nil {
		return nil, err
	}

	rules, now := kinds.Default().With(described.rules...), time.Now()
	judged := make([]judgement, len(objects))
	for i, object := range objects {
		gvk := object.GroupVersionKind()
		reading := rules.For(gvk, described.schema(gvk)).Read(object.Unstructured, now)
		judged[i] = judgement{
			APIVersion: object.GetAPIVersion(), Kind: gvk.Kind, Namespace: object.GetNamespace(), Name: object.GetName(),
			State: reading.State, Reason: reading.Reason, Message: reading.Message, Replicas: reading.Replicas, rule: reading.Rule,
		}
	}
	return judged, nil
}
