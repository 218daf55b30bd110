package kinds

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds/script"
	"muster.dev/muster/internal/core/text"
)

// LoadArgo compiles the Argo CD scripts that a folder holds, at any depth, as GROUP/KIND/health.lua.
// A "_" in either name stands for any text.
func LoadArgo(folder fs.FS) ([]*Rule, error) {
	var rules []*Rule
	err := fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case err != nil || entry.Name() != "health.lua":
			return err
		}
		kind, group := path.Dir(file), path.Dir(path.Dir(file))
		if group == "." && builtIn(schema.GroupKind{Kind: kind}) == nil {
			return fmt.Errorf("%s is not at GROUP/KIND/health.lua: give the folder that holds the groups", file)
		}
		source, err := fs.ReadFile(folder, file)
		if err != nil {
			return err
		}
		wild := strings.NewReplacer("_", "*")
		rule, err := argoRule(wild.Replace(strings.TrimPrefix(path.Base(group), ".")), wild.Replace(path.Base(kind)), string(source))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		rules = append(rules, rule)
		return nil
	})
	return rules, err
}

// FromArgoConfig compiles the health scripts in the data of Argo CD's ConfigMap argocd-cm.
func FromArgoConfig(data map[string]string) ([]*Rule, error) {
	const combinedKey, keyPrefix = "resource.customizations", "resource.customizations.health."
	// The combined key is the older form, and the only one that can hold wildcards.
	var combined map[string]struct {
		Script string `json:"health.lua"`
	}
	if err := new(text.Aliases).Add([]byte(data[combinedKey])); err != nil {
		return nil, fmt.Errorf("%s: %w", combinedKey, err)
	}
	if err := yaml.Unmarshal([]byte(data[combinedKey]), &combined); err != nil {
		return nil, fmt.Errorf("%s: %w", combinedKey, err)
	}
	sources := map[string]string{}
	for name, entry := range combined {
		if entry.Script != "" {
			sources[name] = entry.Script
		}
	}
	for key, source := range data {
		if name, isHealth := strings.CutPrefix(key, keyPrefix); isHealth {
			sources[strings.Replace(name, "_", "/", 1)] = source
		}
	}
	var rules []*Rule
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		group, kind := path.Split(name)
		rule, err := argoRule(strings.TrimSuffix(group, "/"), kind, sources[name])
		if err != nil {
			return nil, fmt.Errorf("the health script of %s: %w", name, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func argoRule(group, kind, source string) (*Rule, error) {
	compiled, err := script.Compile(strings.TrimPrefix(source, "\ufeff"))
	if err != nil {
		return nil, err
	}
	return &Rule{
		name:    path.Join("health.lua", group, kind),
		targets: []muster.TypeTarget{{Group: group, Kinds: []string{kind}}},
		judge:   backed(func(s *subject) muster.Verdict { return judgeByArgo(compiled, s) }),
	}, nil
}

func judgeByArgo(health *script.Script, s *subject) muster.Verdict {
	results, err := health.Run(script.Call{Globals: map[string]any{"obj": map[string]any(s.object)}, Now: s.now})
	if err != nil {
		return judgeFault(err, s)
	}
	if argument(results, 0) == nil {
		return muster.Verdict{}
	}
	result := asFields(results[0])
	state := muster.State(result.text("status"))
	if !slices.Contains(muster.States, state) {
		return ruleFailed(fmt.Errorf("the script must return a table whose status is one of %v", muster.States))
	}
	return explained(muster.Verdict{State: state, Message: result.text("message")}, s)
}
