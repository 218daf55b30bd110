package join

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"muster.dev/muster/api/karmada/cluster"
)

// Certificates returns the certificates in a PEM text, and leaves out all else, such as a key.
func Certificates(text []byte) (bundle []byte, err error) {
	found, err := cert.ParseCertsPEM(text)
	for _, c := range found {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: c.Raw})...)
	}
	return bundle, err
}

// Trust replaces the certificate authorities by which the hub knows a member. It asks nothing of the member.
func Trust(ctx context.Context, config *rest.Config, name string, bundle []byte) error {
	hub, err := connect(ctx, "hub", config)
	if err != nil {
		return err
	}
	fleet, err := hub.fleet(ctx)
	if err != nil {
		return err
	}
	registration := fleet.named(name)
	patch := func(spec string) error {
		_, err := hub.clientFor(registration.Kind).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{})
		return err
	}
	switch {
	case registration == nil:
		return fmt.Errorf("the hub at %s has no member named %s: `muster clusters` lists them", hub.host, name)
	case registration.Kind == kubeFedKind:
		return patch(fmt.Sprintf(`{"caBundle":%q,"disabledTLSValidations":null}`, base64.StdEncoding.EncodeToString(bundle)))
	case registration.Spec.SyncMode == cluster.Pull || registration.Spec.SecretRef == nil:
		return fmt.Errorf("the hub does not dial %s: its agent does, with the agent's own kubeconfig", name)
	}
	ref := registration.Spec.SecretRef
	err = hub.editSecret(ctx, ref.Namespace, ref.Name, func(secret *corev1.Secret) error {
		secret.Data[cluster.CABundleKey] = bundle
		return nil
	})
	if err != nil || !registration.Spec.InsecureSkipTLSVerification {
		return err
	}
	return patch(`{"insecureSkipTLSVerification":null}`)
}
