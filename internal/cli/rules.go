package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube/manifest"
)

// rulesFlag is --rules, which loads users' rules from files.
type rulesFlag struct{ paths []string }

func (f *rulesFlag) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.paths, "rules", nil,
		"`PATH` of a file or folder with TypeRules, Karmada customizations, argocd-cm or GROUP/KIND/health.lua scripts; may be repeated")
}

// AddRulesFlag adds --rules, and returns the function that reads its files.
func AddRulesFlag(flags *pflag.FlagSet) func() ([]*kinds.Rule, error) {
	var f rulesFlag
	f.addTo(flags)
	return f.load
}

// load returns the rules, for kinds.Rules.With.
func (f *rulesFlag) load() ([]*kinds.Rule, error) {
	found, err := f.read()
	return found.rules, err
}

func (f *rulesFlag) read() (descriptions, error) {
	var found descriptions
	for _, path := range f.paths {
		before := found.count()
		if err := found.addPath(path); err != nil {
			return descriptions{}, fmt.Errorf("--rules: %w", err)
		}
		if found.count() == before {
			return descriptions{}, fmt.Errorf("--rules: %s holds no TypeRule, ResourceInterpreterCustomization or health script", path)
		}
	}
	return found, nil
}

// descriptions are what users' files say about kinds.
type descriptions struct {
	rules []*kinds.Rule
	crds  []*apiextensionsv1.CustomResourceDefinition
}

func (d *descriptions) count() int { return len(d.rules) + len(d.crds) }

func (d *descriptions) addPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if filepath.Ext(path) == ".lua" {
		return fmt.Errorf("%s does not say which kind it is for: give the folder that holds GROUP/KIND/health.lua", path)
	}
	files, err := manifest.Files(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		scripts, err := kinds.LoadArgo(os.DirFS(path))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		d.rules = append(d.rules, scripts...)
		// Argo CD keeps its tests beside its scripts.
		files = slices.DeleteFunc(files, func(file string) bool {
			within, _ := filepath.Rel(path, file) // the file was found there
			return strings.HasSuffix(file, "_test.yaml") || strings.Contains(filepath.ToSlash(within), "testdata/")
		})
	}
	objects, err := manifest.Read(files, strings.NewReader(""))
	if err != nil {
		return err
	}
	return d.addEach(objects, d.addDescription, d.addArgoConfig)
}

func (d *descriptions) addEach(objects []manifest.Object, adders ...func(manifest.Object) error) error {
	for _, object := range objects {
		for _, add := range adders {
			if err := add(object); err != nil {
				return fmt.Errorf("%s: %s %s: %w", object.Source, object.GetKind(), object.GetName(), err)
			}
		}
	}
	return nil
}

func (d *descriptions) addDescription(object manifest.Object) error {
	switch object.GroupVersionKind() {
	case muster.GroupVersion.WithKind("TypeRule"):
		return addRule(d, object, kinds.FromTypeRule)
	case config.GroupVersion.WithKind("ResourceInterpreterCustomization"):
		return addRule(d, object, kinds.FromCustomization)
	case apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):
		// A definition that the API server would refuse describes nothing, but can still be judged.
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": object.Object["spec"]}, crd) == nil {
			d.crds = append(d.crds, crd)
		}
	}
	return nil
}

func addRule[Source any](d *descriptions, object manifest.Object, compile func(*Source) (*kinds.Rule, error)) error {
	var source Source
	if err := object.Into(&source); err != nil {
		return err
	}
	rule, err := compile(&source)
	if err == nil {
		d.rules = append(d.rules, rule)
	}
	return err
}

func (d *descriptions) addArgoConfig(object manifest.Object) error {
	if object.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("ConfigMap") {
		return nil
	}
	var configMap corev1.ConfigMap
	if err := object.Into(&configMap); err != nil {
		return err
	}
	scripts, err := kinds.FromArgoConfig(configMap.Data)
	d.rules = append(d.rules, scripts...)
	return err
}

// schema returns nil when no definition of the kind was found.
func (d *descriptions) schema(gvk schema.GroupVersionKind) *kinds.Schema {
	for _, crd := range d.crds {
		if crd.Spec.Group == gvk.Group && crd.Spec.Names.Kind == gvk.Kind {
			return kinds.SchemaOf(crd, gvk.Version)
		}
	}
	return nil
}
