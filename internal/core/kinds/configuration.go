package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ConfigKey is one key of a ConfigMap or Secret.
type ConfigKey struct{ Kind, Name, Key string }

// IsConfig reports whether the dependency is one ConfigMap or Secret.
func (d Dependency) IsConfig() bool {
	return d.APIVersion == "v1" && d.Name != "" && (d.Kind == "ConfigMap" || d.Kind == "Secret")
}

// HasPodTemplate reports whether a rule says where the kind has one.
func (k *Kind) HasPodTemplate() bool {
	return k.first(func(r *Rule) bool { return r.podSpecPath != nil }) != noRule
}

// RequiredKeys lists the keys without which the kubelet starts no pod of the object.
func (k *Kind) RequiredKeys(object *unstructured.Unstructured) (keys []ConfigKey) {
	pod := k.podSpec(object.Object)
	require := func(kind string, source fields, nameField string, items ...fields) {
		if source == nil || source.flag("optional") {
			return
		}
		for _, item := range items {
			keys = append(keys, ConfigKey{kind, source.text(nameField), item.text("key")})
		}
	}
	for _, container := range slices.Concat(pod.list("initContainers"), pod.list("containers")) {
		for _, variable := range container.list("env") {
			configMap, secret := variable.at("valueFrom", "configMapKeyRef"), variable.at("valueFrom", "secretKeyRef")
			require("ConfigMap", configMap, "name", configMap)
			require("Secret", secret, "name", secret)
		}
	}
	for _, volume := range pod.list("volumes") {
		require("ConfigMap", volume.at("configMap"), "name", volume.list("configMap", "items")...)
		require("Secret", volume.at("secret"), "secretName", volume.list("secret", "items")...)
		for _, source := range volume.list("projected", "sources") {
			require("ConfigMap", source.at("configMap"), "name", source.list("configMap", "items")...)
			require("Secret", source.at("secret"), "name", source.list("secret", "items")...)
		}
	}
	return keys
}
