package hub

import (
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"
)

// The files that last for a hub's life, and that its replicas share.
const (
	caCertFile     = "ca.crt"
	caKeyFile      = "ca.key"
	tokenKeyFile   = "service-account.key"
	encryptionFile = "encryption.yaml"
)

var keyFiles = []string{caCertFile, caKeyFile, tokenKeyFile, encryptionFile}

const (
	caName = "muster-ca"
	// caRenewal is how long before the end of its ten years a CA is signed anew.
	caRenewal = 4 * DefaultCertLifetime
)

// keys are a server's certificate authority and secret keys.
type keys struct {
	dir      string
	ca       *x509.Certificate
	caPEM    []byte
	caKey    crypto.Signer
	tokenKey crypto.Signer
}

// loadKeys reads the keys in dir, and makes those that are missing. A folder that has them all may be read-only.
func loadKeys(dir string) (_ *keys, err error) {
	k := &keys{dir: dir}
	if slices.ContainsFunc(keyFiles, func(file string) bool { return !fileutil.Exist(k.path(file)) }) {
		lock, err := k.lock()
		if err != nil {
			return nil, fmt.Errorf("%s lacks some of %s, and they cannot be made: %w", dir, strings.Join(keyFiles, ", "), err)
		}
		defer lock.Close()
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
	caPEM, err := readOrCreate(k.path(caCertFile), k.newCA)
	if err != nil {
		return nil, err
	}
	return k, k.useCA(caPEM)
}

func (k *keys) useCA(caPEM []byte) error {
	certs, err := cert.ParseCertsPEM(caPEM)
	if err != nil {
		return fmt.Errorf("reading %s: %w", k.path(caCertFile), err)
	}
	k.ca, k.caPEM = certs[0], caPEM
	return nil
}

func (k *keys) path(file string) string { return filepath.Join(k.dir, file) }

// lock keeps replicas that start together from making different keys.
func (k *keys) lock() (io.Closer, error) {
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return nil, err
	}
	return fileutil.LockFile(k.path("lock"), os.O_WRONLY|os.O_CREATE, 0o600)
}

// renewCA signs muster's own CA anew in good time. Its key and name stay, so the old and the new vouch for the same certificates.
func (k *keys) renewCA() error {
	if k.ca.Subject.CommonName != caName || time.Until(k.ca.NotAfter) > caRenewal {
		return nil
	}
	lock, err := k.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	renewed, err := k.newCA()
	if err != nil {
		return err
	}
	if err := writeFile(k.path(caCertFile), renewed); err != nil {
		return err
	}
	return k.useCA(renewed)
}

// files returns the content of each key file.
func (k *keys) files() (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, name := range keyFiles {
		if files[name], err = os.ReadFile(k.path(name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// fingerprints identifies the encryption keys, the one that is written with first.
func (k *keys) fingerprints() (prints []string, err error) {
	var config struct {
		Resources []struct {
			Providers []map[string]struct{ Keys []struct{ Secret string } }
		}
	}
	text, err := os.ReadFile(k.path(encryptionFile))
	if err == nil {
		err = yaml.Unmarshal(text, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", k.path(encryptionFile), err)
	}
	for _, resources := range config.Resources {
		for _, providers := range resources.Providers {
			for _, provider := range providers {
				for _, key := range provider.Keys {
					prints = append(prints, fmt.Sprintf("%x", sha256.Sum256([]byte(key.Secret))))
				}
			}
		}
	}
	return prints, nil
}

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
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: caName, NotBefore: time.Now().Add(-clockSkew)}, k.caKey)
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
- resources:
  - secrets
  - federatedsecrets.types.kubefed.io
  - overridepolicies.policy.karmada.io
  - clusteroverridepolicies.policy.karmada.io
  providers:
  - secretbox:
      keys:
      - {name: key1, secret: %q}
`, base64.StdEncoding.EncodeToString(key)), nil
}
