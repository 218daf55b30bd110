package kinds

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Dependency is an object, or with Selector a set of them, in the namespace of the object that needs it.
type Dependency struct {
	APIVersion, Kind, Name string
	Selector               *metav1.LabelSelector
}

// Dependencies lists what an object needs beside it, sorted and without repeats.
func (k *Kind) Dependencies(object *unstructured.Unstructured) ([]Dependency, error) {
	rule := k.first(func(r *Rule) bool { return r.dependencies != nil || r.podSpecPath != nil })
	if rule.dependencies != nil {
		dependencies, err := rule.dependencies(object.Object)
		return sortedSet(dependencies), rule.blame(err)
	}
	return slices.DeleteFunc(podDependencies(k.podSpec(object.Object)), madeFromClaimTemplate(object.Object)), nil
}

// madeFromClaimTemplate finds the volumes that a StatefulSet replaces with claims of its own.
func madeFromClaimTemplate(object fields) func(Dependency) bool {
	templates := object.list("spec", "volumeClaimTemplates")
	return func(d Dependency) bool {
		return d.Kind == "PersistentVolumeClaim" &&
			slices.ContainsFunc(templates, func(t fields) bool { return t.text("metadata", "name") == d.Name })
	}
}

func sortedSet(dependencies []Dependency) []Dependency {
	slices.SortStableFunc(dependencies, func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(dependencies)
}

// reference is where objects of a core kind are named.
type reference struct{ kind, path string }

var (
	podReferences = []reference{
		{"ServiceAccount", "serviceAccountName"},
		{"ServiceAccount", "serviceAccount"},
		{"Secret", "imagePullSecrets.name"},
		{"PersistentVolumeClaim", "volumes.persistentVolumeClaim.claimName"},
		{"ConfigMap", "volumes.configMap.name"},
		{"ConfigMap", "volumes.projected.sources.configMap.name"},
		{"Secret", "volumes.secret.secretName"},
		{"Secret", "volumes.projected.sources.secret.name"},
		{"Secret", "volumes.csi.nodePublishSecretRef.name"},
		{"Secret", "volumes.azureFile.secretName"},
		{"Secret", "volumes.cephfs.secretRef.name"},
		{"Secret", "volumes.cinder.secretRef.name"},
		{"Secret", "volumes.flexVolume.secretRef.name"},
		{"Secret", "volumes.iscsi.secretRef.name"},
		{"Secret", "volumes.rbd.secretRef.name"},
		{"Secret", "volumes.scaleIO.secretRef.name"},
		{"Secret", "volumes.storageos.secretRef.name"},
	}
	containerReferences = []reference{
		{"ConfigMap", "env.valueFrom.configMapKeyRef.name"},
		{"ConfigMap", "envFrom.configMapRef.name"},
		{"Secret", "env.valueFrom.secretKeyRef.name"},
		{"Secret", "envFrom.secretRef.name"},
	}
	ingressReferences = []reference{{"Secret", "spec.tls.secretName"}}
)

// inEveryNamespace are made by each cluster for itself.
var inEveryNamespace = []Dependency{
	{APIVersion: "v1", Kind: "ServiceAccount", Name: "default"},
	{APIVersion: "v1", Kind: "ConfigMap", Name: "kube-root-ca.crt"},
}

func referencedBy(object fields, references []reference) []Dependency {
	var found []Dependency
	for _, ref := range references {
		for _, name := range valuesAt[string](map[string]any(object), splitPath(ref.path)) {
			if d := (Dependency{APIVersion: "v1", Kind: ref.kind, Name: name}); name != "" && !slices.Contains(inEveryNamespace, d) {
				found = append(found, d)
			}
		}
	}
	return found
}

// valuesAt follows a path through the items of any list on its way, and at "*" through every field.
func valuesAt[T any](value any, path []string) (values []T) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			values = append(values, valuesAt[T](item, path)...)
		}
		return values
	}
	if len(path) == 0 {
		if found, ok := value.(T); ok {
			return []T{found}
		}
		return nil
	}
	if path[0] == "*" {
		return valuesAt[T](slices.Collect(maps.Values(asFields(value))), path[1:])
	}
	return valuesAt[T](asFields(value)[path[0]], path[1:])
}

func podDependencies(pod fields) []Dependency {
	found := referencedBy(pod, podReferences)
	for _, container := range slices.Concat(pod.list("initContainers"), pod.list("containers")) {
		found = append(found, referencedBy(container, containerReferences)...)
	}
	return sortedSet(found)
}

func ingressDependencies(ingress fields) ([]Dependency, error) {
	return referencedBy(ingress, ingressReferences), nil
}
