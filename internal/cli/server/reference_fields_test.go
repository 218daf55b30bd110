package server

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/drain"
	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/client/plan"
	"muster.dev/muster/internal/client/prune"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/engine/hubcache"
)

const fieldsHeading = "| Field | Type | Meaning |\n|---|---|---|\n"

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}

func fieldsPage(t *testing.T) string {
	t.Helper()
	definitions, err := hubcache.Generated("muster.dev", "*.karmada.io", "*.kubefed.io")
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	page.WriteString("# Fields\n\n`kubectl explain` shows the same. A cluster-scoped policy or binding has the fields of its namespaced form.\n")
	for _, crd := range definitions {
		kind, schema := crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		if kind != "Cluster" && strings.HasPrefix(kind, "Cluster") {
			continue
		} else if kind == "Object" {
			kind = "Federated objects"
		}
		fmt.Fprintf(&page, "\n## %s\n\n`%s/%s`. %s\n\n%s", kind, crd.Spec.Group, crd.Spec.Versions[0].Name, cell(schema.Description), fieldsHeading)
		listProperties(&page, "", schema)
	}
	return page.String()
}

func listProperties(page *strings.Builder, prefix string, schema *apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		if prefix == "" && name != "spec" && name != "status" {
			continue
		}
		path, about := prefix+name, property.Description
		if property.Items != nil {
			path, property = path+"[]", *property.Items.Schema
		}
		var notes []string
		for _, value := range property.Enum {
			notes = append(notes, strings.Trim(string(value.Raw), `"`))
		}
		if len(notes) == 0 && property.Type != "" {
			notes = append(notes, property.Type)
		}
		if property.Default != nil {
			notes = append(notes, "default "+string(property.Default.Raw))
		}
		if slices.Contains(schema.Required, name) {
			notes = append(notes, "required")
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", path, strings.Join(notes, ", "), cell(about))
		// Kubernetes' own types need no explaining.
		if _, isSelector := property.Properties["matchLabels"]; !isSelector && name != "conditions" {
			listProperties(page, path+".", &property)
		}
	}
}

func outputPage(t *testing.T) string {
	t.Helper()
	o := &outputs{t: t, comments: map[string]string{}, read: map[string]bool{}, listed: map[reflect.Type]string{}}
	o.WriteString("# JSON output\n\nFields may be added; none will change. Empty ones are mostly left out. With `--watch` there is one object for each change.\n")
	for _, section := range []struct {
		title string
		value any
	}{
		{"status, apps, clusters and types", view.Snapshot{}},
		{"describe", describe.Story{}},
		{"plan", plan.Report{}},
		{"drain and rebalance", drain.Plan{}},
		{"prune, in copies", prune.Copy{}},
		{"enroll", join.Invitation{}},
		{"Notifications", muster.Notification{}},
	} {
		fmt.Fprintf(o, "\n## %s\n\n%s", section.title, fieldsHeading)
		o.list("", reflect.TypeOf(section.value))
	}
	return o.String()
}

// outputs lists the fields of Go types with their comments. A type's own fields are listed once.
type outputs struct {
	strings.Builder
	t        *testing.T
	comments map[string]string
	read     map[string]bool
	listed   map[reflect.Type]string
}

func (o *outputs) list(prefix string, of reflect.Type) {
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind, path := field.Type, prefix+name
		for ; kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice; kind = kind.Elem() {
			if kind.Kind() == reflect.Slice {
				path += "[]"
			}
		}
		switch ours := kind.Kind() == reflect.Struct && strings.HasPrefix(kind.PkgPath(), "muster.dev/"); {
		case !field.IsExported() || name == "-":
		case field.Anonymous && name == "":
			o.list(prefix, kind)
		case o.listed[kind] != "":
			fmt.Fprintf(o, "| `%s` | as `%s` | %s |\n", path, o.listed[kind], o.comment(of, field.Name))
		default:
			fmt.Fprintf(o, "| `%s` | %s | %s |\n", path, jsonType(kind), o.comment(of, field.Name))
			if ours {
				o.listed[kind] = path
				o.list(path+".", kind)
			}
		}
	}
}

func jsonType(kind reflect.Type) string {
	switch {
	case kind.Name() == "Time", kind.Name() == "Duration":
		return strings.ToLower(kind.Name())
	case kind.Kind() == reflect.Struct, kind.Kind() == reflect.Map:
		return "object"
	}
	return strings.TrimRight(kind.Kind().String(), "3264")
}

func (o *outputs) comment(of reflect.Type, field string) string {
	if dir, ours := strings.CutPrefix(of.PkgPath(), "muster.dev/muster/"); ours && !o.read[dir] {
		o.read[dir] = true
		files, _ := filepath.Glob(checkout + dir + "/*.go") // the pattern is valid
		for _, file := range files {
			o.readComments(of.PkgPath(), file)
		}
	}
	return o.comments[of.PkgPath()+"."+of.Name()+"."+field]
}

func (o *outputs) readComments(pkg, file string) {
	syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ParseComments)
	if err != nil {
		o.t.Fatal(err)
	}
	for node := range ast.Preorder(syntax) {
		spec, isType := node.(*ast.TypeSpec)
		if !isType {
			continue
		}
		if structure, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				text, _, _ := strings.Cut("\n"+field.Doc.Text(), "\n+") // markers for the generator follow
				for _, name := range field.Names {
					o.comments[pkg+"."+spec.Name.Name+"."+name.Name] = cell(strings.ReplaceAll(text, " nil", " absent"))
				}
			}
		}
	}
}
