package undelivered

import (
	"regexp"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// PodNeeds are the core kinds that a pod may wait for.
var PodNeeds = []string{"ConfigMap", "PersistentVolumeClaim", "Secret", "ServiceAccount"}

// notFound matches what the kubelet, the scheduler and admission say of an object that is not there.
var notFound = regexp.MustCompile(`(?i)\b(` + strings.Join(PodNeeds, "|") + `)s? "([^"]+)" not found`)

// stallReasons are those under which a cause quotes Kubernetes. Under others it may quote the application, which proves nothing.
var stallReasons = []string{"FailedCreate", "FailedMount", "CreateContainerConfigError", "Unschedulable"}

// Lacked returns the object that a copy's verdict shows to be absent from its member. Kubernetes names one at a time.
func Lacked(namespace string, verdict muster.Verdict) (workload.Key, bool) {
	if verdict.State != muster.Degraded || !slices.Contains(stallReasons, verdict.Reason) {
		return workload.Key{}, false
	}
	match := notFound.FindStringSubmatch(verdict.Message)
	if match == nil || match[2] == "kube-root-ca.crt" { // every cluster makes its own
		return workload.Key{}, false
	}
	kind := PodNeeds[slices.IndexFunc(PodNeeds, func(kind string) bool { return strings.EqualFold(kind, match[1]) })]
	return coreKey(kind, namespace, match[2]), true
}

// Stalled reports whether a copy's pods may be waiting for an object.
func Stalled(verdict muster.Verdict) bool {
	_, lacks := Lacked("", verdict)
	return lacks || cannotPull(verdict)
}

// Suspects returns what else a stalled copy may be waiting for. The member may have any of them as its own.
func Suspects(verdict muster.Verdict, links Links) []workload.Key {
	if cannotPull(verdict) {
		return links.PullSecrets
	}
	return links.Required
}

func cannotPull(verdict muster.Verdict) bool {
	return verdict.State == muster.Degraded && verdict.Reason == "ImagePullBackOff"
}
