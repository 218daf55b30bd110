package delivery

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// injectable is a field that a controller in the member may fill in. With a list, each of its named items has one.
type injectable struct {
	list string
	path []string
}

var injectables = map[string]injectable{
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   {"webhooks", []string{"clientConfig", "caBundle"}},
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": {"webhooks", []string{"clientConfig", "caBundle"}},

	"CustomResourceDefinition.apiextensions.k8s.io": {"", []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}},
	"APIService.apiregistration.k8s.io":             {"", []string{"spec", "caBundle"}},
	"ServiceAccount":                                {"", []string{"imagePullSecrets"}},
}

// Injectable reports whether a kind has a field that is an injector's once it has written it.
func Injectable(kind schema.GroupKind) bool {
	_, found := injectables[kind.String()]
	return found
}

// CountInjectable counts such fields that have a value. Ownership does not show that an injector has emptied one again.
func CountInjectable(object *unstructured.Unstructured) (filled int) {
	field, holders := injectablesIn(object)
	for _, holder := range holders {
		if value, _, _ := unstructured.NestedFieldNoCopy(holder, field.path...); !isEmpty(value) {
			filled++
		}
	}
	return filled
}

// OmitInjectable takes all such fields out of a manifest.
func OmitInjectable(manifest *unstructured.Unstructured) {
	field, holders := injectablesIn(manifest)
	for _, holder := range holders {
		unstructured.RemoveNestedField(holder, field.path...)
	}
}

// OmitInjected takes out of a manifest the fields that an injector has written in the copy, which is observed.
func (f Fields) OmitInjected(manifest, observed *unstructured.Unstructured) {
	f.eachInjected(manifest, observed, func(_, _ any) any { return nil })
}

// KeepInjected prepares a manifest to be applied over a copy, so that what an injector has written there survives.
// A list is sent only if the manifest has items to add to it.
func (f Fields) KeepInjected(manifest, observed *unstructured.Unstructured) {
	f.eachInjected(manifest, observed, func(wanted, injected any) any {
		wantedItems, _ := wanted.([]any)
		present, _ := injected.([]any)
		all := slices.Clone(present)
		for _, item := range wantedItems {
			if !slices.ContainsFunc(all, func(other any) bool { return reflect.DeepEqual(item, other) }) {
				all = append(all, item)
			}
		}
		if len(all) == len(present) {
			return nil
		}
		return all
	})
}

// eachInjected replaces each field of the manifest that holds another writer's value in the copy. nil removes it.
func (f Fields) eachInjected(manifest, observed *unstructured.Unstructured, replace func(wanted, injected any) any) {
	field, holders := injectablesIn(manifest)
	_, present := injectablesIn(observed)
	for name, holder := range holders {
		wanted, _, _ := unstructured.NestedFieldNoCopy(holder, field.path...)
		injected, _, _ := unstructured.NestedFieldNoCopy(present[name], field.path...)
		if isEmpty(wanted) || isEmpty(injected) || f.Cover(field.alone(name), nil) {
			continue
		}
		if value := replace(wanted, injected); value == nil {
			unstructured.RemoveNestedField(holder, field.path...)
		} else {
			_ = unstructured.SetNestedField(holder, value, field.path...) // the same path was just read
		}
	}
}

// injectablesIn returns an object's injectable field, and by name the parts of the object that its path starts from.
func injectablesIn(object *unstructured.Unstructured) (field injectable, holders map[string]map[string]any) {
	field, found := injectables[object.GroupVersionKind().GroupKind().String()]
	if !found {
		return field, nil
	}
	if field.list == "" {
		return field, map[string]map[string]any{"": object.Object}
	}
	holders = map[string]map[string]any{}
	list, _ := object.Object[field.list].([]any)
	for _, item := range list {
		holder, _ := item.(map[string]any)
		name, _ := holder["name"].(string)
		holders[name] = holder
	}
	return field, holders
}

// alone returns a manifest that sets only the field.
func (i injectable) alone(item string) map[string]any {
	holder := map[string]any{}
	_ = unstructured.SetNestedField(holder, true, i.path...) // nothing is in the way
	if i.list == "" {
		return holder
	}
	holder["name"] = item
	return map[string]any{i.list: []any{holder}}
}
