package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/client/federate"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube/manifest"
)

type federateOptions struct {
	genericiooptions.IOStreams
	hub                  kubeconfigFlags
	namespace            string
	files, skip          []string
	contents, enableType bool
	output               yamlFlag
}

func newFederateCommand(streams genericiooptions.IOStreams) *cobra.Command {
	o := federateOptions{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "federate (TYPE NAME | -f FILE)",
		Short: "Make federated objects of ordinary ones",
		Long: `Make federated objects of ordinary ones, placed in every cluster.

With TYPE and NAME it reads the object from the hub, and stores the federated
one beside it. With -f it needs no hub, and writes to standard output.`,
		Example: `  muster federate deployment web -n shop
  muster federate namespace shop --contents
  muster federate -f manifests/ | kubectl apply -f -`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = strings.SplitN(args[0], "/", 2)
			}
			switch {
			case len(o.files) > 0 && (len(args) > 0 || o.contents || o.enableType):
				return errors.New("-f reads no hub, and so goes with no TYPE, NAME, --contents or --enable-type")
			case len(o.files) > 0:
				return o.convertFiles()
			case len(args) != 2:
				return errors.New("name a type and an object, as in `muster federate deployment web`, or give files with -f")
			case bool(o.output) && o.enableType:
				return errors.New("-o yaml stores nothing, and so goes with no --enable-type; see `muster enable -o yaml`")
			}
			return o.convertStored(cmd.Context(), args[0], args[1])
		},
	}
	o.hub.add(cmd, "", "the hub")
	flags := cmd.Flags()
	flags.StringVarP(&o.namespace, "namespace", "n", "", "namespace of the object (default the context's)")
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "`FILE` or folder of manifests, or - for standard input; may be repeated")
	flags.BoolVarP(&o.contents, "contents", "c", false, "with a namespace, also federate what is in it")
	flags.StringSliceVarP(&o.skip, "skip-api-resources", "s", nil, "`TYPES` or API groups that --contents passes over")
	flags.BoolVarP(&o.enableType, "enable-type", "t", false, "enable the types that are not yet")
	flags.VarP(&o.output, "output", "o", "with yaml, print the federated objects and store nothing")
	return cmd
}

// convertFiles prints nothing unless every object converts.
func (o *federateOptions) convertFiles() error {
	if o.namespace != "" {
		return errors.New("-f keeps each object's namespace; give -n to kubectl apply instead")
	}
	objects, err := manifest.Read(o.files, o.In)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return fmt.Errorf("no object is in %s", strings.Join(o.files, " or "))
	}
	documents := make([]any, len(objects))
	for i, object := range objects {
		if documents[i] = object.Object; strings.HasSuffix(object.GroupVersionKind().Group, ".kubefed.io") {
			continue
		}
		converted, err := federate.Convert(object.Unstructured, kubefed.TypesGroupVersion)
		if err != nil {
			return fmt.Errorf("%s: cannot federate the %s: %w", object.Source, object.GetKind(), err)
		}
		o.warnOfDropped(converted)
		documents[i] = converted.Object
	}
	return printYAML(o.Out, documents...)
}

func (o *federateOptions) convertStored(ctx context.Context, typeName, name string) error {
	host, err := dialHost(&o.hub)
	if err != nil {
		return err
	}
	originals, err := o.read(ctx, host, typeName, name)
	if err != nil {
		return err
	}
	enabled, err := host.FederatedTypes(ctx)
	if err != nil {
		return err
	}
	// Every object is converted before the first is stored.
	converted, documents := make([]federate.Converted, len(originals)), make([]any, len(originals))
	for i, original := range originals {
		as, found := enabled[original.Type.Name()]
		if !found && !o.enableType && !bool(o.output) {
			return fmt.Errorf("%s is not enabled, so nothing was stored; add --enable-type, or run `muster enable %[1]s`", original.Type.Name())
		}
		as = cmp.Or(as, kubefed.NewTypeConfig(original.Type, kubefed.TypesGroupVersion.Group).Spec.FederatedType)
		if converted[i], err = federate.Convert(original.Unstructured, as.GroupVersionKind().GroupVersion()); err != nil {
			return fmt.Errorf("cannot federate %s: %w", workload.KeyOf(original.Unstructured), err)
		}
		o.warnOfDropped(converted[i])
		documents[i] = converted[i].Object
	}
	if o.output {
		return printYAML(o.Out, documents...)
	}
	for i, original := range originals {
		if err := o.store(ctx, host, enabled, original.Type, converted[i]); err != nil {
			return err
		}
	}
	return nil
}

func (o *federateOptions) read(ctx context.Context, host *federate.Cluster, typeName, name string) ([]federate.Original, error) {
	of, err := host.Find(typeName)
	if err != nil {
		return nil, err
	}
	if o.contents && !of.IsNamespace() {
		return nil, errors.New("--contents goes with a namespace")
	}
	namespace, _, err := o.hub.loader().Namespace()
	if err != nil {
		return nil, err
	}
	original, err := host.Get(ctx, of, cmp.Or(o.namespace, namespace), name)
	if err != nil || !o.contents {
		return []federate.Original{original}, err
	}
	contents, err := host.Contents(ctx, name, o.skip)
	return append([]federate.Original{original}, contents...), err
}

func (o *federateOptions) store(ctx context.Context, host *federate.Cluster, enabled map[string]kubefed.APIResource, of kubefed.APIResource, object federate.Converted) error {
	if _, found := enabled[of.Name()]; !found {
		config, err := host.Enable(ctx, kubefed.NewTypeConfig(of, kubefed.TypesGroupVersion.Group))
		if err != nil {
			return err
		}
		enabled[of.Name()] = config.Spec.FederatedType
		fmt.Fprintln(o.ErrOut, of.Name(), "is enabled")
	}
	as, name := enabled[of.Name()], text.Plain(strings.ToLower(object.GetKind())+"/"+object.GetName())
	object.SetGroupVersionKind(as.GroupVersionKind())
	created, err := host.Create(ctx, as, object)
	if err != nil {
		return fmt.Errorf("create %s: %w", name, err)
	}
	outcome := "exists, and is left as it is"
	if created {
		outcome = "created"
	}
	_, err = fmt.Fprintln(o.Out, name, outcome)
	return err
}

func (o *federateOptions) warnOfDropped(object federate.Converted) {
	if len(object.Dropped) > 0 {
		fmt.Fprintln(o.ErrOut, text.Plain(fmt.Sprintf("warning: %s lacks the annotations %s: only an override can add them",
			workload.KeyOf(object.Unstructured), strings.Join(object.Dropped, ", "))))
	}
}

// yamlFlag is an --output whose one format is yaml.
type yamlFlag bool

func (*yamlFlag) String() string { return "" }
func (*yamlFlag) Type() string   { return "FORMAT" }

func (f *yamlFlag) Set(format string) error {
	if *f = format == "yaml"; !*f {
		return errors.New("the one format is yaml")
	}
	return nil
}

func printYAML(w io.Writer, documents ...any) error {
	for _, document := range documents {
		encoded, err := yaml.Marshal(document)
		if err == nil {
			_, err = fmt.Fprintf(w, "---\n%s", encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
