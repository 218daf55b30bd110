package server

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The files in a data folder's pki/. The serving pair is made anew at each start; the others last.
const (
	caCertFile      = "ca.crt"
	caKeyFile       = "ca.key"
	tokenKeyFile    = "service-account.key"
	encryptionFile  = "encryption.yaml"
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
)

const (
	certLifetime = 365 * 24 * time.Hour
	// clockSkew backdates certificates for clients whose clock is behind.
	clockSkew = time.Hour
)

// keys are a server's certificate authority and secret keys.
type keys struct {
	dir      string
	ca       *x509.Certificate
	caPEM    []byte
	caKey    crypto.Signer
	tokenKey crypto.Signer
}

func loadKeys(dir *dataDir) (_ *keys, err error) {
	k := &keys{dir: dir.pki()}
	if fileutil.Exist(dir.store()) && !fileutil.Exist(k.path(encryptionFile)) {
		return nil, fmt.Errorf("%s is missing, and the stored Secrets cannot be read without it; put it back from a backup", k.path(encryptionFile))
	}
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := readOrCreate(k.path(encryptionFile), newEncryptionConfig); err != nil {
		return nil, err
	}
	if k.tokenKey, err = loadSigner(k.path(tokenKeyFile)); err != nil {
		return nil, err
	}
	if k.caKey, err = loadSigner(k.path(caKeyFile)); err != nil {
		return nil, err
	}
	if k.caPEM, err = readOrCreate(k.path(caCertFile), k.newCA); err != nil {
		return nil, err
	}
	certs, err := cert.ParseCertsPEM(k.caPEM)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", k.path(caCertFile), err)
	}
	k.ca = certs[0]
	return k, nil
}

func (k *keys) path(file string) string { return filepath.Join(k.dir, file) }

func loadSigner(path string) (crypto.Signer, error) {
	keyPEM, err := readOrCreate(path, keyutil.MakeEllipticPrivateKeyPEM)
	if err != nil {
		return nil, err
	}
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("%s holds a key that cannot sign", path)
	}
	return signer, nil
}

func (k *keys) newCA() ([]byte, error) {
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "muster-ca", NotBefore: time.Now().Add(-clockSkew)}, k.caKey)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(ca)
}

// newEncryptionConfig chooses secretbox because, unlike AES-GCM, it needs no new key after some number of writes.
func newEncryptionConfig() ([]byte, error) {
	key := make([]byte, 32)
	rand.Read(key)
	return fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: [secrets]
  providers:
  - secretbox:
      keys:
      - {name: key1, secret: %q}
`, base64.StdEncoding.EncodeToString(key)), nil
}

// issue signs a certificate for a new key.
func (k *keys) issue(template *x509.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(certLifetime)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, k.ca, key.Public(), k.caKey)
	if err != nil {
		return nil, nil, fmt.Errorf("signing a certificate with the CA in %s: %w", k.dir, err)
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), keyPEM, err
}

func (k *keys) writeServingCert(names []string) error {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "muster"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certPEM, keyPEM, err := k.issue(template)
	if err != nil {
		return err
	}
	return errors.Join(writeFile(k.path(servingKeyFile), keyPEM), writeFile(k.path(servingCertFile), certPEM))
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

func (k *keys) writeKubeconfig(path, name, url string) error {
	certPEM, keyPEM, err := k.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: AdminUser, Organization: []string{user.SystemPrivilegedGroup}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return err
	}
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: url, CertificateAuthorityData: k.caPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: certPEM, ClientKeyData: keyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writeFile(path, data)
}
