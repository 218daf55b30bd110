// Package manifest reads Kubernetes objects from users' files.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"muster.dev/muster/internal/core/text"
)

// MaxFileSize is the size in bytes of the largest file that is read.
const MaxFileSize = 128 << 20

// Object is an object and where it was found. It has an apiVersion and a kind, but may lack a name.
type Object struct {
	*unstructured.Unstructured
	Source Source
}

// Into fills a typed object, and refuses a field that the type lacks.
func (o Object) Into(typed any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, typed, true)
}

// Source is a place in a file.
type Source struct {
	File string
	// Document counts from 1, and skips empty documents.
	Document int
	// Item counts from 1 within a List, and is otherwise zero.
	Item int
}

func (s Source) String() string {
	if s.Item > 0 {
		return fmt.Sprintf("%s, document %d, item %d", s.File, s.Document, s.Item)
	}
	return fmt.Sprintf("%s, document %d", s.File, s.Document)
}

// Read returns in order the objects in files, in folders and their subfolders, and for "-" in stdin.
// In a folder it reads the .yaml, .yml and .json files that are not hidden. It stops at the first fault.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	var objects []Object
	for _, path := range paths {
		files, err := Files(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

// Files lists the files that Read would read for a path.
func Files(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening the file reports it
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func readFile(path string, stdin io.Reader) ([]Object, error) {
	content, err := ReadText(path, stdin)
	if err != nil {
		return nil, err
	}
	if path == "-" {
		path = standardInput
	}
	return decodeText(path, content)
}

const standardInput = "standard input"

// ReadText returns a file, or for "-" stdin, as UTF-8 with plain line ends.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	if path == "-" {
		return readText(standardInput, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readText(path, file)
}

func readText(name string, stream io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB: split it", name, MaxFileSize>>20)
	}
	// YAML ends a line at a lone carriage return too, but the reader that splits documents does not.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))), nil
}

var topLevelKind = regexp.MustCompile(`(?m)^kind:`)

// Decode returns the objects in a stream of YAML or JSON documents, with Lists and arrays opened. name is for errors.
func Decode(name string, stream io.Reader) ([]Object, error) {
	content, err := readText(name, stream)
	if err != nil {
		return nil, err
	}
	return decodeText(name, content)
}

func decodeText(name string, content []byte) ([]Object, error) {
	d := decoder{next: Source{File: name, Document: 1}}
	sections := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	for {
		section, err := sections.Read()
		if errors.Is(err, io.EOF) {
			return d.objects, nil
		}
		if err == nil {
			err = d.addSection(section)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.next, err)
		}
	}
}

type decoder struct {
	objects []Object
	next    Source
	aliases text.Aliases
}

// addSection takes the text between two "---" lines: one YAML document, or any number of JSON ones.
func (d *decoder) addSection(section []byte) error {
	// YAML would let the second object replace the first in silence.
	if len(topLevelKind.FindAll(section, 2)) > 1 {
		return errors.New(`kind is given twice: put a line of "---" between objects`)
	}
	if err := d.aliases.Add(section); err != nil {
		return err
	}
	documents := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(section), 4096)
	for {
		var document runtime.RawExtension
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(document.Raw) == 0:
			continue
		}
		var value any
		if err := json.Unmarshal(document.Raw, &value); err != nil {
			return err
		}
		if err := d.add(value); err != nil {
			return err
		}
		d.next.Document, d.next.Item = d.next.Document+1, 0
	}
}

func (d *decoder) add(value any) error {
	if items, isArray := value.([]any); isArray {
		return d.addItems(items)
	}
	content, isObject := value.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	items, isList := content["items"].([]any)
	switch _, err := schema.ParseGroupVersion(object.GetAPIVersion()); {
	case !isObject:
		return errors.New("not a Kubernetes object")
	case object.GetKind() == "":
		return errors.New("not a Kubernetes object: it has no kind")
	case object.GetKind() == "List" && content["items"] == nil:
		return nil
	case object.GetKind() == "List" && !isList:
		return errors.New("the items of a List must be a list")
	case isList && strings.HasSuffix(object.GetKind(), "List"):
		nameItems(object, items)
		return d.addItems(items)
	case object.GetAPIVersion() == "":
		return errors.New("not a Kubernetes object: it has no apiVersion")
	case err != nil:
		return fmt.Errorf("apiVersion: %w", err)
	}
	d.objects = append(d.objects, Object{object, d.next})
	return nil
}

func (d *decoder) addItems(items []any) error {
	for _, item := range items {
		d.next.Item++
		if err := d.add(item); err != nil {
			return err
		}
	}
	return nil
}

// nameItems gives the items of a list such as PodList the type that the API server leaves out.
func nameItems(list *unstructured.Unstructured, items []any) {
	for _, item := range items {
		if content, ok := item.(map[string]any); ok && content["kind"] == nil {
			content["apiVersion"], content["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
	}
}
