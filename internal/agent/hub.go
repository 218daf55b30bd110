package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/yamux"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"muster.dev/muster/internal/hub/gateway"
)

// triesPerAddress is how often one address is asked for the leader in a row, since it may be a load balancer's.
const triesPerAddress = 4

var (
	errRefused   = errors.New("the hub refuses this agent")
	errWrongPin  = errors.New("its CA does not match --ca-pin")
	errNotLeader = errors.New("it does not lead the engine")
)

func isRefusal(err error) bool { return errors.Is(err, errRefused) }

// hub makes the agent's calls to whichever replica leads.
type hub struct {
	urls                []string
	pin, name, memberID string
}

// call is one request. It has a connection of its own, so that a load balancer can lead it to another replica.
type call struct {
	method, path string
	header       http.Header
	body         []byte
	certificate  *tls.Certificate
}

// certify has the hub sign a key. The call brings a token or an older certificate.
func (h hub) certify(ctx context.Context, c call, keyPEM []byte) ([]byte, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	c.method = http.MethodPost
	if c.body, err = x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key); err != nil {
		return nil, err
	}
	answer, err := h.askLeader(ctx, c)
	return answer.body, err
}

func (h hub) connect(ctx context.Context, certificate *tls.Certificate) (*yamux.Session, error) {
	answer, err := h.askLeader(ctx, call{
		method: http.MethodGet, path: gateway.ConnectPath, certificate: certificate,
		header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {gateway.Protocol}},
	})
	if err != nil {
		return nil, err
	}
	if answer.upgraded == nil {
		return nil, errors.New("the hub did not upgrade the connection")
	}
	return yamux.Server(answer.upgraded, gateway.Multiplexing())
}

// askLeader asks all the addresses at once, so that a dead one delays nothing. Only the leader acts on a call.
func (h hub) askLeader(ctx context.Context, c call) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	type outcome struct {
		answer
		err error
	}
	outcomes := make(chan outcome)
	for _, url := range h.urls {
		go func() {
			got, err := h.ask(ctx, url, c)
			if err != nil {
				err = fmt.Errorf("%s: %w", url, err)
			}
			select {
			case outcomes <- outcome{got, err}:
			case <-ctx.Done():
				if got.upgraded != nil {
					_ = got.upgraded.Close()
				}
			}
		}()
	}
	var errs error
	for range h.urls {
		select {
		case <-ctx.Done():
			return answer{}, errors.Join(errs, fmt.Errorf("no answer: %w", ctx.Err()))
		case got := <-outcomes:
			if got.err == nil || isRefusal(got.err) {
				return got.answer, got.err
			}
			errs = errors.Join(errs, got.err)
			if errors.Is(got.err, errNotLeader) {
				// A replica that is alive may lead at any moment: do not wait long for those that are not.
				defer time.AfterFunc(3*time.Second, cancel).Stop()
			}
		}
	}
	return answer{}, errs
}

func (h hub) ask(ctx context.Context, url string, c call) (got answer, err error) {
	roots, err := h.pinnedCA(ctx, url)
	if err != nil {
		return got, err
	}
	trust := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	if c.certificate != nil {
		// The server names the CAs of the API's users, and an agent's is none of them.
		trust.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c.certificate, nil }
	}
	c.path, c.header = c.path+h.name, c.header.Clone()
	c.header.Set(gateway.MemberHeader, h.memberID)
	for range triesPerAddress {
		if got, err = c.send(ctx, url, trust); !errors.Is(err, errNotLeader) {
			break
		}
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		err = fmt.Errorf("%w; give the hub that name with --tls-san", err)
	}
	return got, err
}

// pinnedCA fetches the hub's CA each time, since it may have been renewed.
func (h hub) pinnedCA(ctx context.Context, url string) (*x509.CertPool, error) {
	unverified := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // nothing is sent, and the pin vouches for the answer
	got, err := call{method: http.MethodGet, path: gateway.CAPath, header: http.Header{}}.send(ctx, url, unverified)
	if isRefusal(err) {
		// It comes from a server that has yet to prove itself, and so is not final.
		return nil, errors.New("it receives no agents; only `muster serve` does")
	} else if err != nil {
		return nil, err
	}
	certificates, _ := cert.ParseCertsPEM(got.body) // what is no certificate matches no pin
	i := slices.IndexFunc(certificates, func(ca *x509.Certificate) bool { return gateway.Pin(ca) == h.pin })
	if i < 0 {
		return nil, errWrongPin
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificates[i])
	return roots, nil
}

// answer is a body, or the connection itself.
type answer struct {
	body     []byte
	upgraded io.ReadWriteCloser
}

func (c call) send(ctx context.Context, url string, trust *tls.Config) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, url+c.path, bytes.NewReader(c.body))
	if err != nil {
		return answer{}, err
	}
	request.Header = c.header
	const patience = 5 * time.Second
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig: trust, TLSHandshakeTimeout: patience, DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	if conn, ok := response.Body.(io.ReadWriteCloser); ok && c.header.Get("Upgrade") != "" {
		return answer{upgraded: conn}, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, gateway.LargestMessage))
	switch response.StatusCode {
	case http.StatusOK:
		return answer{body: body}, err
	case http.StatusMisdirectedRequest:
		return answer{}, errNotLeader
	case http.StatusForbidden, http.StatusUnauthorized, http.StatusNotFound:
		return answer{}, fmt.Errorf("%w: %s", errRefused, strings.TrimSpace(string(body)))
	}
	return answer{}, fmt.Errorf("%s: %.200s", response.Status, body)
}
