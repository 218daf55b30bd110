//go:build long

package compat

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"muster.dev/muster/e2e/harness"
)

// TestInterop has a stock Kubernetes join the shared hub, and drives both with stock kubectl and Helm.
func TestInterop(t *testing.T) {
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "helm"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on the PATH", program)
		}
	}
	server, _ := exec.LookPath("kube-apiserver") // found just above
	harness.Shared(t).RunAlone(t, "testdata/interop", "STOCK="+startStockCluster(t), "STOCK_KUBECTL="+filepath.Join(filepath.Dir(server), "kubectl"))
}

// startStockCluster runs a control plane without nodes, and returns its kubeconfig.
func startStockCluster(t *testing.T) string {
	t.Helper()
	dir, token := t.TempDir(), rand.Text()
	in := func(name string) string { return filepath.Join(dir, name) }
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	client, peer, port := harness.FreePort(t), harness.FreePort(t), harness.FreePort(t)
	config := clientcmdapi.Config{
		CurrentContext: "stock",
		Contexts:       map[string]*clientcmdapi.Context{"stock": {Cluster: "stock", AuthInfo: "admin"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"stock": {Server: "https://127.0.0.1:" + port, CertificateAuthority: in("apiserver.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
	}
	err = errors.Join(
		os.WriteFile(in("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
		os.WriteFile(in("tokens"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(config, in("kubeconfig")),
	)
	if err != nil {
		t.Fatal(err)
	}

	run(t, dir, "etcd", "--data-dir", in("etcd"), "--unsafe-no-fsync", "--listen-client-urls", "http://127.0.0.1:"+client,
		"--advertise-client-urls", "http://127.0.0.1:"+client, "--listen-peer-urls", "http://127.0.0.1:"+peer)
	run(t, dir, "kube-apiserver", "--etcd-servers=http://127.0.0.1:"+client, "--cert-dir="+dir, "--bind-address=127.0.0.1", "--secure-port="+port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--authorization-mode=RBAC", "--token-auth-file="+in("tokens"), "--service-account-issuer=https://stock.example",
		"--service-account-key-file="+in("accounts.key"), "--service-account-signing-key-file="+in("accounts.key"))
	err = wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		config, err := clientcmd.BuildConfigFromFlags("", in("kubeconfig"))
		if err != nil {
			return false, nil //nolint:nilerr // the server has yet to write its certificate
		}
		client, err := discovery.NewDiscoveryClientForConfig(config)
		return err == nil && client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil, nil
	})
	if err != nil {
		t.Fatalf("the stock API server is not ready: %v", err)
	}
	run(t, dir, "kube-controller-manager", "--kubeconfig="+in("kubeconfig"), "--leader-elect=false", "--secure-port=0",
		"--service-account-private-key-file="+in("accounts.key"), "--root-ca-file="+in("apiserver.crt"),
		"--controllers=deployment,replicaset,job,namespace,garbagecollector,serviceaccount,serviceaccount-token")
	return in("kubeconfig")
}

// run starts a program that ends with the test, and shows the end of its log if that fails.
func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, program+".log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // it is killed
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", program, text[max(0, len(text)-2000):])
		}
	})
}
