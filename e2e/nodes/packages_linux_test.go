//go:build long

package nodes

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/e2e/lab"
)

// packages runs what a release is made of. The binary in them is the tests' own, so that nothing is compiled again.
func (f *fleet) packages(t *testing.T) {
	t.Parallel()
	deploy, err := filepath.Abs("../../deploy")
	succeed(t, err)
	image := f.loadImage(t, deploy, "muster:new", harness.Binary(t))
	previous := image
	if binary := os.Getenv("MUSTER_PREVIOUS"); binary != "" {
		previous = f.loadImage(t, deploy, "muster:previous", binary)
	}
	f.RunShared(t, "testdata/packages",
		"DEPLOY="+deploy, "IMAGE="+image, "PREVIOUS="+previous, "LAB="+f.west.Gateway(),
		"EMBEDDED_HUB=https://"+balance(t, f.west, "embedded"), "REPLICATED_HUB=https://"+balance(t, f.west, "replicated"))
}

// loadImage builds deploy/Dockerfile around a binary, gives both clusters the image, and returns its full name.
func (f *fleet) loadImage(t *testing.T, deploy, name, binary string) string {
	t.Helper()
	image, archive := lab.Registry+name, filepath.Join(t.TempDir(), "image.tar")
	build := exec.CommandContext(t.Context(), filepath.Join(deploy, "image.sh"), image, archive)
	build.Env = append(os.Environ(), "BINARY="+binary, "BASE="+lab.Busybox)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	succeed(t, errors.Join(f.east.Load(archive), f.west.Load(archive)))
	return image
}

// balance plays a load balancer for the one Service of a namespace, and returns its address.
func balance(t *testing.T, cluster *lab.Cluster, namespace string) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", cluster.Gateway()+":0")
	succeed(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(t.Context(), client, cluster, namespace)
		}
	}()
	return listener.Addr().String()
}

func forward(ctx context.Context, client net.Conn, cluster *lab.Cluster, namespace string) {
	defer client.Close()
	server, err := dialEndpoint(ctx, cluster, namespace)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func dialEndpoint(ctx context.Context, cluster *lab.Cluster, namespace string) (net.Conn, error) {
	list, err := cluster.Client.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				port := strconv.Itoa(int(*slice.Ports[0].Port))
				return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(endpoint.Addresses[0], port))
			}
		}
	}
	return nil, errors.New("no endpoint is ready")
}
