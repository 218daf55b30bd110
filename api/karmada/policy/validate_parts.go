package policy

import "k8s.io/apimachinery/pkg/util/validation/field"

// ValidateSelectors checks resource selectors that another kind of policy embeds. The namespace "" reaches the whole hub.
func ValidateSelectors(path *field.Path, selectors []ResourceSelector, namespace string) (warnings []string, errs field.ErrorList) {
	r := &review{}
	if len(selectors) == 0 {
		r.refuse(field.Required(path, "select at least one kind"))
	}
	each(r, path, selectors, MaxEntries, func(path *field.Path, s *ResourceSelector) { r.resourceSelector(path, s, namespace) })
	return r.warnings, r.errs
}

// Validate checks an affinity that another kind of policy embeds. It may be nil.
func (a *ClusterAffinity) Validate(path *field.Path) field.ErrorList {
	r := &review{}
	r.affinity(path, a)
	return r.errs
}
