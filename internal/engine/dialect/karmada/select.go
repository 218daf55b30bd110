package karmada

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/workload"
)

// Subject is what selectors see of a hub object. They choose it whichever version of its kind they name.
type Subject struct {
	workload.Key
	Labels map[string]string
	// Application is the one that its marks name, and Releases are those that have it as a hook.
	Application application.ID
	Releases    []application.ID
	// Owned is true for what a controller made from another object. Each member's controller makes its own.
	Owned bool
}

// Policy is a valid propagation policy of either kind.
type Policy struct {
	work.PolicyReference
	// Namespace is empty for a ClusterPropagationPolicy.
	Namespace string
	Created   time.Time
	Spec      policy.PropagationSpec
	// PruneRetained lets implied removals take data too.
	PruneRetained bool

	selectors selectors
	// invalid is set for a stored policy that admission would refuse.
	invalid error
}

// NewPolicy prepares a policy of either kind, or says why it is invalid.
func NewPolicy(object *policy.PropagationPolicy) (*Policy, error) {
	if _, errs := object.Spec.Validate(object.Namespace); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	parsed, err := parseSelectors(object.Spec.ResourceSelectors)
	if err != nil {
		return nil, err
	}
	return &Policy{
		PolicyReference: work.PolicyReference{Kind: kindIn(object.Namespace, "PropagationPolicy"), Name: object.Name, Generation: object.Generation},
		Namespace:       object.Namespace,
		Created:         object.CreationTimestamp.Time,
		Spec:            object.Spec,
		PruneRetained:   object.Annotations[muster.PruneRetainedAnnotation] == "true",
		selectors:       parsed,
	}, nil
}

// Selects reports whether the policy's selectors choose an object.
func (p *Policy) Selects(object Subject) bool { return p.match(object) != noMatch }

func (p *Policy) match(object Subject) specificity {
	if !reaches(p.Namespace, object) {
		return noMatch
	}
	return p.selectors.match(object)
}

// Select returns the policy that is to hold an object, or nil. The holder is the one that held it last, if any.
func Select(object Subject, holder *work.PolicyReference, policies []*Policy) *Policy {
	if object.Namespace == metav1.NamespaceSystem {
		// No other policy could deliver it, whatever its rank.
		allowed := slices.DeleteFunc(slices.Clone(policies), func(p *Policy) bool { return !p.namesInKubeSystem(object) })
		if len(allowed) > 0 {
			policies = allowed
		}
	}
	var held *Policy
	var claims []claim
	for _, p := range policies {
		match := p.match(object)
		if match == noMatch {
			continue
		}
		claims = append(claims, claim{p, match})
		if holder != nil && p.Kind == holder.Kind && p.Name == holder.Name {
			held = p
		}
	}
	var best claim
	for _, c := range claims {
		if (held == nil || c.preempts(held)) && (best.Policy == nil || c.outranks(best)) {
			best = c
		}
	}
	return cmp.Or(best.Policy, held)
}

// claim is a policy that selects an object.
type claim struct {
	*Policy
	specificity specificity
}

func (c claim) outranks(other claim) bool {
	return cmp.Or(c.compareRank(other.Policy), cmp.Compare(c.specificity, other.specificity), cmp.Compare(other.Name, c.Name)) > 0
}

func (c claim) preempts(holder *Policy) bool {
	return c.Spec.Preemption == policy.PreemptAlways && c.specificity == byName && c.compareRank(holder) > 0
}

// compareRank puts a namespaced policy above a cluster-wide one, whose namespace is empty, and then goes by priority.
func (p *Policy) compareRank(other *Policy) int {
	return cmp.Or(cmp.Compare(p.Namespace, other.Namespace), cmp.Compare(p.Spec.Priority, other.Spec.Priority))
}

func kindIn(namespace, kind string) string {
	if namespace == "" {
		return "Cluster" + kind
	}
	return kind
}

func reaches(policyNamespace string, object Subject) bool {
	return policyNamespace == "" || policyNamespace == object.Namespace
}

// specificity says how closely a selector describes an object.
type specificity int

const (
	noMatch specificity = iota
	byDefault
	byKind
	// byMembership is by application, or by labels without a kind.
	byMembership
	byLabels
	byName
)

type selector struct {
	namespace, name, application string
	labels                       labels.Selector // nil for none
	everyKind                    bool
}

// selectors are by kind. Those for every kind are under the empty one.
type selectors map[schema.GroupKind][]selector

func (all selectors) of(kind schema.GroupKind) []selector {
	if every := all[schema.GroupKind{}]; len(every) > 0 {
		return slices.Concat(all[kind], every)
	}
	return all[kind]
}

func parseSelectors(written []policy.ResourceSelector) (selectors, error) {
	parsed := selectors{}
	for _, w := range written {
		s := selector{namespace: w.Namespace, name: w.Name, application: w.Application, everyKind: w.EveryKind()}
		if w.LabelSelector != nil {
			var err error
			if s.labels, err = metav1.LabelSelectorAsSelector(w.LabelSelector); err != nil {
				return nil, err
			}
		}
		kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
		parsed[kind] = append(parsed[kind], s)
	}
	return parsed, nil
}

func (all selectors) match(object Subject) specificity {
	best := noMatch
	for _, s := range all.of(object.GroupKind) {
		best = max(best, s.match(object))
	}
	return best
}

func (s selector) match(object Subject) specificity {
	switch {
	case s.name != "" && s.name == object.Name && !s.everyKind && reaches(s.namespace, object):
		return byName
	case s.name != "",
		s.application == "" && !reaches(s.namespace, object),
		s.application != "" && !object.partOf(s.namespace, s.application),
		s.labels != nil && !s.labels.Matches(labels.Set(object.Labels)):
		return noMatch
	case !s.everyKind && s.labels != nil:
		return byLabels
	case !s.everyKind && s.application == "":
		return byKind
	case object.Owned, s.application == "" && s.labels == nil: // the latter is invalid, and must not freeze the whole hub
		return noMatch
	}
	return byMembership
}

// namesInKubeSystem reports whether the policy may take an object out of kube-system.
func (p *Policy) namesInKubeSystem(object Subject) bool {
	return p.Namespace == "" && p.Spec.AllowKubeSystem && slices.ContainsFunc(p.selectors[object.GroupKind], func(s selector) bool {
		return s.namespace == metav1.NamespaceSystem && s.match(object) == byName
	})
}
