// Package kinds says what one object means: its state, its counters, and what it needs.
package kinds

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// Rule answers some of the questions about some kinds. A nil or empty answer is left to the rule that it outranks.
type Rule struct {
	name    string
	targets []muster.TypeTarget

	// judge returns the zero Verdict to leave an object to the next rule.
	judge    func(*subject) muster.Verdict
	inert    bool
	count    func(*subject) (*muster.Replicas, error)
	finished func(*subject) (bool, error)

	holdsData bool

	replicasPath []string
	podSpecPath  []string
	podSelector  func(fields) labels.Selector
	dependencies func(fields) ([]Dependency, error)

	demand      func(fields) (*Demand, error)
	setReplicas func(object fields, replicas int32) (fields, error)
	status      func(fields) (json.RawMessage, error)
	retain      func(desired, observed fields) (fields, error)
	aggregate   func(hub fields, items []work.ClusterStatus) (json.RawMessage, error)
}

// Name says where the rule comes from, such as "TypeRule/widgets".
func (r *Rule) Name() string { return r.name }

// Describes reports whether the rule is for a kind. A nil rule is for none.
func (r *Rule) Describes(gvk schema.GroupVersionKind) bool {
	return r != nil && r.matches(gvk) != noMatch
}

// match is how closely a rule's targets name a kind.
type match int

const (
	noMatch match = iota
	byWildcard
	byKindWithWildcardGroup
	byName
)

func (r *Rule) matches(gvk schema.GroupVersionKind) match {
	best := noMatch
	for _, target := range r.targets {
		if !glob(target.Group, gvk.Group) || len(target.Versions) > 0 && !slices.Contains(target.Versions, gvk.Version) {
			continue
		}
		for _, kind := range target.Kinds {
			switch {
			case kind == gvk.Kind && target.Group == gvk.Group:
				return byName
			case kind == gvk.Kind:
				best = byKindWithWildcardGroup
			case glob(kind, gvk.Kind):
				best = max(best, byWildcard)
			}
		}
	}
	return best
}

func glob(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
	return matched
}

// Rules is a set of rules. It is immutable, and safe for concurrent use.
type Rules struct {
	user        []*Rule
	genericOnly bool
}

// Default returns the built-in, bundled and generic rules.
func Default() *Rules { return &Rules{} }

// Generic returns the generic rule alone, so that it can be measured.
func Generic() *Rules { return &Rules{genericOnly: true} }

// With returns r and the user's rules, which outrank those that muster ships.
// Among users' rules the closer match wins, then the later call, then the name that sorts first.
func (r *Rules) With(user ...*Rule) *Rules {
	sorted := slices.SortedStableFunc(slices.Values(user), func(a, b *Rule) int { return cmp.Compare(a.name, b.name) })
	return &Rules{user: append(sorted, r.user...), genericOnly: r.genericOnly}
}

// For returns the rules of one kind. crd is nil for a built-in kind, and where the definition is not at hand.
func (r *Rules) For(gvk schema.GroupVersionKind, crd *Schema) *Kind {
	rules := closestFirst(r.user, gvk)
	if !r.genericOnly {
		if rule := builtIn(gvk.GroupKind()); rule != nil {
			return &Kind{rules: append(rules, rule)}
		}
		rules = slices.Concat(rules, bundled(gvk), bundledDependencies(gvk.GroupKind()))
	}
	return &Kind{rules: append(rules, generic(crd))}
}

func closestFirst(rules []*Rule, gvk schema.GroupVersionKind) []*Rule {
	var matching []*Rule
	for _, rule := range rules {
		if rule.Describes(gvk) {
			matching = append(matching, rule)
		}
	}
	slices.SortStableFunc(matching, func(a, b *Rule) int { return cmp.Compare(b.matches(gvk), a.matches(gvk)) })
	return matching
}
