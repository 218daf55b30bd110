package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// RunsPods reports whether a rule shows that the object has replicas or pods of its own. An operator may run others for it.
// A DaemonSet's pods are part of their nodes, and do not count.
func (k *Kind) RunsPods(object *unstructured.Unstructured) bool {
	scales := k.first(func(r *Rule) bool { return r.demand != nil || r.replicasPath != nil }) != noRule
	return object.GetKind() != "DaemonSet" && (scales || k.RunsOnce() || k.podSpec(object.Object) != nil && !k.Inert())
}

// UsesData reports whether the object holds data, or its pods keep any in claims, which stay behind if it moves.
func (k *Kind) UsesData(object *unstructured.Unstructured) bool {
	dependencies, err := k.Dependencies(object)
	return k.HoldsData() || err != nil || len(fields(object.Object).list("spec", "volumeClaimTemplates")) > 0 ||
		slices.ContainsFunc(dependencies, func(d Dependency) bool { return d.Kind == "PersistentVolumeClaim" })
}
