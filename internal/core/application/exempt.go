package application

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HubOnlyMark keeps an object on the hub, as a label or an annotation set to "true". It is never delivered, and never Missing.
const HubOnlyMark = "muster.dev/hub-only"

// HelmHookAnnotation lists with commas the events at which Helm creates an object, such as "pre-install".
const HelmHookAnnotation = "helm.sh/hook"

const argoHookAnnotation = "argocd.argoproj.io/hook"

// HubOnly reports whether the user has marked an object as meant for the hub.
func HubOnly(object metav1.Object) bool {
	return object.GetLabels()[HubOnlyMark] == "true" || object.GetAnnotations()[HubOnlyMark] == "true"
}

// Exempt reports whether an object is no part of any application whatever its marks, and is not missed in any member:
// one that is meant for the hub, Helm's record of a release, or the history that the hub keeps of a workload.
func Exempt(kind schema.GroupKind, object metav1.Object) bool {
	switch kind.String() {
	case "Secret", "ConfigMap":
		if isHelmRecord(object) {
			return true
		}
	case "ReplicaSet.apps", "ControllerRevision.apps":
		if metav1.GetControllerOfNoCopy(object) != nil {
			return true
		}
	}
	return HubOnly(object)
}

// IsHelmHook reports whether Helm makes an object at an event in a release's life. Helm gives it no release annotations.
func IsHelmHook(object metav1.Object) bool {
	return object.GetAnnotations()[HelmHookAnnotation] != ""
}

// IsHook reports whether an object is a hook of Helm's or Argo CD's. The tool that runs a hook judges it, and may leave it
// behind after a rollback or an uninstall, so it says nothing of how the application is now.
func IsHook(object metav1.Object) bool {
	argo := object.GetAnnotations()[argoHookAnnotation]
	return IsHelmHook(object) || argo != "" && argo != "Skip"
}
