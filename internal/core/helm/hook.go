package helm

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
)

// HookKeys returns the hooks of a release in a namespace. A cluster-scoped one is given that namespace too, as Helm does.
func (r *Release) HookKeys(namespace string) (keys []workload.Key) {
	var aliases text.Aliases
	for _, manifest := range r.HookManifests() {
		var head struct {
			metav1.TypeMeta
			Metadata struct{ Namespace, Name string }
		}
		if aliases.Add([]byte(manifest)) == nil && yaml.Unmarshal([]byte(manifest), &head) == nil {
			kind := head.GroupVersionKind().GroupKind()
			keys = append(keys, workload.Key{GroupKind: kind, Namespace: cmp.Or(head.Metadata.Namespace, namespace), Name: head.Metadata.Name})
		}
	}
	return keys
}

// Awaits reports whether an object is a hook whose end Helm waits for. It goes on as soon as it has created any other.
func Awaits(kind schema.GroupKind, object metav1.Object) bool {
	return application.IsHelmHook(object) && (kind == schema.GroupKind{Group: "batch", Kind: "Job"} || kind == schema.GroupKind{Kind: "Pod"})
}

// Timing says whether a hook's events come before Helm changes the release's other objects, after, or both.
func Timing(hook metav1.Object) (before, after bool) {
	events := strings.Split(hook.GetAnnotations()[application.HelmHookAnnotation], ",")
	early := func(event string) bool { return strings.HasPrefix(strings.ToLower(strings.TrimSpace(event)), "pre-") }
	return slices.ContainsFunc(events, early), slices.ContainsFunc(events, func(event string) bool { return !early(event) })
}

// DeletedOnFailure reports whether Helm deletes a hook that has failed, or that it has given up on.
func DeletedOnFailure(hook metav1.Object) bool {
	return strings.Contains(hook.GetAnnotations()["helm.sh/hook-delete-policy"], "hook-failed")
}

// RecordsFailure reports whether an object is Helm's record of a revision that has failed.
func RecordsFailure(kind schema.GroupKind, object metav1.Object) bool {
	labels := object.GetLabels()
	return kind.Group == "" && labels["owner"] == "helm" && labels["status"] == "failed"
}
