package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/client/policygen"
	"muster.dev/muster/internal/client/view/terminal"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/manifest"
)

type policyCommand struct {
	genericiooptions.IOStreams
	options policygen.Options

	hub     kubeconfigFlags
	files   []string
	format  string
	timeout time.Duration
}

func newPolicyCommand(streams genericiooptions.IOStreams) *cobra.Command {
	c := &policyCommand{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "policy [RELEASE] [-f FILE|DIR]...",
		Short: "Print the one policy that delivers a Helm release or a folder",
		Long: `Print the one propagation policy that delivers a Helm release, or the objects in
some files. It covers hooks, crds/ and objects in kube-system, and writes nothing.

With RELEASE alone it reads that release from the hub. With -f it reads the files,
which RELEASE says that Helm is going to install.`,
		Example: `  helm template shop ./chart -n shop --include-crds | muster policy shop -n shop -f - | kubectl apply -f -
  muster policy shop -n shop --clusters east,west
  muster policy -f manifests/`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				c.options.Release = args[0]
			}
			return c.run(cmd.Context())
		},
	}
	c.hub.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "a `FILE` or folder of manifests, or - for standard input")
	flags.StringVarP(&c.options.Namespace, "namespace", "n", "", "the namespace, if not the context's")
	flags.StringSliceVar(&c.options.Clusters, "clusters", nil, "the `NAMES` of the members to deliver to, if not all")
	flags.StringVar(&c.options.Name, "name", "", "the policy's `NAME`, if not the release's or the folder's")
	flags.BoolVar(&c.options.ListKinds, "list-kinds", false, "select each kind that is there now, in place of every kind")
	flags.StringVarP(&c.format, "output", "o", "yaml", "yaml or json")
	flags.DurationVar(&c.timeout, "request-timeout", 30*time.Second, "how long the hub has to answer")
	return cmd
}

func (c *policyCommand) run(ctx context.Context) (err error) {
	o := &c.options
	o.ExactName = o.Name != ""
	if err := c.validate(); err != nil {
		return err
	}
	if o.Objects, err = manifest.Read(c.files, c.In); err != nil {
		return err
	}
	hub, err := c.connect(ctx)
	if err != nil {
		return err
	}
	if len(c.files) == 0 {
		if o.Objects, err = policygen.Installed(ctx, hub.CoreV1(), o.Namespace, o.Release); err != nil {
			return err
		}
	}
	if o.Name = cmp.Or(o.Name, o.Release); o.Name == "" {
		o.Name = nameAfter(c.files[0])
	}

	p, notes, err := policygen.For(*o)
	if err == nil && p.Namespace != "" && !o.ListKinds && policygen.MustListKinds(ctx, hub.AuthorizationV1(), p.Namespace) {
		o.ListKinds = true
		p, notes, err = policygen.For(*o)
		notes = append(notes, "it lists the kinds, since you may not update every kind in the namespace")
	}
	for _, note := range notes {
		ProgressTo(c.ErrOut)("note: " + note)
	}
	if err != nil {
		return err
	}
	return c.print(p)
}

func (c *policyCommand) validate() error {
	switch {
	case c.options.Release == "" && len(c.files) == 0:
		return errors.New("name a release, as in `muster policy shop`, or give its manifests with -f")
	case c.format != "yaml" && c.format != "json":
		return fmt.Errorf("-o takes yaml or json, not %q", c.format)
	case c.timeout <= 0:
		return errors.New("--request-timeout must be positive")
	}
	for _, name := range []string{c.options.Release, c.options.Name} {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is no name for a release or a policy: use lower-case letters, digits, - and .; files go after -f", name)
		}
	}
	for _, path := range c.files {
		if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err == nil {
			return fmt.Errorf("%s is a chart; render it, as in `helm template NAME CHART --include-crds | muster policy NAME -f -`", path)
		}
	}
	return nil
}

// connect fills in the namespace and the hub's types.
func (c *policyCommand) connect(ctx context.Context) (*kubernetes.Clientset, error) {
	config, err := c.hub.restConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = c.timeout
	hub, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if c.options.Types, err = kube.Discover(ctx, hub.DiscoveryClient); err != nil {
		return nil, fmt.Errorf("reach the hub: %w", err)
	}
	namespace, _, err := c.hub.loader().Namespace()
	c.options.Namespace = cmp.Or(c.options.Namespace, namespace)
	return hub, err
}

var notInObjectName = regexp.MustCompile(`[^a-z0-9]+`)

// nameAfter makes an object's name of a file's or a folder's.
func nameAfter(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	base := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name := notInObjectName.ReplaceAllString(strings.ToLower(base), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-"), "manifests")
}

func (c *policyCommand) print(p *policy.PropagationPolicy) error {
	printed, err := terminal.JSON(p)
	if err == nil && c.format == "yaml" {
		var converted []byte
		converted, err = yaml.Marshal(p)
		printed = string(converted)
	}
	if err == nil {
		_, err = io.WriteString(c.Out, printed)
	}
	return err
}
