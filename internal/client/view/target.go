package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Target is a type as kubectl takes it, such as "deploy" or "machinesets.cluster.x-k8s.io", and perhaps one object of it.
type Target struct {
	Type, Name string
}

func (t Target) String() string { return strings.TrimSuffix(t.Type+"/"+t.Name, "/") }

// ParseTargets reads kubectl's two forms of arguments: "TYPE[,TYPE...] [NAME...]" and "TYPE/NAME...".
func ParseTargets(args []string) ([]Target, error) {
	var targets []Target
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		for _, arg := range args {
			kind, name, _ := strings.Cut(arg, "/")
			if kind == "" || name == "" || strings.ContainsAny(kind+name, "/,") {
				return nil, fmt.Errorf("%q is not TYPE/NAME, as in deploy/nginx", arg)
			}
			targets = append(targets, Target{kind, name})
		}
		return slices.Compact(targets), nil
	}
	if len(args) == 0 {
		return nil, nil
	}
	kinds, names := strings.Split(args[0], ","), args[1:]
	if slices.Contains(kinds, "") || slices.Contains(names, "") {
		return nil, errors.New("a type or a name is empty")
	}
	if len(names) == 0 {
		names = []string{""}
	}
	for _, kind := range kinds {
		for _, name := range names {
			targets = append(targets, Target{kind, name})
		}
	}
	return slices.Compact(targets), nil
}
