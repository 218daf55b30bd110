package kinds

import (
	"embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/muster"
)

// bundledFiles holds TypeRules. A file is named after the API group that it describes, or a domain above it.
//
//go:embed bundled/*.yaml
var bundledFiles embed.FS

// bundledByDomain compiles a file when a kind in its domain is first met.
var bundledByDomain = func() map[string]func() []*Rule {
	entries, _ := bundledFiles.ReadDir("bundled") // it is embedded
	loaders := make(map[string]func() []*Rule, len(entries))
	for _, entry := range entries {
		loaders[strings.TrimSuffix(entry.Name(), ".yaml")] = sync.OnceValue(func() []*Rule {
			rules, err := compileBundled(entry.Name())
			if err != nil {
				panic(fmt.Sprintf("bundled/%s: %v", entry.Name(), err)) // a test compiles them all
			}
			return rules
		})
	}
	return loaders
}()

func bundled(gvk schema.GroupVersionKind) []*Rule {
	for domain := gvk.Group; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if load := bundledByDomain[domain]; load != nil {
			return closestFirst(load(), gvk)
		}
	}
	return nil
}

func compileBundled(file string) ([]*Rule, error) {
	content, err := bundledFiles.ReadFile(path.Join("bundled", file))
	if err != nil {
		return nil, err
	}
	var rules []*Rule
	for document := range strings.SplitSeq(string(content), "\n---\n") {
		var typeRule muster.TypeRule
		if err := yaml.UnmarshalStrict([]byte(document), &typeRule); err != nil {
			return nil, err
		}
		rule, err := compileTypeRule("bundled/"+typeRule.Name, &typeRule.Spec)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", typeRule.Name, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
