package render

import (
	"bytes"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// strippers take out of a template what the hub's API server, admission or controllers put into the stored object.
var strippers = map[schema.GroupKind]func(template fields, stored *unstructured.Unstructured){
	{Kind: "Namespace"}:             stripNamespace,
	{Kind: "PersistentVolume"}:      stripVolume,
	{Kind: "PersistentVolumeClaim"}: stripClaim,
	{Kind: "Pod"}:                   stripPod,
	{Kind: "Secret"}:                stripSecret,
	{Kind: "Service"}:               stripService,
	{Kind: "ServiceAccount"}:        stripServiceAccount,

	{Group: "apps", Kind: "StatefulSet"}:                      stripStatefulSet,
	{Group: "batch", Kind: "Job"}:                             stripJob,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}: stripClusterRole,
}

// chosenIn returns a test for whether a client set a field. The API server allocates after it has noted the managers.
func chosenIn(stored *unstructured.Unstructured) func(path ...any) bool {
	if stored.GetUID() == "" {
		return func(...any) bool { return true }
	}
	owned := &fieldpath.Set{}
	for _, entry := range stored.GetManagedFields() {
		// This stand-in is given all fields of an object whose managers are unknown.
		if entry.FieldsV1 == nil || entry.Manager == "before-first-apply" {
			continue
		}
		var set fieldpath.Set
		if set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			owned = owned.Union(&set)
		}
	}
	return func(path ...any) bool {
		p, err := fieldpath.MakePath(path...)
		return err == nil && owned.Has(p)
	}
}

func stripService(t fields, stored *unstructured.Unstructured) {
	spec, chosen := at(t, "spec"), chosenIn(stored)
	// The hub never picks these by itself, so they are chosen even where no manager says so.
	deliberate := map[string]bool{
		"clusterIP":      text(spec, "clusterIP") == corev1.ClusterIPNone,
		"ipFamilyPolicy": text(spec, "ipFamilyPolicy") == string(corev1.IPFamilyPolicyPreferDualStack),
	}
	for _, name := range []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"} {
		if !deliberate[name] && !chosen("spec", name) {
			delete(spec, name)
		}
	}
	for _, port := range items(spec, "ports") {
		if !chosen("spec", "ports", fieldpath.KeyByFields("port", port["port"], "protocol", port["protocol"]), "nodePort") {
			delete(port, "nodePort")
		}
	}
}

func stripJob(t fields, stored *unstructured.Unstructured) {
	spec := at(t, "spec")
	if stored.GetUID() != "" {
		// The hub's Job expires and takes its copies along. A copy that expired unseen would be run again.
		delete(spec, "ttlSecondsAfterFinished")
	}
	if manual, _ := spec["manualSelector"].(bool); manual {
		return
	}
	delete(spec, "selector")
	generated := []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name"}
	dropKeys(at(spec, "template"), generated...)
	dropKeys(t, generated...) // a Job without labels is given its template's
}

func stripStatefulSet(t fields, _ *unstructured.Unstructured) {
	for _, claim := range items(at(t, "spec"), "volumeClaimTemplates") {
		delete(claim, "status")
	}
}

func stripNamespace(t fields, _ *unstructured.Unstructured) {
	delete(t, "spec")
	dropKeys(t, corev1.LabelMetadataName)
}

func stripClusterRole(t fields, _ *unstructured.Unstructured) {
	if t["aggregationRule"] != nil {
		delete(t, "rules")
	}
}

func stripServiceAccount(t fields, stored *unstructured.Unstructured) {
	dropItems(t, "secrets", func(secret fields) bool {
		suffix, ok := strings.CutPrefix(text(secret, "name"), stored.GetName()+"-token-")
		return ok && len(suffix) == 5
	})
}

func stripSecret(t fields, _ *unstructured.Unstructured) {
	if text(t, "type") != string(corev1.SecretTypeServiceAccountToken) {
		return
	}
	data := at(t, "data")
	for _, key := range []string{corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey} {
		delete(data, key)
	}
	if len(data) == 0 {
		delete(t, "data")
	}
	dropKeys(t, corev1.ServiceAccountUIDKey, "kubernetes.io/legacy-token-last-used", "kubernetes.io/legacy-token-invalid-since")
}

const boundByController = "pv.kubernetes.io/bound-by-controller"

func stripVolume(t fields, stored *unstructured.Unstructured) {
	spec := at(t, "spec")
	if stored.GetAnnotations()[boundByController] != "" {
		delete(spec, "claimRef")
	}
	delete(at(spec, "claimRef"), "uid")
	delete(at(spec, "claimRef"), "resourceVersion")
	dropKeys(t, boundByController)
}

func stripClaim(t fields, stored *unstructured.Unstructured) {
	if stored.GetAnnotations()[boundByController] != "" {
		delete(at(t, "spec"), "volumeName")
	}
	dropKeys(t, boundByController, "pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node",
		"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner")
}

// stripPod also undoes the admission plugins that a stock API server runs, for an engine that works against one.
func stripPod(t fields, stored *unstructured.Unstructured) {
	spec, chosen := at(t, "spec"), chosenIn(stored)
	delete(spec, "ephemeralContainers")
	for _, name := range []string{"priority", "preemptionPolicy", "overhead"} {
		if !chosen("spec", name) {
			delete(spec, name)
		}
	}
	isToken := func(volume fields) bool { return strings.HasPrefix(text(volume, "name"), "kube-api-access-") }
	dropItems(spec, "volumes", isToken)
	for _, container := range slices.Concat(items(spec, "containers"), items(spec, "initContainers")) {
		dropItems(container, "volumeMounts", isToken)
	}
	// The default tolerations stay: a member adds the same if they are absent, and a pod cannot lose any.

	for _, constraint := range items(spec, "topologySpreadConstraints") {
		unmergeLabelKeys(constraint)
	}
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		affinity := at(spec, "affinity", kind)
		for _, term := range items(affinity, "requiredDuringSchedulingIgnoredDuringExecution") {
			unmergeLabelKeys(term)
		}
		for _, weighted := range items(affinity, "preferredDuringSchedulingIgnoredDuringExecution") {
			unmergeLabelKeys(at(weighted, "podAffinityTerm"))
		}
	}
}

// unmergeLabelKeys removes what the API server made of a term's label keys. A member would refuse to add it again.
func unmergeLabelKeys(term fields) {
	match, _, _ := unstructured.NestedStringSlice(term, "matchLabelKeys")
	mismatch, _, _ := unstructured.NestedStringSlice(term, "mismatchLabelKeys")
	dropItems(at(term, "labelSelector"), "matchExpressions", func(test fields) bool {
		key, operator := text(test, "key"), text(test, "operator")
		return operator == "In" && slices.Contains(match, key) || operator == "NotIn" && slices.Contains(mismatch, key)
	})
}
