package delivery

import (
	"regexp"
	"strings"
)

var (
	undeclaredField = regexp.MustCompile(`(?m)\s(\.\S.*?): field not declared in schema`)
	listItem        = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]`)
)

// UndeclaredFields returns the fields that a server-side apply refused as unknown, as dotted paths without list items.
func UndeclaredFields(refusal string) []string {
	var paths []string
	for _, match := range undeclaredField.FindAllStringSubmatch(refusal, -1) {
		paths = append(paths, strings.TrimPrefix(listItem.ReplaceAllString(match[1], ""), "."))
	}
	return paths
}

// Omit removes each dotted path from a manifest, in every item of the lists on its way.
func Omit(manifest map[string]any, paths ...string) {
	for _, path := range paths {
		omit(manifest, strings.Split(path, "."))
	}
}

func omit(value any, path []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			omit(item, path)
		}
	case map[string]any:
		if len(path) == 1 {
			delete(value, path[0])
		} else {
			omit(value[path[0]], path[1:])
		}
	}
}
