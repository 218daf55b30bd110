package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiproxy "k8s.io/apimachinery/pkg/util/proxy"
	"k8s.io/streaming/pkg/httpstream"

	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/hub/gateway"
)

const (
	// probeAfter is how long a request may go unanswered before the member is asked whether it is there at all.
	probeAfter = 500 * time.Millisecond
	// patience is how long it then has to say so, and patienceWithSilent the same if the engine has found it silent.
	patience           = 4 * time.Second
	patienceWithSilent = time.Second
)

// exchange is one request to a member. It waits as long as a busy member takes, and not for a silent one.
type exchange struct {
	*link
	patience time.Duration
}

func (e exchange) forward(w http.ResponseWriter, r *http.Request) {
	location := *e.server
	location.Path, location.RawPath, location.RawQuery = strings.TrimSuffix(location.Path, "/")+r.URL.Path, "", r.URL.RawQuery
	if httpstream.IsUpgradeRequest(r) {
		if err := e.probe(r.Context()); err != nil {
			e.Error(w, r, err)
			return
		}
		if e.tunnelled != nil {
			(&httputil.ReverseProxy{
				Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = &location, "" },
				Transport: e.tunnelled, ModifyResponse: screen, ErrorHandler: e.Error,
			}).ServeHTTP(w, r)
			return
		}
	}
	defer func() {
		// The handler panics to break an answer off. When the user has left, that is how a stream ends, and no news for the audit log.
		if r.Context().Err() != nil {
			_ = recover()
		}
	}()
	handler := apiproxy.NewUpgradeAwareHandler(&location, e, false, false, e)
	handler.UpgradeTransport, handler.UseLocationHost = e.direct, true
	handler.ServeHTTP(w, r)
}

// Error implements apiproxy.ErrorResponder.
func (e exchange) Error(w http.ResponseWriter, r *http.Request, err error) {
	writeError(w, r, unreachable(e.member, err))
}

// RoundTrip implements http.RoundTripper.
func (e exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, giveUp := context.WithCancelCause(r.Context())
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	go func() {
		for delay := probeAfter; ; delay = patience {
			select {
			case <-waiting.Done():
				return
			case <-time.After(delay):
			}
			if err := e.probe(waiting); err != nil && waiting.Err() == nil {
				giveUp(err)
			}
		}
	}()
	response, err := e.send(r.WithContext(ctx))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	response.Body = quietBody{response.Body}
	return response, nil
}

// quietBody reports every break as a cancellation. Of any other the handler writes to standard error, past the hub's log.
type quietBody struct{ io.ReadCloser }

func (b quietBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return n, err
}

func (e exchange) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.patience)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, e.server.JoinPath("/version").String(), nil)
	if err != nil {
		return err
	}
	response, err := e.send(r)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return response.Body.Close()
}

func (e exchange) send(r *http.Request) (*http.Response, error) {
	response, err := e.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if err := screen(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

// screen keeps from the user what a member says that the user's client would take for the hub's word.
func screen(response *http.Response) error {
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized:
		return errors.New("it rejects the hub's credential")
	case code >= 300 && code < 400 && code != http.StatusNotModified:
		return errors.New("it answers with a redirect, which the hub does not follow")
	case code == http.StatusBadGateway && response.Header.Get(gateway.AgentErrorHeader) != "":
		const longest = 1 << 10
		words, _ := io.ReadAll(io.LimitReader(response.Body, longest)) // what was read will do
		return errors.New(string(words))
	}
	for name := range response.Header {
		if name == "Set-Cookie" || name == "Audit-Id" || name == "Alt-Svc" || strings.HasPrefix(name, "Access-Control-") {
			delete(response.Header, name)
		}
	}
	return nil
}

func unreachable(member string, err error) error {
	why := text.Excerpt(err.Error())
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		why = "it does not answer"
	case errors.Is(err, syscall.ECONNREFUSED):
		why = "it refuses connections"
	}
	return failure(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "the hub cannot reach %s: %s", member, why)
}
