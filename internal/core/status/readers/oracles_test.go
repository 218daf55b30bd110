//go:build !race

package readers

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

type answer string

const (
	waits  answer = "waits"
	done   answer = "done"
	fails  answer = "fails"
	cannot answer = "cannot read it"
)

type reader struct {
	name string
	read func(*unstructured.Unstructured) answer
}

var rolloutStatus = reader{"kubectl rollout status", func(object *unstructured.Unstructured) answer {
	viewer, err := polymorphichelpers.StatusViewerFor(object.GroupVersionKind().GroupKind())
	if err != nil {
		return cannot
	}
	_, finished, err := viewer.Status(object, 0)
	switch {
	case err != nil && strings.Contains(err.Error(), "deadline"):
		return fails
	case err != nil:
		return cannot
	}
	return doneIf(finished)
}}

var kstatus = reader{"kstatus", func(object *unstructured.Unstructured) answer {
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return cannot
	case result.Status == status.FailedStatus:
		return fails
	}
	return doneIf(result.Status == status.CurrentStatus)
}}

// waitFor restates kubectl wait --for=condition, whose test is not exported. A condition that is bad news counts as failing.
func waitFor(kind string, met answer) reader {
	return reader{"kubectl wait for " + kind, func(object *unstructured.Unstructured) answer {
		conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
		for _, item := range conditions {
			if c := item.(fields); c["type"] == kind && c["status"] == "True" {
				observed, found, _ := unstructured.NestedInt64(c, "observedGeneration")
				if !found {
					observed, found, _ = unstructured.NestedInt64(object.Object, "status", "observedGeneration")
				}
				if !found || observed >= object.GetGeneration() {
					return met
				}
			}
		}
		return waits
	}}
}

// argo restates Argo CD's stock rules where they differ from kubectl's.
var argo = reader{"Argo CD", func(object *unstructured.Unstructured) answer {
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(object.Object, path...)
		return n
	}
	observed := number("status", "observedGeneration") >= object.GetGeneration()
	strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type")
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	addresses, _, _ := unstructured.NestedSlice(object.Object, "status", "loadBalancer", "ingress")
	switch kind := object.GetKind(); {
	case kind == "ReplicaSet" && observed && waitFor("ReplicaFailure", fails).read(object) == fails, phase == "Lost":
		return fails
	case kind == "ReplicaSet":
		return doneIf(observed && number("status", "availableReplicas") >= number("spec", "replicas"))
	case kind == "StatefulSet" && strategy == "OnDelete":
		return doneIf(observed && number("status", "readyReplicas") >= number("spec", "replicas"))
	case kind == "DaemonSet" && strategy == "OnDelete":
		return doneIf(observed)
	case kind == "Service" || kind == "Ingress":
		return doneIf(len(addresses) > 0)
	case kind == "PersistentVolumeClaim":
		return doneIf(phase == "Bound")
	}
	return rolloutStatus.read(object)
}}

func doneIf(finished bool) answer {
	if finished {
		return done
	}
	return waits
}
