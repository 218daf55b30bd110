package hub

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// A directive that names nothing still links, to a zero value, and one with the wrong type corrupts memory.
func TestLinknamesMatchUpstream(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads upstream's source")
	}
	source, err := os.ReadFile("linkname.go")
	if err != nil {
		t.Fatal(err)
	}
	directives := regexp.MustCompile(`(?m)^//go:linkname (\w+) (\S+)\.(\w+)$`).FindAllStringSubmatch(string(source), -1)
	if len(directives) == 0 {
		t.Fatal("linkname.go has no directive")
	}
	checker := newTypeChecker(t)
	ours, _ := checker.check(t, listedPackage{ImportPath: "hub", GoFiles: []string{"linkname.go"}})
	for _, directive := range directives {
		local, path, name := ours.Scope().Lookup(directive[1]), directive[2], directive[3]
		if _, linked := checker.packages[path]; !linked {
			t.Errorf("%s: the package %s is no longer part of the hub", local.Name(), path)
			continue
		}
		upstream, uses := checker.check(t, checker.packages[path])
		switch theirs, isVariable := upstream.Scope().Lookup(name).(*types.Var); {
		case !isVariable:
			t.Errorf("%s: %s no longer has a variable %s", local.Name(), path, name)
		case !types.Identical(local.Type(), theirs.Type()):
			t.Errorf("%s is a %s, and upstream's %s is now a %s", local.Name(), local.Type(), name, theirs.Type())
		case !slices.Contains(uses, types.Object(theirs)):
			t.Errorf("%s: %s no longer uses %s", local.Name(), path, name)
		}
	}
}

// listedPackage is a package as `go list` prints it.
type listedPackage struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

// typeChecker reads a package's source, and its imports from the build cache.
type typeChecker struct {
	packages map[string]listedPackage
	files    *token.FileSet
	config   types.Config
}

func newTypeChecker(t *testing.T) *typeChecker {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles").Output()
	if err != nil {
		t.Fatal("go list: ", err)
	}
	c := &typeChecker{packages: map[string]listedPackage{}, files: token.NewFileSet()}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		c.packages[listed.ImportPath] = listed
	}
	c.config.Importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(c.packages[path].Export)
	})
	return c
}

// check returns a package, and all that its code refers to.
func (c *typeChecker) check(t *testing.T, listed listedPackage) (*types.Package, []types.Object) {
	t.Helper()
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(c.files, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	checked, err := c.config.Check(listed.ImportPath, c.files, files, &info)
	if err != nil {
		t.Fatal(err)
	}
	return checked, slices.Collect(maps.Values(info.Uses))
}
