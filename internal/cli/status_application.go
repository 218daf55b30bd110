package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/kube/manifest"
)

// applicationFlags choose one application, by its name or by the files that hold its objects.
type applicationFlags struct {
	// name is nil unless the flag is given. An empty one, as from an unset variable, must not come to mean every workload.
	name  *string
	files []string
}

func (f *applicationFlags) add(cmd *cobra.Command, chosen *workloadFlags) {
	flags := cmd.Flags()
	flags.Func("app", "show the application `[NAMESPACE/]NAME`, with its objects of every kind", func(name string) error {
		if f.name != nil {
			return errors.New("it may be given once")
		}
		f.name = &name
		return nil
	})
	flags.StringArrayVarP(&f.files, "filename", "f", nil,
		"show the objects in `PATH` as one application: a file, a folder, or - for standard input; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("app", chosen.completeApplication))
}

func (f *applicationFlags) given() bool { return f.name != nil || f.files != nil }

// narrow makes the query, which the other flags have set, one for the application.
func (f *applicationFlags) narrow(chosen *workloadFlags, stdin io.Reader) (err error) {
	query := &chosen.query
	switch {
	case !f.given():
		query.WarnOfUndelivered = query.Selector != nil && len(query.Targets) == 0
		return nil
	case f.name != nil && f.files != nil, len(query.Targets) > 0, query.Selector != nil:
		return errors.New("give only one of --app, -f, and types or -l")
	case chosen.from.direct():
		return errors.New("--app and -f read a hub: without one, choose workloads with -l")
	case f.files != nil && chosen.allNamespaces:
		return errors.New("a file's objects are looked up in their own namespaces: give -n instead of -A")
	case f.files != nil:
		query.Files, err = readApplicationFiles(f.files, stdin)
	default:
		if query.Application, err = application.ParseID(*f.name); err != nil {
			return fmt.Errorf("--app: %w", err)
		}
		if query.Application.Namespace != "" && chosen.namespace == "" {
			query.Namespace = query.Application.Namespace
		}
	}
	query.Parts |= view.Applications
	return err
}

func readApplicationFiles(paths []string, stdin io.Reader) (*view.Files, error) {
	objects, err := manifest.Read(paths, stdin)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(paths))
	for i, name := range paths {
		if names[i] = name; name == "-" {
			names[i] = "standard input"
		}
	}
	files := &view.Files{Name: strings.Join(names, ", ")}
	for _, object := range objects {
		switch {
		case object.GroupVersionKind().Group == "kustomize.config.k8s.io":
			return nil, fmt.Errorf("%s is for kustomize, which may rename the objects: pipe `kubectl kustomize` into -f -", object.Source.File)
		case object.GetName() == "" && application.IsHook(object):
		case object.GetName() == "":
			return nil, fmt.Errorf("%s: the %s has no name to look it up by", object.Source, object.GetKind())
		case len(content.IsPathSegmentName(object.GetNamespace())) > 0:
			return nil, fmt.Errorf("%s: %q is not the name of a namespace", object.Source, object.GetNamespace())
		default:
			files.Objects = append(files.Objects, object.Unstructured)
		}
	}
	if len(files.Objects) == 0 {
		return nil, fmt.Errorf("there are no objects in %s", files.Name)
	}
	return files, nil
}

func (c *workloadFlags) completeApplication(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c.parse(nil) == nil {
		c.query.Parts = view.Applications
		for _, a := range c.from.quickSnapshot(cmd.Context(), c.query).Applications {
			names = append(names, a.Name)
		}
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}
