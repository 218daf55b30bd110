package karmada

import (
	"cmp"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/workload"
)

// OverridePolicy is a valid override policy of either kind.
type OverridePolicy struct {
	// Namespace is empty for a ClusterOverridePolicy.
	Namespace, Name string

	source    string
	rules     []policy.OverrideRule
	selectors selectors
	// invalid is set for a stored policy that admission would refuse.
	invalid error
}

// NewOverridePolicy prepares a policy of either kind, or says why it is invalid.
func NewOverridePolicy(object *policy.OverridePolicy) (*OverridePolicy, error) {
	if _, errs := object.Spec.Validate(object.Namespace); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	parsed, err := parseSelectors(object.Spec.ResourceSelectors)
	if err != nil {
		return nil, err
	}
	return &OverridePolicy{
		Namespace: object.Namespace,
		Name:      object.Name,
		source:    kindIn(object.Namespace, "OverridePolicy") + "/" + object.Name,
		rules:     object.Spec.Rules(),
		selectors: parsed,
	}, nil
}

// Selects reports whether the policy's selectors choose an object.
func (p *OverridePolicy) Selects(object Subject) bool { return p.match(object) != noMatch }

func (p *OverridePolicy) match(object Subject) specificity {
	switch {
	case !reaches(p.Namespace, object):
		return noMatch
	case len(p.selectors) == 0:
		return byDefault
	default:
		return p.selectors.match(object)
	}
}

// Overrides are the policies that select one object, in the order in which they apply.
type Overrides []*OverridePolicy

// SelectOverrides orders the policies that select an object: cluster-wide first, then the less specific, then by name.
func SelectOverrides(object Subject, policies []*OverridePolicy) Overrides {
	var selected Overrides
	for _, p := range policies {
		if p.Selects(object) {
			selected = append(selected, p)
		}
	}
	slices.SortFunc(selected, func(a, b *OverridePolicy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.match(object), b.match(object)), cmp.Compare(a.Name, b.Name))
	})
	return selected
}

// Rules returns the policies' rules, in order. Several may have the same Source.
func (o Overrides) Rules() []workload.Override {
	var overrides []workload.Override
	for _, p := range o {
		for _, rule := range p.rules {
			overrides = append(overrides, workload.Override{Source: p.source, Clusters: rule.TargetCluster, Overriders: rule.Overriders})
		}
	}
	return overrides
}
