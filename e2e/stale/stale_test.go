//go:build long

// Package stale tests an engine whose watches of the hub hang, while its other requests are answered.
package stale

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/sandbox"
)

func TestMain(m *testing.M) { harness.Main(m) }

// TestHungWatch gives its script $PROXIED, a kubeconfig for the cluster host, and the folder $HUNG.
// While a file there has a resource's name, the watches of that resource deliver nothing and never end.
func TestHungWatch(t *testing.T) {
	fleet := harness.New(t, sandbox.Options{Members: []sandbox.Member{{Name: "host", Bare: true}, {Name: "east", Bare: true}}})
	config, err := fleet.Config("host")
	check(t, err)
	target, err := url.Parse(config.Host)
	check(t, err)
	transport, err := rest.TransportFor(config)
	check(t, err)

	hung := t.TempDir()
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(response *http.Response) error {
			if request := response.Request; request.URL.Query().Has("watch") {
				response.Body = hanging{response.Body, filepath.Join(hung, path.Base(request.URL.Path)), request.Context().Done()}
			}
			return nil
		},
	})
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(api.Config{
		Clusters: map[string]*api.Cluster{"host": {Server: proxy.URL}},
		Contexts: map[string]*api.Context{"host": {Cluster: "host"}}, CurrentContext: "host",
	}, kubeconfig))
	fleet.RunAlone(t, "testdata", "PROXIED="+kubeconfig, "HUNG="+hung)
}

// hanging is a stream that holds back what it has read for as long as a file exists.
type hanging struct {
	io.ReadCloser
	file      string
	abandoned <-chan struct{}
}

func (h hanging) Read(into []byte) (int, error) {
	n, err := h.ReadCloser.Read(into)
	for {
		if _, absent := os.Stat(h.file); absent != nil {
			return n, err
		}
		select {
		case <-h.abandoned:
			return 0, io.ErrUnexpectedEOF
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
