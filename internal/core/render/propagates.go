package render

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/workload"
)

// localKinds describe the cluster that they are in, and mean nothing in another.
var localKinds = []string{
	"Event", "Event.events.k8s.io", "Node", "ComponentStatus",
	"IPAddress.networking.k8s.io", "ServiceCIDR.networking.k8s.io",
	"CSINode.storage.k8s.io", "VolumeAttachment.storage.k8s.io", "ResourceSlice.resource.k8s.io",
	"CertificateSigningRequest.certificates.k8s.io", "PodCertificateRequest.certificates.k8s.io",
	"StorageVersion.internal.apiserver.k8s.io",
}

// Propagates reports whether an object may leave the hub, and if not, why.
func Propagates(key workload.Key, object metav1.Object) (ok bool, why string) {
	kind := key.GroupKind.String()
	_, definedGroup, _ := strings.Cut(key.Name, ".")
	switch {
	case Reserved(key.Namespace):
		return false, "nothing leaves the reserved namespace " + key.Namespace
	case kind == "Namespace" && Reserved(key.Name):
		return false, "the namespace " + key.Name + " is reserved"
	case ownGroup(key.Group), kind == "CustomResourceDefinition.apiextensions.k8s.io" && ownGroup(definedGroup):
		return false, "it is part of the hub's own API"
	case key.Group == "rbac.authorization.k8s.io" && key.Namespace == "" && strings.HasPrefix(key.Name, "muster:"):
		return false, "names that start with muster: are the hub's own"
	case slices.Contains(localKinds, kind):
		return false, "a " + key.Kind + " describes only the cluster that it is in"
	case (kind == "Secret" || kind == "ConfigMap") && strings.HasPrefix(key.Name, "sh.helm.release."):
		return false, "it is Helm's record of a release on the hub"
	case (kind == "Secret" || kind == "ControllerRevision.apps") && strings.HasPrefix(key.Name, muster.RevisionPrefix):
		return false, "it is muster's record of a revision"
	case application.HubOnly(object):
		return false, "it is marked " + application.HubOnlyMark
	case (kind == "ReplicaSet.apps" || kind == "ControllerRevision.apps") && isHistory(object):
		return false, "it is a workload's revision history, and every cluster keeps its own"
	case builtIn(kind, key, object):
		return false, "every cluster makes its own"
	}
	return true, ""
}

func isHistory(object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return object.GetLabels()[muster.HistoryOfLabel] != "" || owner != nil && owner.APIVersion == "apps/v1"
}

// Reserved reports whether a namespace is a cluster's or a control plane's own. It covers kube-federation-system too.
func Reserved(namespace string) bool {
	return namespace == muster.SystemNamespace || strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "karmada-")
}

// karmadaGroups are those of a Karmada control plane. Any other group under karmada.io is a user's.
var karmadaGroups = []string{"apps", "autoscaling", "cluster", "config", "networking", "policy", "remedy", "search", "work"}

func ownGroup(group string) bool {
	if name, found := strings.CutSuffix(group, ".karmada.io"); found {
		return slices.Contains(karmadaGroups, name)
	}
	return strings.HasSuffix("."+group, ".muster.dev") || strings.HasSuffix("."+group, ".kubefed.io")
}

// builtIn reports whether an API server, or one of its controllers, makes the object for itself.
func builtIn(kind string, key workload.Key, object metav1.Object) bool {
	switch kind {
	case "Namespace":
		return key.Name == metav1.NamespaceDefault
	case "Service", "Endpoints", "EndpointSlice.discovery.k8s.io":
		return key.Namespace == metav1.NamespaceDefault && key.Name == "kubernetes"
	case "ConfigMap":
		return key.Name == "kube-root-ca.crt"
	case "PriorityClass.scheduling.k8s.io":
		return strings.HasPrefix(key.Name, "system-")
	case "ClusterTrustBundle.certificates.k8s.io":
		return strings.HasPrefix(key.Name, "kubernetes.io:")
	case "APIService.apiregistration.k8s.io":
		return object.GetLabels()["kube-aggregator.kubernetes.io/automanaged"] != ""
	}
	switch key.Group {
	case "rbac.authorization.k8s.io":
		return object.GetLabels()["kubernetes.io/bootstrapping"] != ""
	case "flowcontrol.apiserver.k8s.io":
		return object.GetAnnotations()["apf.kubernetes.io/autoupdate-spec"] != ""
	}
	return false
}
