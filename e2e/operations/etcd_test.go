//go:build long

package operations

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// startEtcd runs an etcd that wants a client certificate, and returns the flags that reach it.
func startEtcd(t *testing.T) []string {
	t.Helper()
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "etcd.crt"), filepath.Join(dir, "etcd.key")
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	// One certificate is the CA, the server's and the client's.
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "etcd"
	signed := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	check(os.WriteFile(certFile, must(cert.EncodeCertificates(&x509.Certificate{Raw: signed})), 0o600))
	check(os.WriteFile(keyFile, must(keyutil.MarshalPrivateKeyToPEM(key)), 0o600))

	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.EnableGRPCGateway = filepath.Join(dir, "data"), true, false
	config.ListenClientUrls, config.ListenPeerUrls = []url.URL{{Scheme: "https", Host: "127.0.0.1:0"}}, nil
	config.ClientTLSInfo = transport.TLSInfo{CertFile: certFile, KeyFile: keyFile, TrustedCAFile: certFile, ClientCertAuth: true}
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd := must(embed.StartEtcd(config))
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	return []string{
		"--etcd-servers=https://" + etcd.Clients[0].Addr().String(),
		"--etcd-cafile=" + certFile, "--etcd-certfile=" + certFile, "--etcd-keyfile=" + keyFile,
	}
}
