package nodes

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// address is that of every node.
const address = "127.0.0.1"

// Endpoint is the kubelets' port, which the API server calls for logs, exec and port-forward. One serves all of a cluster's nodes.
type Endpoint struct {
	listener net.Listener
	// keyFile holds the key and certificate that both ends show, so that nobody else on the machine is answered.
	keyFile string
}

// Listen opens the port, and keeps its key in dir.
func Listen(ctx context.Context, dir string) (*Endpoint, error) {
	e := &Endpoint{keyFile: filepath.Join(dir, "kubelet.pem")}
	pair, err := writeKeyPair(e.keyFile)
	if err != nil {
		return nil, err
	}
	plain, err := new(net.ListenConfig).Listen(ctx, "tcp", address+":0")
	if err != nil {
		return nil, err
	}
	e.listener = tls.NewListener(plain, &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !state.PeerCertificates[0].Equal(pair.Leaf) {
				return errors.New("only the API server may call a kubelet")
			}
			return nil
		},
	})
	return e, nil
}

func writeKeyPair(file string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kubelet"}, key)
	if err != nil {
		return tls.Certificate{}, err
	}
	certPEM, certErr := cert.EncodeCertificates(certificate)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	pair := tls.Certificate{Certificate: [][]byte{certificate.Raw}, PrivateKey: key, Leaf: certificate}
	return pair, errors.Join(certErr, keyErr, keyutil.WriteKey(file, slices.Concat(certPEM, keyPEM)))
}

// APIServerArgs lead the API server here. The port is not in the Nodes, since it changes with each start.
func (e *Endpoint) APIServerArgs() []string {
	return []string{
		fmt.Sprintf("--kubelet-port=%d", e.listener.Addr().(*net.TCPAddr).Port),
		"--kubelet-client-certificate=" + e.keyFile, "--kubelet-client-key=" + e.keyFile,
	}
}

// Serve answers until ctx ends.
func (e *Endpoint) Serve(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /containerLogs/{namespace}/{pod}/{container}", logServer{client})
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", serveExec)
	routes.HandleFunc("/portForward/{namespace}/{pod}", servePortForward)
	complaints := slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: complaints}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(e.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
