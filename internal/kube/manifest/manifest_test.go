package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	a     = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	b     = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	aJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
	bJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`
)

func names(objects []Object) string {
	var all []string
	for _, object := range objects {
		all = append(all, object.GetAPIVersion()+"/"+object.GetKind()+"/"+object.GetName())
	}
	return strings.Join(all, " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "---\n" + b)
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{
		"empty documents":  "# note\n---\n---\n" + a + "--- # next\n\n---\n" + b + "---\n",
		"Windows":          "\ufeff" + strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"),
		"carriage returns": strings.ReplaceAll(a+"---\n"+b, "\n", "\r"),
		"UTF-16":           utf16,
		"JSON lines":       "\ufeff" + aJSON + "\n" + bJSON,
		"JSON and YAML":    aJSON + "\n---\n" + b,
		"array":            "[" + aJSON + "," + bJSON + "]",
		"List":             "apiVersion: v1\nkind: List\nitems:\n- " + aJSON + "\n- " + bJSON,
		"PodList":          `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}`,
	} {
		if objects, err := Decode("f", strings.NewReader(text)); err != nil || names(objects) != "v1/Pod/a v1/Pod/b" {
			t.Errorf("%s: got %q, %v", form, names(objects), err)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"# note\n---\n" + a + "---\nkind: [":    "f, document 2: ",
		a + "---\nname: b":                      "f, document 2: not a Kubernetes object: it has no kind",
		"kind: Pod":                             "it has no apiVersion",
		"kind: Pod\napiVersion: a/b/c":          "apiVersion: ",
		"hello":                                 "f, document 1: not a Kubernetes object",
		a + b:                                   "kind is given twice",
		"kind: List\nitems: [" + aJSON + ", 7]": "f, document 1, item 2: ",
		aJSON + "\n" + bJSON[:20]:               "f, document 2: ",
	} {
		if objects, err := Decode("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) || objects != nil {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read([]string{"-"}, endless{}); err == nil || !strings.Contains(err.Error(), "standard input is larger than 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestFolders(t *testing.T) {
	folder := t.TempDir()
	for file, text := range map[string]string{"1.yaml": a, "2/3.JSON": bJSON, "README.md": "hello", ".git/x.yaml": "hello", ".hidden.yaml": "hello"} {
		path := filepath.Join(folder, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	objects, err := Read([]string{folder, "-"}, strings.NewReader(a))
	if err != nil || names(objects) != "v1/Pod/a v1/Pod/b v1/Pod/a" || objects[1].Source.File != filepath.Join(folder, "2", "3.JSON") {
		t.Errorf("got %v, %v", objects, err)
	}
}
