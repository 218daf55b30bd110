package render

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/core/workload"
)

// PropagatesIfNamed is Propagates for an object that a policy with allowKubeSystem selects by name.
func PropagatesIfNamed(key workload.Key, object metav1.Object) (ok bool, why string) {
	if key.Namespace != metav1.NamespaceSystem {
		return Propagates(key, object)
	}
	for _, prefix := range controlPlaneObjects[key.GroupKind.String()] {
		if strings.HasPrefix(key.Name, prefix) {
			return false, "it belongs to the hub's own control plane"
		}
	}
	key.Namespace = "of-a-user" // every other rule holds as in any namespace
	return Propagates(key, object)
}

// controlPlaneObjects has by kind how the names begin of what a control plane keeps in kube-system.
var controlPlaneObjects = map[string][]string{
	"ConfigMap":                 {"extension-apiserver-authentication", "kube-apiserver-"},
	"Secret":                    {"bootstrap-token-"},
	"Lease.coordination.k8s.io": {"apiserver-", "kube-controller-manager", "kube-scheduler"},
}
