package desired

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

// override applies the overrides, which also see the hub object's conflict-resolution annotation. It returns what they make of that.
func (r *renderer) override(object *unstructured.Unstructured, overrides []workload.Override) (*unstructured.Unstructured, string, error) {
	const key = work.ConflictResolutionAnnotation
	onHub := r.workload.ConflictResolution
	if onHub != "" {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: onHub}))
	}
	object, err := render.Apply(object, overrides)
	if err != nil || overrides[0].Federated() {
		return object, "", err
	}
	annotations := object.GetAnnotations()
	overridden := annotations[key]
	if onHub != "" {
		if delete(annotations, key); len(annotations) == 0 {
			annotations = nil
		}
		object.SetAnnotations(annotations)
	}
	return object, overridden, nil
}

// keepsReplicas reports whether the count of an existing copy is its member's. In KubeFed an override outranks
// retainReplicas, and so does a preference, which works through overrides there.
func (r *renderer) keepsReplicas(object *unstructured.Unstructured, overrides []workload.Override) bool {
	if !r.workload.RetainReplicas {
		return r.workload.Source.GroupKind() == r.workload.Type.GroupKind() && object.GetLabels()[work.RetainReplicasLabel] == "true"
	}
	path := r.kind.ReplicasPath()
	if path == nil {
		path = []string{"spec", "replicas"}
	}
	pointer := "/" + strings.Join(path, "/")
	return r.workload.Preference == nil && !slices.ContainsFunc(overrides, func(o workload.Override) bool { return o.Sets(pointer) })
}
