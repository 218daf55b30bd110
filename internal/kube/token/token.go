// Package token issues and reads the short-lived service account tokens by which a hub reaches its members.
package token

import (
	"context"
	"time"

	"github.com/golang-jwt/jwt/v5"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
)

// The lives of a token.
const (
	DefaultLifetime = 24 * time.Hour
	// ShortestLifetime is Kubernetes' own limit.
	ShortestLifetime = 10 * time.Minute
)

// Object is one that a token lasts no longer than.
type Object struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// Holder is the account that a token is for, and the Secret whose deletion revokes it.
type Holder struct {
	Namespace string `json:"namespace"`
	Account   Object `json:"serviceaccount"`
	Secret    Object `json:"secret"`
}

// Read returns what a token says of itself, unverified. Both are zero for a token that says nothing.
func Read(token string) (holder Holder, expires time.Time) {
	var claims struct {
		jwt.RegisteredClaims
		Holder Holder `json:"kubernetes.io"`
	}
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err == nil && claims.ExpiresAt != nil {
		return claims.Holder, claims.ExpiresAt.Time
	}
	return holder, expires
}

// Schedule is how a member's Secret wants its token renewed.
type Schedule struct {
	// Lifetime is zero for a token that is not renewed.
	Lifetime time.Duration
	After    time.Time
}

// ScheduleOf reads a Secret's annotations. A time that cannot be read is due.
func ScheduleOf(secret *corev1.Secret) (s Schedule) {
	s.Lifetime, _ = time.ParseDuration(secret.Annotations[muster.TokenLifetimeAnnotation])
	s.After, _ = time.Parse(time.RFC3339, secret.Annotations[muster.RenewAfterAnnotation])
	return s
}

// Due reports whether it is time for a new token.
func (s Schedule) Due(now time.Time) bool { return s.Lifetime > 0 && !now.Before(s.After) }

// Issued is a new token.
type Issued struct {
	Token string
	Schedule
}

// Issue asks a member for a token. It is due for renewal after a third of the life that the member grants, which may be shorter.
func Issue(ctx context.Context, member corev1client.CoreV1Interface, to Holder, lifetime time.Duration) (Issued, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))}}
	if to.Secret.Name != "" {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: to.Secret.Name, UID: to.Secret.UID}
	}
	answer, err := member.ServiceAccounts(to.Namespace).CreateToken(ctx, to.Account.Name, request, metav1.CreateOptions{})
	if err != nil {
		return Issued{}, err
	}
	granted := lifetime
	if seconds := answer.Spec.ExpirationSeconds; seconds != nil {
		granted = time.Duration(*seconds) * time.Second
	}
	return Issued{answer.Status.Token, Schedule{lifetime, time.Now().Add(granted / 3)}}, nil
}

// WriteTo puts the token in a member's Secret on the hub.
func (i Issued) WriteTo(secret *corev1.Secret) {
	secret.Data[cluster.TokenKey] = []byte(i.Token)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, muster.TokenLifetimeAnnotation, i.Lifetime.String())
	delete(secret.Annotations, muster.RenewAfterAnnotation)
	if i.Lifetime > 0 {
		secret.Annotations[muster.RenewAfterAnnotation] = i.After.UTC().Format(time.RFC3339)
	}
}
