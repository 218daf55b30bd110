package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/agent"
	"muster.dev/muster/internal/client/join"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/hub/gateway"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/sandbox"
)

func TestAgent(t *testing.T) {
	fleet := harness.Shared(t)
	dir, address, target := t.TempDir(), "127.0.0.1:"+harness.FreePort(t), configOf(t, fleet, sandbox.Hub).Host
	go func() {
		if err := sandbox.ServeLink(t.Context(), dir, address, target, func() {}); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	}()
	fleet.RunAlone(t, "testdata/agent", "LINK="+dir, "LINK_URL=https://"+address)
}

// TestAgentRenewsAndFollowsTheLeader puts two gateways before the shared hub, to have short certificates and choose who leads.
func TestAgentRenewsAndFollowsTheLeader(t *testing.T) {
	const lifetime = 9 * time.Second
	fleet, ctx := harness.Shared(t), t.Context()
	config := configOf(t, fleet, sandbox.Hub)
	clients, err := hubcache.Dial(config)
	succeed(t, err)
	_, err = join.Unjoin(ctx, join.UnjoinOptions{Name: "north", Hub: config})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, fleet.Reset(context.WithoutCancel(ctx))) })
	invitation, err := join.Invite(ctx, join.InviteOptions{Name: "north", Hub: config, TTL: time.Hour})
	succeed(t, err)
	north, err := kube.Decode[cluster.Cluster](clients.JSON.Resource(cluster.Clusters, "").Get(ctx, "north"))
	succeed(t, err)

	options := agent.Options{Name: "north", Token: invitation.Token, Member: configOf(t, fleet, "north"), Secret: types.NamespacedName{Namespace: "default", Name: "agent"}}
	gateways := []*gateway.Gateway{{CertLifetime: lifetime}, {CertLifetime: lifetime}}
	for _, replicaGateway := range gateways {
		replica := httptest.NewUnstartedServer(nil)
		replica.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		replica.StartTLS()
		defer replica.Close()
		replica.Config.Handler = replicaGateway.Middleware(http.NotFoundHandler(), pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: replica.Certificate().Raw}))
		options.Hubs, options.Pin = append(options.Hubs, replica.URL), gateway.Pin(replica.Certificate())
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(agent.Run(running, options)) }()

	var lastReached func(context.Context) error
	for i, replicaGateway := range gateways {
		term, resign := context.WithCancel(running)
		dial := replicaGateway.Open(term, clients)
		member, err := kubernetes.NewForConfig(&rest.Config{
			Host: "http://north", Proxy: http.ProxyURL(nil), BearerToken: "not-to-be-passed-on",
			Dial: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, "north", north.UID) },
		})
		succeed(t, err)
		reach := func(ctx context.Context) error {
			_, err := member.CoreV1().Secrets("default").Get(ctx, "agent", metav1.GetOptions{})
			return err
		}
		awaitThat(running, t, "the leader to reach the member", func() bool { return reach(running) == nil })
		if i == 0 {
			time.Sleep(lifetime) // the first certificate expires, so the next leader is shown a renewed one
		} else if lastReached(running) == nil {
			t.Error("the former leader still reaches the member")
		}
		lastReached = reach
		resign()
	}
}

// TestProxyURL gives a Push member an address at which nothing listens, and a proxy that knows the real one.
func TestProxyURL(t *testing.T) {
	fleet, ctx := harness.Shared(t), t.Context()
	east, advertised := strings.TrimPrefix(configOf(t, fleet, "east").Host, "https://"), "127.0.0.1:"+harness.FreePort(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != advertised || r.Header.Get("X-Pass") != "open" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		member, err := new(net.Dialer).DialContext(ctx, "tcp", east)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer member.Close()
		if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer client.Close()
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(member, client); member.Close() }()
			_, _ = io.Copy(client, member)
		}
	}))
	t.Cleanup(proxy.Close)
	fleet.RunAlone(t, "testdata/proxy", "PROXY="+proxy.URL, "ADVERTISED=https://"+advertised)
}

func configOf(t *testing.T, fleet *harness.Fleet, name string) *rest.Config {
	t.Helper()
	config, err := fleet.Config(name)
	succeed(t, err)
	return config
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitThat(ctx context.Context, t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 90*time.Second, true, func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, cmp.Or(context.Cause(ctx), err))
	}
}
