package delivery

import (
	"encoding/json"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/muster"
)

// A member's own controllers never were an object's author, whatever fields they have come to share with it.
var memberControllers = []string{"kube-controller-manager", "kube-scheduler", "kubelet", "clusterrole-aggregation-controller"}

// PreviousWriters names the managers that muster replaces when it adopts an object: those that own part of the
// manifest's content. One that only added to the object, or labelled it, keeps its fields.
func PreviousWriters(entries []metav1.ManagedFieldsEntry, manifest map[string]any) []string {
	content := withoutIdentity(manifest)
	if len(content) > 1 {
		delete(content, "metadata")
	}
	var writers []string
	for _, entry := range entries {
		var owned fieldSet
		if entry.Subresource != "" || entry.Manager == muster.FieldManager || slices.Contains(memberControllers, entry.Manager) ||
			entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil || len(owned) == 0 {
			continue
		}
		overlaps := false
		owned.compare(content, func(found bool) { overlaps = overlaps || found })
		if overlaps {
			writers = append(writers, entry.Manager)
		}
	}
	return writers
}

// SplitForAdoption divides a previous writer's fields into those that muster takes over and those that stay the writer's,
// which are nil if there are none. Finalizers stay, and so do the annotations of a federated object's copy, as in KubeFed.
// So do the fields that the server fills in and lets nobody remove.
// One that the manifest itself sets is taken, so that the user can remove it later.
func SplitForAdoption(fields *metav1.FieldsV1, manifest *unstructured.Unstructured) (taken, left *metav1.FieldsV1) {
	var owned fieldSet
	if fields == nil || json.Unmarshal(fields.GetRawBytes(), &owned) != nil {
		return fields, nil
	}
	wanted := map[string][]string{"f:finalizers": nil}
	for _, finalizer := range manifest.GetFinalizers() {
		wanted["f:finalizers"] = append(wanted["f:finalizers"], owned.keyOf(finalizer))
	}
	if manifest.GetLabels()[federated.ManagedLabel] == "true" {
		wanted["f:annotations"] = nil
		for name := range manifest.GetAnnotations() {
			wanted["f:annotations"] = append(wanted["f:annotations"], "f:"+name)
		}
	}

	metadata, staying := owned["f:metadata"], fieldSet{}
	for field, keys := range wanted {
		if rest := metadata.removeAllBut(field, keys); len(rest) > 0 {
			staying.put(rest, "f:metadata", field)
		}
	}
	for _, path := range filledInForGood[manifest.GroupVersionKind().GroupKind().String()] {
		if _, set, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...); !set {
			owned.move(staying, path)
		}
	}
	if len(staying) == 0 {
		return fields, nil
	}
	if len(metadata) == 0 {
		delete(owned, "f:metadata") // an empty set would claim it whole
	}
	return owned.encode(), staying.encode()
}

// filledInForGood are, by kind, the immutable fields that a manifest may leave to the server and a previous writer may own.
var filledInForGood = map[string][][]string{
	"Job.batch": {
		{"spec", "selector"},
		{"spec", "template", "metadata", "labels", batchv1.ControllerUidLabel},
		{"spec", "template", "metadata", "labels", batchv1.JobNameLabel},
		{"spec", "template", "metadata", "labels", "controller-uid"},
		{"spec", "template", "metadata", "labels", "job-name"},
	},
	"PersistentVolumeClaim": {{"spec", "volumeName"}},
}

func (s fieldSet) put(value fieldSet, keys ...string) {
	for _, key := range keys[:len(keys)-1] {
		if s[key] == nil {
			s[key] = fieldSet{}
		}
		s = s[key]
	}
	s[keys[len(keys)-1]] = value
}

// move hands the field at a path, if the set has it, to another set. It reports whether it did.
func (s fieldSet) move(to fieldSet, path []string) bool {
	key := "f:" + path[0]
	child, owned := s[key]
	if !owned {
		return false
	}
	if len(path) == 1 {
		to[key] = child
		delete(s, key)
		return true
	}
	moved := fieldSet{}
	maps.Copy(moved, to[key])
	if !child.move(moved, path[1:]) {
		return false
	}
	to[key] = moved
	// An empty set, or one with only ".", would claim the parent whole.
	if _, self := child["."]; len(child) == 0 || self && len(child) == 1 {
		delete(s, key)
	}
	return true
}

// removeAllBut leaves only the given keys in one of the set's fields, and returns what it has removed.
func (s fieldSet) removeAllBut(field string, keys []string) fieldSet {
	removed := fieldSet{}
	for key, child := range s[field] {
		if !slices.Contains(keys, key) {
			removed[key] = child
			delete(s[field], key)
		}
	}
	if len(s[field]) == 0 {
		delete(s, field)
	}
	return removed
}

func (s fieldSet) encode() *metav1.FieldsV1 {
	encoded, _ := json.Marshal(s) // decoded JSON always encodes
	fields := &metav1.FieldsV1{}
	fields.SetRawBytes(encoded)
	return fields
}
