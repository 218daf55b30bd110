package hub

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"muster.dev/muster/internal/engine/metrics"
)

// DefaultCertLifetime is how long the serving certificate and the admin's are valid.
const DefaultCertLifetime = 365 * 24 * time.Hour

// clockSkew backdates certificates for clients whose clock is behind.
const clockSkew = time.Hour

// renewCertificates replaces the serving certificate, which the API server then reloads, and the admin's kubeconfig,
// each time that a third of their life has passed.
func (s *Server) renewCertificates(ctx context.Context, name string) {
	// Certificates expire by the wall clock, which goes on while a machine sleeps.
	issued := time.Now().Round(0)
	wait.UntilWithContext(ctx, func(context.Context) {
		if time.Since(issued) < s.certLifetime/3 {
			return
		}
		if err := errors.Join(s.writeServingCert(), s.writeKubeconfig(name)); err != nil {
			slog.Error("cannot renew the certificates; trying again", "error", err)
			return
		}
		issued = time.Now().Round(0)
		slog.Info("renewed the serving certificate and the admin's kubeconfig", "kubeconfig", s.kubeconfig())
	}, min(s.certLifetime/30, time.Minute))
}

// issue signs a certificate for a new key.
func (k *keys) issue(template *x509.Certificate, lifetime time.Duration) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(lifetime)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, k.ca, key.Public(), k.caKey)
	if err != nil {
		return nil, nil, fmt.Errorf("signing a certificate with the CA in %s: %w", k.dir, err)
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), keyPEM, err
}

func (s *Server) writeServingCert() error {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "muster"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range s.names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certPEM, keyPEM, err := s.keys.issue(template, s.certLifetime)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(s.dir.pki(), 0o700), writeFile(s.dir.servingKey(), keyPEM), writeFile(s.dir.servingCert(), certPEM)); err != nil {
		return err
	}
	metrics.CertificateExpiry.WithLabelValues("serving").Set(float64(template.NotAfter.Unix()))
	metrics.CertificateExpiry.WithLabelValues("ca").Set(float64(s.keys.ca.NotAfter.Unix()))
	return nil
}

// servingNames lists the names by which clients may know a server that listens on address.
func servingNames(opts Options, address *net.TCPAddr) []string {
	names := append([]string{"localhost", "127.0.0.1", "::1"}, opts.SANs...)
	if !address.IP.IsUnspecified() {
		host, _, _ := net.SplitHostPort(opts.Listen)
		return append(names, host, address.IP.String())
	}
	// These are a convenience: where the machine will not tell them, SANs can.
	if hostname, err := os.Hostname(); err == nil {
		names = append(names, hostname)
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return names
}

func (s *Server) writeKubeconfig(name string) error {
	certPEM, keyPEM, err := s.keys.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: AdminUser, Organization: []string{user.SystemPrivilegedGroup}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, s.certLifetime)
	if err != nil {
		return err
	}
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.url, CertificateAuthorityData: s.keys.caPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: certPEM, ClientKeyData: keyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writeFile(s.kubeconfig(), data)
}
