package join

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/client-go/util/retry"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube/token"
)

// storeCredential writes the member's Secret on the hub, unless that is as it should be.
func (j *joining) storeCredential(ctx context.Context) error {
	if j.CABundle == nil {
		trust := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: j.Member.CAFile, CAData: j.Member.CAData}}
		if err := rest.LoadTLSFiles(trust); err != nil {
			return fmt.Errorf("read the member's certificate authority: %w", err)
		}
		j.CABundle = trust.CAData
	}
	if err := j.hub.ensureNamespace(ctx, muster.SystemNamespace, nil); err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	return j.hub.editSecret(ctx, muster.SystemNamespace, j.account.name, func(secret *corev1.Secret) error {
		delete(secret.Data, cluster.CABundleKey)
		if len(j.CABundle) > 0 {
			secret.Data[cluster.CABundleKey] = j.CABundle
		}
		if j.UseExecPlugin {
			return j.putPlugin(secret)
		}
		delete(secret.Data, cluster.ExecKey)
		if err := j.putToken(ctx, secret); err != nil {
			return fmt.Errorf("get a token from the member: %w", err)
		}
		return nil
	})
}

// editSecret changes a Secret, which it makes if need be.
func (hub *server) editSecret(ctx context.Context, namespace, name string, edit func(*corev1.Secret) error) error {
	secrets := hub.CoreV1().Secrets(namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			stored = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}
		} else if err != nil {
			return fmt.Errorf("read the member's Secret on the hub: %w", err)
		}
		secret := stored.DeepCopy()
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		switch err = edit(secret); {
		case err != nil || equality.Semantic.DeepEqual(stored, secret):
			return err
		case stored.ResourceVersion == "":
			_, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: applying.FieldManager})
		default:
			_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: applying.FieldManager})
		}
		if err != nil {
			return fmt.Errorf("write the member's Secret on the hub: %w", err)
		}
		return nil
	})
}

func (j *joining) putPlugin(secret *corev1.Secret) (err error) {
	given := j.Member.ExecProvider
	plugin := clientcmdv1.ExecConfig{APIVersion: given.APIVersion, Command: given.Command, Args: given.Args, ProvideClusterInfo: given.ProvideClusterInfo}
	for _, variable := range given.Env {
		plugin.Env = append(plugin.Env, clientcmdv1.ExecEnvVar(variable))
	}
	delete(secret.Data, cluster.TokenKey)
	delete(secret.Annotations, muster.TokenLifetimeAnnotation)
	delete(secret.Annotations, muster.RenewAfterAnnotation)
	secret.Data[cluster.ExecKey], err = json.Marshal(plugin)
	return err
}

// putToken keeps a token that is still good.
func (j *joining) putToken(ctx context.Context, secret *corev1.Secret) error {
	earlier, lifetime := token.ScheduleOf(secret), token.DefaultLifetime
	if j.TokenLifetime != nil {
		lifetime = *j.TokenLifetime
	} else if secret.Annotations[muster.TokenLifetimeAnnotation] != "" {
		lifetime = earlier.Lifetime
	}
	if lifetime > 0 && !j.hub.renewsTokens(ctx) {
		j.Progress.say("warning: this hub renews no tokens, so it gets one that never expires; upgrade it, and join again")
		lasting, err := j.account.lastingToken(ctx)
		secret.Data[cluster.TokenKey] = []byte(lasting)
		return err
	}
	if lifetime == 0 {
		lasting, err := j.account.lastingToken(ctx)
		token.Issued{Token: lasting}.WriteTo(secret)
		return err
	}
	anchor, err := j.account.ensureSecret(ctx, corev1.SecretTypeOpaque)
	if err != nil {
		return err
	}
	holder := token.Holder{Namespace: muster.SystemNamespace, Account: j.identity, Secret: token.Object{Name: anchor.Name, UID: anchor.UID}}
	held, expires := token.Read(string(secret.Data[cluster.TokenKey]))
	if now := time.Now(); held == holder && earlier.Lifetime == lifetime && !earlier.Due(now) && expires.After(now) && j.accepts(ctx, secret) {
		return nil
	}
	issued, err := token.Issue(ctx, j.account.member.CoreV1(), holder, lifetime)
	issued.WriteTo(secret)
	return err
}

// accepts reports whether the member knows the Secret's token, which it may not after a change of its signing key.
func (j *joining) accepts(ctx context.Context, secret *corev1.Secret) bool {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(secret.Data[cluster.TokenKey])}}
	review, err := j.account.member.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})
	return err == nil && review.Status.Authenticated
}

// renewsTokens is false for a hub of an earlier release, whose Cluster has no place for a token's expiry.
func (hub *server) renewsTokens(ctx context.Context) bool {
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	definition, err := hub.dynamic.Resource(definitions).Get(ctx, cluster.Clusters.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return true
	}
	versions, _, _ := unstructured.NestedSlice(definition.Object, "spec", "versions")
	return slices.ContainsFunc(versions, func(version any) bool {
		fields, _ := version.(map[string]any)
		_, found, _ := unstructured.NestedFieldNoCopy(fields, "schema", "openAPIV3Schema", "properties", "status", "properties", "credential")
		return found
	})
}
