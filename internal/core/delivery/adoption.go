package delivery

import (
	"encoding/json"
	"slices"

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
			staying[field] = rest
		}
	}
	if len(staying) == 0 {
		return fields, nil
	}
	if len(metadata) == 0 {
		delete(owned, "f:metadata") // an empty set would claim it whole
	}
	return owned.encode(), fieldSet{"f:metadata": staying}.encode()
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
