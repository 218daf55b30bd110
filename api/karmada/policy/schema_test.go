package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/crds"
)

func TestSchemasAcceptWhatKarmadasDo(t *testing.T) {
	root := os.Getenv("MUSTER_TESTDATA")
	if root == "" {
		t.Skip("MUSTER_TESTDATA names no folder with compat/karmada/crds")
	}
	for _, name := range []string{
		"policy.karmada.io_propagationpolicies.yaml", "policy.karmada.io_clusterpropagationpolicies.yaml",
		"policy.karmada.io_overridepolicies.yaml", "policy.karmada.io_clusteroverridepolicies.yaml",
		"apps.karmada.io_workloadrebalancers.yaml",
	} {
		ours, theirs := readCRD(t, crds.Files, name), readCRD(t, os.DirFS(filepath.Join(root, "compat/karmada/crds")), name)
		if !reflect.DeepEqual(ours.Names, theirs.Names) || ours.Scope != theirs.Scope {
			t.Errorf("%s is %s %+v, not %s %+v", name, ours.Scope, ours.Names, theirs.Scope, theirs.Names)
		}
		compareSchemas(t, name, ours.Versions[0].Schema.OpenAPIV3Schema, theirs.Versions[0].Schema.OpenAPIV3Schema)
	}
}

func readCRD(t *testing.T, folder fs.FS, name string) apiextensionsv1.CustomResourceDefinitionSpec {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	text, err := fs.ReadFile(folder, name)
	if err == nil {
		err = yaml.Unmarshal(text, &crd)
	}
	if err != nil {
		t.Fatal(err)
	}
	return crd.Spec
}

func compareSchemas(t *testing.T, path string, ours, theirs *apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	if ours.Type != theirs.Type || !reflect.DeepEqual(ours.Default, theirs.Default) || !acceptsAll(ours.Enum, theirs.Enum) {
		t.Errorf("%s differs in type, default or enum", path)
		return
	}
	for _, name := range ours.Required {
		if !slices.Contains(theirs.Required, name) {
			t.Errorf("%s.%s is optional in Karmada", path, name)
		}
	}
	if theirs.Items != nil {
		compareSchemas(t, path+"[]", ours.Items.Schema, theirs.Items.Schema)
	}
	for name, property := range theirs.Properties {
		if own, ok := ours.Properties[name]; ok {
			compareSchemas(t, path+"."+name, &own, &property)
		} else {
			t.Errorf("%s.%s is missing", path, name)
		}
	}
}

// acceptsAll allows further values, since earlier releases of Karmada had other names for some.
func acceptsAll(ours, theirs []apiextensionsv1.JSON) bool {
	return (len(ours) == 0) == (len(theirs) == 0) && !slices.ContainsFunc(theirs, func(value apiextensionsv1.JSON) bool {
		return !slices.ContainsFunc(ours, func(own apiextensionsv1.JSON) bool { return reflect.DeepEqual(own, value) })
	})
}
