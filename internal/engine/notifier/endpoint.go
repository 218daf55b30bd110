package notifier

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/version"
)

const (
	postTimeout       = 10 * time.Second
	longestRetryAfter = 5 * time.Minute
	alertmanagerPath  = "/api/v2/alerts"
)

// failure is why messages do not get through. Its words are muster's own: an error of Go's quotes the address,
// and a receiver's answer may quote anything.
type failure struct {
	reason, message string
	// ofMessage is true when the receiver may object to this message only.
	ofMessage  bool
	retryAfter time.Duration
}

func failed(reason, format string, args ...any) *failure {
	return &failure{reason: reason, message: fmt.Sprintf(format, args...)}
}

// endpoint is a receiver with its Secret read.
type endpoint struct {
	kind       muster.ReceiverType
	url, token string
	signingKey []byte
	roots      *x509.CertPool
}

func newEndpoint(spec muster.NotificationReceiverSpec, secret map[string][]byte) (*endpoint, *failure) {
	// A value that comes from a file ends in a line break, and may begin with a byte order mark.
	value := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(string(secret[key]), "\ufeff")) }
	invalid := func(key, want string) (*endpoint, *failure) {
		return nil, failed(reasonSecretInvalid, "the Secret %s/%s needs the key %q, with %s", muster.SystemNamespace, spec.SecretRef.Name, key, want)
	}
	address, err := url.Parse(value(muster.ReceiverURL))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return invalid(muster.ReceiverURL, "an http or https address")
	}
	if spec.Type == muster.Alertmanager && !strings.HasSuffix(address.Path, alertmanagerPath) {
		address = address.JoinPath(alertmanagerPath)
	}
	e := &endpoint{kind: spec.Type, url: address.String(), token: value(muster.ReceiverToken)}
	if strings.ContainsFunc(e.token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return invalid(muster.ReceiverToken, "a bearer token on one line")
	}
	if e.signingKey = []byte(value(muster.ReceiverSigningKey)); spec.Type == muster.Webhook && len(e.signingKey) == 0 {
		return invalid(muster.ReceiverSigningKey, "the key that signs the messages")
	}
	if bundle := value(muster.ReceiverCABundle); bundle != "" {
		if e.roots = x509.NewCertPool(); !e.roots.AppendCertsFromPEM([]byte(bundle)) {
			return invalid(muster.ReceiverCABundle, "certificates in PEM")
		}
	}
	return e, nil
}

// post makes one try, and returns nil if the receiver took the message.
func (e *endpoint) post(ctx context.Context, id string, body []byte) *failure {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return explainError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "muster/"+version.Get().Version)
	if e.token != "" {
		request.Header.Set("Authorization", "Bearer "+e.token)
	}
	if e.kind == muster.Webhook {
		request.Header.Set(muster.DeliveryHeader, id)
		request.Header.Set(muster.SignatureHeader, notify.Signature(e.signingKey, body))
	}
	client := http.Client{
		// Go logs what a server sends on an idle connection, so none is kept.
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
			TLSClientConfig: &tls.Config{RootCAs: e.roots, MinVersion: tls.VersionTLS12},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return explainError(err)
	}
	defer response.Body.Close()
	return explainAnswer(response)
}

func explainAnswer(response *http.Response) *failure {
	code := response.StatusCode
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	switch code / 100 {
	case 2:
		return nil
	case 3:
		return failed("Redirected", "the receiver answers %s, and redirects are not followed; give its final address", status)
	}
	f := failed("Rejected", "the receiver answers %s", status)
	switch code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		f.ofMessage = true
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
		f.retryAfter = min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	return f
}

func explainError(err error) *failure {
	var network net.Error
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return failed("CertificateInvalid", "the receiver's certificate is not trusted; check %s in its Secret", muster.ReceiverCABundle)
	case errors.As(err, new(*net.DNSError)):
		return failed("Unreachable", "the receiver's host name does not resolve")
	case errors.Is(err, syscall.ECONNREFUSED):
		return failed("ConnectionRefused", "the receiver refuses connections")
	case errors.As(err, &network) && network.Timeout():
		return failed("NoAnswer", "the receiver does not answer within %s", postTimeout)
	}
	return failed("Unreachable", "the receiver cannot be reached, or does not speak the protocol that its address names")
}
