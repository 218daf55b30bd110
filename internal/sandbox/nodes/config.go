package nodes

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/ptr"
)

// configs are the ConfigMaps and Secrets of one namespace. Its errors are the kubelet's.
type configs struct {
	configMaps corelisters.ConfigMapNamespaceLister
	secrets    corelisters.SecretNamespaceLister
}

// environment fails if the container needs a variable from something that is not there.
func (c configs) environment(container *corev1.Container) (err error) {
	for _, from := range container.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			err = cmp.Or(err, c.configMap(ref.Name, "", ref.Optional))
		}
		if ref := from.SecretRef; ref != nil {
			err = cmp.Or(err, c.secret(ref.Name, "", ref.Optional))
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			err = cmp.Or(err, c.configMap(ref.Name, ref.Key, ref.Optional))
		}
		if ref := from.SecretKeyRef; ref != nil {
			err = cmp.Or(err, c.secret(ref.Name, ref.Key, ref.Optional))
		}
	}
	return err
}

// mount fails if the volume is made from something that is not there.
func (c configs) mount(volume *corev1.Volume) (err error) {
	switch {
	case volume.ConfigMap != nil:
		return c.configMap(volume.ConfigMap.Name, "", volume.ConfigMap.Optional)
	case volume.Secret != nil:
		return c.secret(volume.Secret.SecretName, "", volume.Secret.Optional)
	// The service account's volume is left out: in a new namespace it would fail for a moment, by chance.
	case volume.Projected != nil && !strings.HasPrefix(volume.Name, "kube-api-access-"):
		for _, source := range volume.Projected.Sources {
			if ref := source.ConfigMap; ref != nil {
				err = cmp.Or(err, c.configMap(ref.Name, "", ref.Optional))
			}
			if ref := source.Secret; ref != nil {
				err = cmp.Or(err, c.secret(ref.Name, "", ref.Optional))
			}
		}
	}
	return err
}

func (c configs) configMap(name, key string, optional *bool) error {
	if ptr.Deref(optional, false) {
		return nil
	}
	configMap, err := c.configMaps.Get(name)
	if err != nil {
		return err
	}
	return requireKey(configMap.Data, key, "ConfigMap", configMap)
}

func (c configs) secret(name, key string, optional *bool) error {
	if ptr.Deref(optional, false) {
		return nil
	}
	secret, err := c.secrets.Get(name)
	if err != nil {
		return err
	}
	return requireKey(secret.Data, key, "Secret", secret)
}

func requireKey[V any](data map[string]V, key, kind string, object metav1.Object) error {
	if _, ok := data[key]; ok || key == "" {
		return nil
	}
	return fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, object.GetNamespace(), object.GetName())
}
