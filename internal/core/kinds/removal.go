package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HoldsData reports whether deleting an object of the kind loses data. One rule that says so is enough.
func (k *Kind) HoldsData() bool {
	return slices.ContainsFunc(k.rules, func(r *Rule) bool { return r.holdsData })
}

// MayDependOn reports whether Dependencies can ever name an object of another kind.
func (k *Kind) MayDependOn(other schema.GroupKind) bool {
	rule := k.first(func(r *Rule) bool { return r.dependencies != nil || r.podSpecPath != nil })
	switch {
	case rule.dependencies != nil:
		return true
	case rule.podSpecPath != nil:
		return other.Group == "" && slices.ContainsFunc(podReferences, func(ref reference) bool { return ref.kind == other.Kind })
	}
	return false
}
