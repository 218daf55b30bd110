package kinds

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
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
	pod, err := k.podSpec(object.Object)
	if pod == nil {
		return nil, err
	}
	return slices.DeleteFunc(podDependencies(pod), madeFromClaimTemplate(object.Object)), nil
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

// needs collects dependencies in the core group.
type needs []Dependency

func (n *needs) add(kind, name string) {
	// Every namespace is given its own of these two.
	if name == "" || kind == "ServiceAccount" && name == "default" || kind == "ConfigMap" && name == "kube-root-ca.crt" {
		return
	}
	*n = append(*n, Dependency{APIVersion: "v1", Kind: kind, Name: name})
}

func podDependencies(pod *corev1.PodSpec) []Dependency {
	var n needs
	n.add("ServiceAccount", cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount))
	for _, secret := range pod.ImagePullSecrets {
		n.add("Secret", secret.Name)
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		n.addEnvironment(container.Env, container.EnvFrom)
	}
	for i := range pod.Volumes {
		n.addVolume(&pod.Volumes[i].VolumeSource)
		n.addDriverSecret(&pod.Volumes[i].VolumeSource)
	}
	return sortedSet(n)
}

func (n *needs) addEnvironment(variables []corev1.EnvVar, sources []corev1.EnvFromSource) {
	for _, variable := range variables {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			n.add("ConfigMap", from.ConfigMapKeyRef.Name)
		case from.SecretKeyRef != nil:
			n.add("Secret", from.SecretKeyRef.Name)
		}
	}
	for _, source := range sources {
		switch {
		case source.ConfigMapRef != nil:
			n.add("ConfigMap", source.ConfigMapRef.Name)
		case source.SecretRef != nil:
			n.add("Secret", source.SecretRef.Name)
		}
	}
}

func (n *needs) addVolume(volume *corev1.VolumeSource) {
	switch {
	case volume.ConfigMap != nil:
		n.add("ConfigMap", volume.ConfigMap.Name)
	case volume.Secret != nil:
		n.add("Secret", volume.Secret.SecretName)
	case volume.PersistentVolumeClaim != nil:
		n.add("PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			switch {
			case source.ConfigMap != nil:
				n.add("ConfigMap", source.ConfigMap.Name)
			case source.Secret != nil:
				n.add("Secret", source.Secret.Name)
			}
		}
	}
}

func (n *needs) addDriverSecret(volume *corev1.VolumeSource) {
	var secret *corev1.LocalObjectReference
	switch {
	case volume.AzureFile != nil:
		n.add("Secret", volume.AzureFile.SecretName)
	case volume.CSI != nil:
		secret = volume.CSI.NodePublishSecretRef
	case volume.CephFS != nil:
		secret = volume.CephFS.SecretRef
	case volume.Cinder != nil:
		secret = volume.Cinder.SecretRef
	case volume.FlexVolume != nil:
		secret = volume.FlexVolume.SecretRef
	case volume.ISCSI != nil:
		secret = volume.ISCSI.SecretRef
	case volume.RBD != nil:
		secret = volume.RBD.SecretRef
	case volume.ScaleIO != nil:
		secret = volume.ScaleIO.SecretRef
	case volume.StorageOS != nil:
		secret = volume.StorageOS.SecretRef
	}
	if secret != nil {
		n.add("Secret", secret.Name)
	}
}

func ingressDependencies(ingress fields) ([]Dependency, error) {
	var n needs
	for _, tls := range ingress.list("spec", "tls") {
		n.add("Secret", tls.text("secretName"))
	}
	return n, nil
}
