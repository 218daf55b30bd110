package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
)

// enrollment is the Secret that says who may speak for one Cluster. It has a CA of its own, which nothing else trusts:
// so an agent's certificate is worthless for another member, for the hub's API, and once the Secret is replaced.
type enrollment struct{ *corev1.Secret }

const (
	secretPrefix = "muster-agent."

	clusterKey = "cluster-uid"
	tokenKey   = "token-sha256"
	expiresKey = "token-expires"
	// holderKey identifies the key that the token was spent on.
	holderKey = "holder-sha256"
	caCertKey = "ca.crt"
	caKeyKey  = "ca.key"
)

// refusal is an answer that trying again will not change.
type refusal string

func (r refusal) Error() string { return string(r) }

// These are all that a stranger is told, whether or not the member exists.
const (
	errUnknownToken       refusal = "the token is not one for this member; `muster enroll` gives a new one"
	errUnknownCertificate refusal = "the certificate is not one for this member, whose Cluster may have been deleted or enrolled anew; `muster enroll` gives a new token"
)

// NewEnrollment returns a token for a Cluster, and the Secret that makes it valid until it expires.
func NewEnrollment(member metav1.Object, expires time.Time) (token string, secret *corev1.Secret, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return "", nil, err
	}
	const lifetime = 100 * 365 * 24 * time.Hour // it ends with its Secret
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: secretPrefix + "ca"},
		NotBefore: time.Now().Add(-ClockSkew), NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}
	caPEM, err := sign(template, template, key.Public(), key)
	token = rand.Text()
	return token, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: muster.SystemNamespace, Name: secretPrefix + member.GetName(),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: cluster.GroupVersion.String(), Kind: "Cluster", Name: member.GetName(), UID: member.GetUID()}},
		},
		Data: map[string][]byte{
			clusterKey: []byte(member.GetUID()),
			tokenKey:   []byte(Digest([]byte(token))),
			expiresKey: []byte(expires.UTC().Format(time.RFC3339)),
			caCertKey:  caPEM,
			caKeyKey:   keyPEM,
		},
	}, err
}

// redeem gives the token to one key. That key may present it again, as it must when an answer is lost.
func (e enrollment) redeem(token string, request *x509.CertificateRequest, now time.Time) error {
	holder := Digest(request.RawSubjectPublicKeyInfo)
	expires, _ := time.Parse(time.RFC3339, string(e.Data[expiresKey])) // an unreadable time is long past
	switch spentOn := string(e.Data[holderKey]); {
	case subtle.ConstantTimeCompare(e.Data[tokenKey], []byte(Digest([]byte(token)))) != 1:
		return errUnknownToken
	case spentOn != "" && spentOn != holder:
		return refusal("the token has been used; `muster enroll` gives a new one, and shuts out whoever used this")
	case !now.Before(expires):
		return refusal(fmt.Sprintf("the token expired at %s; `muster enroll` gives a new one", e.Data[expiresKey]))
	}
	e.Data[holderKey] = []byte(holder)
	return nil
}

// issue signs the key of a request, and takes nothing else from it.
func (e enrollment) issue(name string, request *x509.CertificateRequest, now time.Time, lifetime time.Duration) ([]byte, error) {
	ca, err := tls.X509KeyPair(e.Data[caCertKey], e.Data[caKeyKey])
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", e.Name, err)
	}
	return sign(&x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: now.Add(-ClockSkew), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, ca.Leaf, request.PublicKey, ca.PrivateKey)
}

// verifyCertificate refuses a certificate that this enrolment did not issue, or that is not valid at that time.
func (e enrollment) verifyCertificate(certificate *x509.Certificate, at time.Time) error {
	if at.After(certificate.NotAfter) {
		return refusal(fmt.Sprintf("the certificate expired at %s; `muster enroll` gives a new token", certificate.NotAfter.Format(time.RFC3339)))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(e.Data[caCertKey])
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: at, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		return errUnknownCertificate
	}
	return nil
}

func sign(template, parent *x509.Certificate, public, signer any) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, signer)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(&x509.Certificate{Raw: der})
}
