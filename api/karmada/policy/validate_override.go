package policy

import (
	"regexp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var jsonPointer = regexp.MustCompile(`^(/([^~/]|~[01])*)+$`)

// identityPaths hold what makes an object the one that it is.
var identityPaths = []string{"/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"}

// Validate returns what muster ignores in the spec, and what it refuses. A cluster-wide policy has the namespace "".
func (s *OverrideSpec) Validate(namespace string) (warnings []string, errs field.ErrorList) {
	r, spec := &review{}, field.NewPath("spec")
	each(r, spec.Child("resourceSelectors"), s.ResourceSelectors, MaxEntries, func(path *field.Path, selector *ResourceSelector) {
		r.resourceSelector(path, selector, namespace)
	})
	if len(s.OverrideRules) > 0 && (s.TargetCluster != nil || !s.Overriders.empty()) {
		r.refuse(field.Forbidden(spec.Child("overrideRules"), "cannot be set beside spec.targetCluster or spec.overriders; move them into a rule"))
	}
	r.rule(spec, &OverrideRule{TargetCluster: s.TargetCluster, Overriders: s.Overriders})
	each(r, spec.Child("overrideRules"), s.OverrideRules, MaxEntries, r.rule)
	if s.editsContainers() {
		r.containerKinds(spec.Child("resourceSelectors"), s.ResourceSelectors)
	}
	return r.warnings, r.errs
}

// editsContainers reports whether an overrider has to find the containers by itself.
func (s *OverrideSpec) editsContainers() bool {
	return slices.ContainsFunc(append(slices.Clip(s.OverrideRules), OverrideRule{Overriders: s.Overriders}), func(rule OverrideRule) bool {
		o := &rule.Overriders
		return len(o.CommandOverrider)+len(o.ArgsOverrider) > 0 ||
			slices.ContainsFunc(o.ImageOverrider, func(image ImageOverrider) bool { return image.Predicate == nil })
	})
}

// containerKinds warns of custom kinds, which may well have containers, that those overriders pass over.
func (r *review) containerKinds(path *field.Path, selectors []ResourceSelector) {
	for i, s := range selectors[:min(len(selectors), MaxEntries)] {
		group, _, _ := strings.Cut(s.APIVersion, "/")
		if strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && PodSpecPath(s.Kind) == nil {
			r.warn(path.Index(i), "the image, command and args overriders find no containers in a "+s.Kind+"; use predicate.path or plaintext")
		}
	}
}

func (r *review) rule(path *field.Path, rule *OverrideRule) {
	r.affinity(path.Child("targetCluster"), rule.TargetCluster)
	o, path := &rule.Overriders, path.Child("overriders")
	each(r, path.Child("imageOverrider"), o.ImageOverrider, MaxEntries, r.imageOverrider)
	each(r, path.Child("commandOverrider"), o.CommandOverrider, MaxEntries, r.listOverrider)
	each(r, path.Child("argsOverrider"), o.ArgsOverrider, MaxEntries, r.listOverrider)
	each(r, path.Child("labelsOverrider"), o.LabelsOverrider, MaxEntries, func(path *field.Path, o *MapOverrider) {
		r.mapOverrider(path, o, metav1validation.ValidateLabels)
	})
	each(r, path.Child("annotationsOverrider"), o.AnnotationsOverrider, MaxEntries, func(path *field.Path, o *MapOverrider) {
		r.mapOverrider(path, o, apivalidation.ValidateAnnotations)
	})
	each(r, path.Child("fieldOverrider"), o.FieldOverrider, MaxEntries, r.fieldOverrider)
	each(r, path.Child("plaintext"), o.Plaintext, MaxEntries, func(path *field.Path, o *PlaintextOverrider) {
		r.objectPointer(path.Child("path"), o.Path)
		r.operation(path, o.Operator, o.Value != nil)
	})
}

func (r *review) pointer(path *field.Path, pointer string) {
	if !jsonPointer.MatchString(pointer) {
		r.refuse(field.Invalid(path, pointer, `must be a JSON Pointer such as /spec/replicas, with "~1" for a "/" in a key and "~0" for a "~"`))
	}
}

func (r *review) objectPointer(path *field.Path, pointer string) {
	r.pointer(path, pointer)
	if slices.Contains(identityPaths, pointer) {
		r.refuse(field.Forbidden(path, "an override cannot change an object's apiVersion, kind, namespace or name"))
	}
	if strings.HasPrefix(pointer+"/", "/status/") {
		r.warn(path, "a status is never sent to members")
	}
}

func (r *review) operation(path *field.Path, operator Operator, hasValue bool) {
	oneOf(r, path.Child("operator"), operator, Add, Remove, Replace)
	switch {
	case operator == Remove && hasValue:
		r.warn(path.Child("value"), "has no effect with the operator remove")
	case operator != Remove && !hasValue:
		r.refuse(field.Required(path.Child("value"), "add and replace need a value"))
	}
}

func (r *review) imageOverrider(path *field.Path, o *ImageOverrider) {
	before := len(r.errs)
	oneOf(r, path.Child("component"), o.Component, Registry, Repository, Tag)
	r.operation(path, o.Operator, o.Value != "")
	if o.Predicate != nil {
		r.objectPointer(path.Child("predicate", "path"), o.Predicate.Path)
	}
	if len(r.errs) > before || o.Operator == Remove {
		return
	}
	if _, err := o.Edit("registry.example/app:1"); err != nil {
		r.refuse(field.Invalid(path.Child("value"), o.Value, "is no valid "+strings.ToLower(string(o.Component))+" for an image"))
	}
}

func (r *review) listOverrider(path *field.Path, o *ListOverrider) {
	oneOf(r, path.Child("operator"), o.Operator, Add, Remove)
	if o.ContainerName == "" {
		r.refuse(field.Required(path.Child("containerName"), ""))
	}
}

func (r *review) mapOverrider(path *field.Path, o *MapOverrider, validate func(map[string]string, *field.Path) field.ErrorList) {
	oneOf(r, path.Child("operator"), o.Operator, Add, Remove, Replace)
	if o.Operator != Remove {
		r.refuse(validate(o.Value, path.Child("value"))...)
	}
}

func (r *review) fieldOverrider(path *field.Path, o *FieldOverrider) {
	r.objectPointer(path.Child("fieldPath"), o.FieldPath)
	if len(o.JSON) > 0 && len(o.YAML) > 0 {
		r.refuse(field.Forbidden(path.Child("yaml"), "cannot be set beside json"))
	}
	visit := func(path *field.Path, o *FieldOperation) {
		r.pointer(path.Child("subPath"), o.SubPath)
		r.operation(path, o.Operator, o.Value != nil)
	}
	each(r, path.Child("json"), o.JSON, MaxEntries, visit)
	each(r, path.Child("yaml"), o.YAML, MaxEntries, visit)
}
