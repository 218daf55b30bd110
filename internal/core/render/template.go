// Package render turns a hub object into the manifest for one cluster.
package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/muster"
)

// marks are set on a copy by muster alone.
var marks = []string{muster.HubLabel, muster.BindingAnnotation, muster.RevisionAnnotation, muster.SourceAnnotation}

// bookkeeping are the labels and annotations that describe an object's life on the hub. One that ends in "/" is a prefix.
var bookkeeping = []string{
	corev1.LastAppliedConfigAnnotation,
	"deployment.kubernetes.io/",
	"deprecated.daemonset.template.generation",
	"batch.kubernetes.io/job-tracking",
	"endpoints.kubernetes.io/last-change-trigger-time",

	// With these, the same tool in a member could take the copy for its own and prune it.
	"applyset.kubernetes.io/",
	"argocd.argoproj.io/tracking-id",
	"argocd.argoproj.io/installation-id",
	"config.k8s.io/owning-inventory",

	// An object that was exported from Karmada or KubeFed has these.
	"propagationpolicy.karmada.io/",
	"clusterpropagationpolicy.karmada.io/",
	"resourcebinding.karmada.io/",
	"clusterresourcebinding.karmada.io/",
	"work.karmada.io/",
	"resourcetemplate.karmada.io/uid",
	"resourcetemplate.karmada.io/generation",
	"resourcetemplate.karmada.io/managed-labels",
	"resourcetemplate.karmada.io/managed-annotations",
	"karmada.io/managed",
	"kubefed.io/managed",
}

// Template returns what the user said: a copy of a hub object without what the hub added to it.
// An object without a UID was never stored, so every address and port in it counts as chosen.
func Template(object *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(object.Object)
	delete(content, "status")
	delete(content, "metadata")
	t := (&unstructured.Unstructured{Object: content}).DeepCopy()
	t.SetName(object.GetName())
	t.SetNamespace(object.GetNamespace())
	t.SetLabels(object.GetLabels())
	t.SetAnnotations(object.GetAnnotations())

	if strip := strippers[object.GroupVersionKind().GroupKind()]; strip != nil {
		strip(t.Object, object)
	}
	dropKeys(t.Object, marks...)
	dropKeys(t.Object, bookkeeping...)
	return t
}

// dropKeys removes labels and annotations from an object or a pod template, and either map if it ends up empty.
func dropKeys(object fields, keys ...string) {
	metadata := at(object, "metadata")
	for _, name := range []string{"labels", "annotations"} {
		entries := at(metadata, name)
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			return slices.ContainsFunc(keys, func(k string) bool { return k == key || strings.HasSuffix(k, "/") && strings.HasPrefix(key, k) })
		})
		if len(entries) == 0 {
			delete(metadata, name)
		}
	}
}

// fields is a JSON object. A nil one reads as empty, and deleting from it does nothing.
type fields = map[string]any

// at returns the object at a path, to be changed in place.
func at(object fields, path ...string) fields {
	for _, name := range path {
		object, _ = object[name].(fields)
	}
	return object
}

// items returns the objects in a list, to be changed in place.
func items(object fields, name string) []fields {
	list, _ := object[name].([]any)
	objects := make([]fields, 0, len(list))
	for _, item := range list {
		if item, ok := item.(fields); ok {
			objects = append(objects, item)
		}
	}
	return objects
}

// dropItems removes some objects from a list, and the list if they were all of it.
func dropItems(object fields, name string, unwanted func(fields) bool) {
	list, _ := object[name].([]any)
	kept := slices.DeleteFunc(list, func(item any) bool {
		entry, _ := item.(fields)
		return unwanted(entry)
	})
	switch {
	case len(kept) > 0:
		object[name] = kept
	case len(list) > 0:
		delete(object, name)
	}
}

func text(object fields, name string) string {
	s, _ := object[name].(string)
	return s
}
