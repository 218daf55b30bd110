package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/workload"
)

// Apply returns a copy of the template with the overrides applied in order. Its errors quote no value of the object.
func Apply(template *unstructured.Unstructured, overrides []workload.Override) (*unstructured.Unstructured, error) {
	object := template.DeepCopy()
	if len(overrides) == 0 {
		return object, nil
	}
	for _, override := range overrides {
		err := applyOne(object, &override)
		if err == nil {
			err = checkMetadata(template, object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", override.Source, err)
		}
	}
	delete(object.Object, "status")
	maps.DeleteFunc(at(object.Object, "metadata"), func(name string, _ any) bool {
		return !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}, name)
	})
	dropKeys(object.Object, marks...)
	return object, nil
}

func applyOne(object *unstructured.Unstructured, override *workload.Override) error {
	o := &override.Overriders
	for i := range o.ImageOverrider {
		if err := overrideImage(object, &o.ImageOverrider[i]); err != nil {
			return err
		}
	}
	overrideList(object, "command", o.CommandOverrider)
	overrideList(object, "args", o.ArgsOverrider)
	overrideMap(object, "labels", o.LabelsOverrider)
	overrideMap(object, "annotations", o.AnnotationsOverrider)
	for _, field := range o.FieldOverrider {
		if err := overrideField(object, field); err != nil {
			return fmt.Errorf("fieldOverrider at %s: %w", field.FieldPath, err)
		}
	}
	return patchObject(object, allowAbsent(object, o.Plaintext, override.Federated()))
}

// checkMetadata looks at the outcome, because a patch can replace all of /metadata.
func checkMetadata(template, object *unstructured.Unstructured) error {
	if object.GetAPIVersion() != template.GetAPIVersion() || workload.KeyOf(object) != workload.KeyOf(template) {
		return errors.New("an override cannot change an object's apiVersion, kind, namespace or name")
	}
	for _, name := range []string{"labels", "annotations"} {
		if at(object.Object, "metadata")[name] == nil {
			continue
		}
		if _, _, err := unstructured.NestedStringMap(object.Object, "metadata", name); err != nil {
			return fmt.Errorf("/metadata/%s must map keys to strings; put numbers and booleans in quotes", name)
		}
	}
	return nil
}

func containers(object *unstructured.Unstructured) []fields {
	if path := policy.PodSpecPath(object.GetKind()); path != nil {
		return items(at(object.Object, path...), "containers")
	}
	return nil
}

func overrideImage(object *unstructured.Unstructured, o *policy.ImageOverrider) error {
	if o.Predicate != nil {
		if err := editString(object, o.Predicate.Path, o.Edit); err != nil {
			return fmt.Errorf("imageOverrider at %s: %w", o.Predicate.Path, err)
		}
		return nil
	}
	for _, container := range containers(object) {
		image, err := o.Edit(text(container, "image"))
		if err != nil {
			return fmt.Errorf("imageOverrider on container %q: %w", text(container, "name"), err)
		}
		container["image"] = image
	}
	return nil
}

func overrideList(object *unstructured.Unstructured, name string, overriders []policy.ListOverrider) {
	for _, o := range overriders {
		for _, container := range containers(object) {
			if text(container, "name") != o.ContainerName {
				continue
			}
			words, _ := container[name].([]any)
			for _, word := range o.Value {
				if o.Operator == policy.Add {
					words = append(words, word)
				} else {
					words = slices.DeleteFunc(words, func(w any) bool { return w == word })
				}
			}
			if container[name] = words; len(words) == 0 {
				delete(container, name)
			}
		}
	}
}

// overrideMap also makes sure that the map exists, since patches that were written for Karmada count on it.
func overrideMap(object *unstructured.Unstructured, name string, overriders []policy.MapOverrider) {
	entries := at(object.Object, "metadata", name)
	if entries == nil {
		entries = fields{}
		at(object.Object, "metadata")[name] = entries
	}
	for _, o := range overriders {
		for key, value := range o.Value {
			switch _, exists := entries[key]; {
			case o.Operator == policy.Remove:
				delete(entries, key)
			case o.Operator == policy.Add || exists:
				entries[key] = value
			}
		}
	}
}
