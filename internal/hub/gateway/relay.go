package gateway

import (
	"bufio"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
)

// Agents connect to the leader alone, so another replica reaches one by a connection that the leader relays.
const (
	// relayPath is followed by a member's name and its Cluster's UID.
	relayPath     = prefix + "relay/"
	relayProtocol = "muster-relay"

	// leaderSecret tells the replicas where the leader is, and holds the token that it asks of them for its term.
	leaderSecret  = "muster-gateway.leader"
	addressKey    = "address"
	relayTokenKey = "relay-token"
)

var errNoLeader = errors.New("the hub does not receive agents yet")

// PeerAddress guesses where other replicas reach one that was told to listen at listen, and that reaches itself at local.
func PeerAddress(listen, local string) string {
	local = strings.TrimPrefix(local, "https://")
	host, _, _ := net.SplitHostPort(listen) // the server listens there
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return local
	}
	outward, err := utilnet.ChooseHostInterface()
	if err != nil {
		return local // the machine has no route to another
	}
	_, port, _ := net.SplitHostPort(local)
	return net.JoinHostPort(outward.String(), port)
}

// Dialer returns a way to agents that works on any replica. caPEM is the hub's CA.
func (g *Gateway) Dialer(clients hubcache.Clients, caPEM []byte) fleet.AgentDialer {
	// Every replica's certificate has this name, whatever its address.
	leader := &tls.Dialer{Config: &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost", MinVersion: tls.VersionTLS13}}
	leader.Config.RootCAs.AppendCertsFromPEM(caPEM)
	return func(ctx context.Context, name string, cluster types.UID) (net.Conn, error) {
		if t := g.leaderTerm.Load(); t != nil && t.watchIsLive() {
			return t.links.dial(ctx, name, cluster)
		}
		if g.PeerAddress == "" {
			return nil, errNoLeader
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		secret, err := clients.Typed.CoreV1().Secrets(muster.SystemNamespace).Get(ctx, leaderSecret, metav1.GetOptions{})
		if err != nil {
			return nil, errNoLeader
		}
		address := string(secret.Data[addressKey])
		conn, err := leader.DialContext(ctx, "tcp", address)
		if err != nil {
			// The cause is not wrapped, or it would be taken for the member's.
			return nil, errors.New("its agent is with the hub's leader, which this replica cannot reach (see --peer-address): " + err.Error())
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if err := askForRelay(ctx, conn, "https://"+address+relayPath+name+"/"+string(cluster), string(secret.Data[relayTokenKey])); err != nil {
			_ = conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

func askForRelay(ctx context.Context, conn net.Conn, url, token string) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	r.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {relayProtocol}, "Authorization": {"Bearer " + token}}
	if err := r.Write(conn); err != nil {
		return err
	}
	// The agent says nothing until it is asked, so the buffer takes no more than the answer.
	response, err := http.ReadResponse(bufio.NewReader(conn), r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusSwitchingProtocols:
		return nil
	case http.StatusBadGateway:
		return errNoAgent
	}
	return errors.New("the hub is changing its leader; try again")
}

// announce writes the leader's Secret, unless the term ends first.
func (t *leaderTerm) announce(ctx context.Context, address string) {
	secret := corev1apply.Secret(leaderSecret, muster.SystemNamespace).
		WithData(map[string][]byte{addressKey: []byte(address), relayTokenKey: []byte(t.relayToken)})
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		options := metav1.ApplyOptions{FieldManager: muster.FieldManager, Force: true}
		_, err := t.clients.Typed.CoreV1().Secrets(muster.SystemNamespace).Apply(ctx, secret, options)
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot tell the other replicas where the leader is; trying again", "error", err)
		}
		return err == nil, nil
	})
}

// relay joins a replica's connection to a new stream to an agent, until either ends.
func (t *leaderTerm) relay(w http.ResponseWriter, r *http.Request) error {
	if subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")), []byte(t.relayToken)) != 1 {
		return refusal("only the hub's replicas may ask for a relay")
	}
	agent, err := t.links.dial(r.Context(), r.PathValue("name"), types.UID(r.PathValue("cluster")))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return nil
	}
	defer agent.Close()
	replica, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer replica.Close()
	if switchProtocols(replica, relayProtocol) == nil {
		go func() {
			_, _ = io.Copy(agent, replica)
			_ = agent.Close()
		}()
		_, _ = io.Copy(replica, agent)
	}
	return nil
}

func switchProtocols(conn io.Writer, protocol string) error {
	_, err := io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+protocol+"\r\n\r\n")
	return err
}
