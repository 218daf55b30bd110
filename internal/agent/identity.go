package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/keyutil"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/hub/gateway"
)

const usedTokenKey = "token-sha256"

// identity is what the hub knows the agent by.
type identity struct {
	keyPEM, certPEM []byte
	// usedToken identifies the token that it enrolled with, which stays on the command line of a Deployment.
	usedToken string
	// pair is nil until the hub has signed the key.
	pair *tls.Certificate
}

// store keeps the identity in a Secret of the member, so that the agent needs no volume.
type store struct {
	client corev1client.CoreV1Interface
	name   types.NamespacedName
	held   atomic.Pointer[identity]
}

func (s *store) current() identity { return *s.held.Load() }

func (s *store) hold(id identity) {
	id.pair = nil
	if pair, err := tls.X509KeyPair(id.certPEM, id.keyPEM); err == nil {
		id.pair = &pair
	}
	s.held.Store(&id)
}

func (s *store) load(ctx context.Context) error {
	secret, err := s.client.Secrets(s.name.Namespace).Get(ctx, s.name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{}
	} else if err != nil {
		return fmt.Errorf("read the member's Secret %s: %w", s.name, err)
	}
	s.hold(identity{keyPEM: secret.Data[corev1.TLSPrivateKeyKey], certPEM: secret.Data[corev1.TLSCertKey], usedToken: string(secret.Data[usedTokenKey])})
	return nil
}

func (s *store) save(ctx context.Context, id identity) error {
	secret := corev1apply.Secret(s.name.Name, s.name.Namespace).WithData(map[string][]byte{
		corev1.TLSPrivateKeyKey: id.keyPEM, corev1.TLSCertKey: append([]byte{}, id.certPEM...), usedTokenKey: []byte(id.usedToken),
	})
	// Not forced, so that a Secret which someone else keeps a key in is left alone.
	apply := func() error {
		_, err := s.client.Secrets(s.name.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: muster.FieldManager + "-agent"})
		return err
	}
	err := apply()
	if apierrors.IsNotFound(err) {
		if _, err = s.client.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name.Namespace}}, metav1.CreateOptions{}); err == nil {
			err = apply()
		}
	}
	if err != nil {
		return fmt.Errorf("write the member's Secret %s: %w", s.name, err)
	}
	s.hold(id)
	return nil
}

// enroll loads the identity, and exchanges a token that is new for a certificate.
func (a *agent) enroll(ctx context.Context) (err error) {
	if err := a.store.load(ctx); err != nil {
		return err
	}
	id, token := a.store.current(), gateway.Digest([]byte(a.Token))
	switch {
	case id.pair != nil && (a.Token == "" || token == id.usedToken):
		return nil
	case a.Token == "":
		return fmt.Errorf("the Secret %s holds no certificate yet: give the --token that `muster enroll %s` prints", a.Secret, a.Name)
	case id.pair != nil && id.pair.Leaf.Subject.CommonName != a.Name:
		return fmt.Errorf("the Secret %s is that of the agent for %s: delete it, or choose another with --secret", a.Secret, id.pair.Leaf.Subject.CommonName)
	}
	if len(id.keyPEM) == 0 {
		if id.keyPEM, err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
			return err
		}
	}
	// The token is spent on this key, which therefore has to outlive a crash.
	if err := a.store.save(ctx, id); err != nil {
		return err
	}
	final := func(err error) bool { return isRefusal(err) || errors.Is(err, errWrongPin) }
	return retry(ctx, "cannot enrol", final, func() error {
		id.usedToken = token
		return a.obtain(ctx, id, call{path: gateway.EnrollPath, header: http.Header{"Authorization": {"Bearer " + a.Token}}})
	})
}

// keepRenewing replaces the key and the certificate each time that a third of their life has passed.
func (a *agent) keepRenewing(ctx context.Context) error {
	for {
		id := a.store.current()
		issued := id.pair.Leaf.NotBefore.Add(gateway.ClockSkew)
		third := id.pair.Leaf.NotAfter.Sub(issued) / 3
		// Looking often follows the wall clock, which goes on while a machine sleeps; and one that is wrong causes no flood.
		if time.Since(issued) >= third {
			err := retry(ctx, "cannot renew the certificate", isRefusal, func() (err error) {
				if id.keyPEM, err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
					return err
				}
				return a.obtain(ctx, id, call{path: gateway.RenewPath, header: http.Header{}, certificate: id.pair})
			})
			if err != nil {
				return err
			}
		}
		if err := pause(ctx, min(third/10, time.Minute)); err != nil {
			return err
		}
	}
}

func (a *agent) obtain(ctx context.Context, id identity, c call) (err error) {
	if id.certPEM, err = a.hub.certify(ctx, c, id.keyPEM); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(id.certPEM, id.keyPEM)
	if err != nil {
		return fmt.Errorf("the hub's answer: %w", err)
	}
	if err := a.store.save(ctx, id); err != nil {
		return err
	}
	slog.Info("got a certificate", "cluster", a.Name, "expires", pair.Leaf.NotAfter)
	return nil
}
