package hub

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
)

func TestRenewCA(t *testing.T) {
	for _, test := range []struct {
		name, subject string
		left          time.Duration
		renewed       bool
	}{
		{"young", caName, caRenewal + time.Hour, false},
		{"old", caName, caRenewal - time.Hour, true},
		{"the user's own", "corporate", time.Hour, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			k, err := loadKeys(t.TempDir())
			must(err)
			sign := func(template, parent *x509.Certificate) *x509.Certificate {
				der, err := x509.CreateCertificate(rand.Reader, template, parent, k.caKey.Public(), k.caKey)
				must(err)
				signed, err := x509.ParseCertificate(der)
				must(err)
				return signed
			}
			template := &x509.Certificate{
				Subject: pkix.Name{CommonName: test.subject}, NotAfter: time.Now().Add(test.left),
				IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
			}
			before := sign(template, template)
			text, err := cert.EncodeCertificates(before)
			must(err)
			must(os.WriteFile(k.path(caCertFile), text, 0o600))
			must(k.useCA(text))

			must(k.renewCA())
			stored, err := loadKeys(k.dir)
			must(err)
			if renewed := stored.ca.NotAfter.After(before.NotAfter); renewed != test.renewed || !stored.ca.Equal(k.ca) {
				t.Errorf("it ended on %s, is stored to end on %s, and the one in use ends on %s", before.NotAfter, stored.ca.NotAfter, k.ca.NotAfter)
			}
			client := &x509.Certificate{Subject: pkix.Name{CommonName: "client"}, NotAfter: time.Now().Add(time.Minute)}
			for signer, trusted := range map[*x509.Certificate]*x509.Certificate{before: stored.ca, stored.ca: before} {
				roots := x509.NewCertPool()
				roots.AddCert(trusted)
				_, err := sign(client, signer).Verify(x509.VerifyOptions{Roots: roots})
				must(err)
			}
		})
	}
}
