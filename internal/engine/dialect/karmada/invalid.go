package karmada

import (
	"fmt"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
)

// An API server without muster's admission can hold invalid policies. Ignoring one would hand its objects to another
// policy, or deliver them without their overrides, so it keeps what it selects and freezes that.

func keepPolicy(object *policy.PropagationPolicy) (*Policy, error) {
	p, invalid := NewPolicy(object)
	if invalid == nil {
		return p, nil
	}
	reference := work.PolicyReference{Kind: kindIn(object.Namespace, "PropagationPolicy"), Name: object.Name, Generation: object.Generation}
	return &Policy{
		PolicyReference: reference, Namespace: object.Namespace, Spec: object.Spec, selectors: parseLeniently(object.Spec.ResourceSelectors),
		invalid: fmt.Errorf("%s %s is invalid: %w", reference.Kind, object.Name, invalid),
	}, nil
}

func keepOverridePolicy(object *policy.OverridePolicy) (*OverridePolicy, error) {
	p, invalid := NewOverridePolicy(object)
	if invalid == nil {
		return p, nil
	}
	return &OverridePolicy{
		Namespace: object.Namespace, Name: object.Name, selectors: parseLeniently(object.Spec.ResourceSelectors),
		invalid: fmt.Errorf("%s %s is invalid: %w", kindIn(object.Namespace, "OverridePolicy"), object.Name, invalid),
	}, nil
}

// parseLeniently parses selectors, and if their labels cannot be read, leaves those out.
func parseLeniently(written []policy.ResourceSelector) selectors {
	parsed, err := parseSelectors(written)
	if err != nil {
		written = slices.Clone(written)
		for i := range written {
			written[i].LabelSelector = nil
		}
		parsed, _ = parseSelectors(written) // only labels can fail
	}
	return parsed
}

func firstInvalid(p *Policy, overrides Overrides) error {
	if p != nil && p.invalid != nil {
		return p.invalid
	}
	for _, override := range overrides {
		if override.invalid != nil {
			return override.invalid
		}
	}
	return nil
}
