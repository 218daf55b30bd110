package rollout

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/workload"
)

// everyApplication, in a selector, stages each application as one.
const everyApplication = "*"

// Names reports whether any selector is for the kind.
func (p *Policy) Names(kind schema.GroupKind) bool {
	return slices.ContainsFunc(p.selectors, func(s policy.ResourceSelector) bool { return s.EveryKind() || kindOf(s) == kind })
}

func kindOf(s policy.ResourceSelector) schema.GroupKind {
	return schema.FromAPIVersionAndKind(s.APIVersion, s.Kind).GroupKind()
}

// Subject is what selectors see of a workload.
type Subject struct {
	workload.Key
	// Copies is the kind that the members get.
	Copies schema.GroupKind
	Labels map[string]string
	// Application is zero for an object that is no part of one.
	Application application.ID
	// Apart is true for a hook, and for configuration that is marked as unstaged. Only a selector of its kind stages it.
	Apart bool
}

// SubjectOf returns what selectors see of a hub object.
func SubjectOf(key workload.Key, copies schema.GroupKind, object metav1.Object) Subject {
	s := Subject{Key: key, Copies: copies, Labels: object.GetLabels()}
	s.Apart = application.IsHook(object) || IsConfig(copies) && object.GetAnnotations()[muster.UnstagedAnnotation] == "true"
	if mark, marked := application.Of(object); marked && !s.Apart {
		s.Application = mark.ID
	}
	return s
}

// copyKey is the key by which pods name a ConfigMap or Secret that is staged with them. It is zero for any other object.
func (s Subject) copyKey() workload.Key {
	if !IsConfig(s.Copies) || s.Apart {
		return workload.Key{}
	}
	return workload.Key{GroupKind: s.Copies, Namespace: s.Namespace, Name: s.Name}
}

// Select returns the policy that stages a workload, or nil. One in the workload's namespace outranks one for the whole hub;
// then the more specific selector; then the first name.
func Select(subject Subject, policies []*Policy) *Policy {
	var best *Policy
	var closest specificity
	for _, p := range policies {
		match := p.match(subject)
		if match == noMatch {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(p.Reach(), best.Reach()), cmp.Compare(match, closest), cmp.Compare(best.Name, p.Name)) > 0 {
			best, closest = p, match
		}
	}
	return best
}

// GroupOf returns the group in which the policy, which may be nil, stages a workload that it has won.
func (p *Policy) GroupOf(subject Subject) Group {
	if p == nil || subject.Application.Name == "" || !slices.ContainsFunc(p.selectors, func(s policy.ResourceSelector) bool {
		return s.Name == "" && (s.Application != "" || s.EveryKind()) && p.matchOne(s, subject) != noMatch
	}) {
		return Group{}
	}
	return Group{Policy: p.ID(), Application: subject.Application.String(), Namespace: cmp.Or(subject.Namespace, subject.Application.Namespace)}
}

type specificity int

const (
	noMatch specificity = iota
	byKind
	byEveryApplication
	byLabels
	byApplication
	byName
)

func (p *Policy) match(subject Subject) specificity {
	best := noMatch
	for _, s := range p.selectors {
		best = max(best, p.matchOne(s, subject))
	}
	return best
}

func (p *Policy) matchOne(s policy.ResourceSelector, subject Subject) specificity {
	switch {
	case !p.reaches(s, subject), s.Name != "" && s.Name != subject.Name:
		return noMatch
	case s.Name != "":
		return byName
	}
	match := byKind
	switch app := subject.Application.Name; {
	case s.Application == "":
	case s.Application == everyApplication && app != "":
		match = byEveryApplication
	case s.Application == app:
		match = byApplication
	default:
		return noMatch
	}
	if s.LabelSelector == nil {
		return match
	}
	// A selector that cannot be read makes the policy invalid, which must hold its workloads rather than free them.
	if selector, err := metav1.LabelSelectorAsSelector(s.LabelSelector); err != nil || selector.Matches(labels.Set(subject.Labels)) {
		return max(match, byLabels)
	}
	return noMatch
}

// reaches reports whether a selector is for the subject's kind and namespace.
func (p *Policy) reaches(s policy.ResourceSelector, subject Subject) bool {
	if kind := kindOf(s); s.EveryKind() && subject.Apart || !s.EveryKind() && kind != subject.GroupKind && kind != subject.Copies {
		return false
	}
	if reach := p.Reach(); reach != "" {
		return reach == subject.Namespace
	}
	return s.Namespace == "" || s.Namespace == subject.Namespace || s.Application != "" && s.Namespace == subject.Application.Namespace
}
