package hub

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
)

// streamWindow is how far a watch may run ahead of its reader, as over HTTP/2. The server ends one that it has to wait for.
const streamWindow = 4 << 20

// inProcess hands requests to the server's whole handler chain, authentication included, with no connection in between.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	// The caller may itself be serving a request, whose user and audit record must not carry over.
	ctx, cancel := context.WithCancel(context.Background())
	served := request.Clone(ctx)
	served.RemoteAddr, served.RequestURI = "127.0.0.1:0", request.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	a := &answer{header: http.Header{}, status: http.StatusOK, cancel: cancel}
	a.changed.L = &a.mu
	unwatch := context.AfterFunc(request.Context(), func() { a.end(request.Context().Err()) })

	go func() {
		defer unwatch()
		defer served.Body.Close()
		defer func() {
			// A handler panics to break a connection off.
			if cause := recover(); cause != nil {
				a.end(fmt.Errorf("the API server broke off: %v", cause))
			}
		}()
		t.handler.ServeHTTP(a, served)
		a.Flush()
		a.end(io.EOF)
	}()
	return a.response(request)
}

// answer is a handler's ResponseWriter, and its client's body. The client gets it at the first Flush.
type answer struct {
	header http.Header
	cancel context.CancelFunc

	mu      sync.Mutex
	changed sync.Cond
	status  int
	sent    *http.Response
	unread  bytes.Buffer
	// err is what the client gets after the unread bytes.
	err error
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.status = status
}

func (a *answer) Write(data []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.err == nil && a.sent != nil && a.unread.Len() > streamWindow {
		a.changed.Wait()
	}
	if a.err != nil {
		return 0, io.ErrClosedPipe
	}
	if a.sent != nil {
		a.changed.Broadcast()
	}
	return a.unread.Write(data)
}

func (a *answer) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sent == nil && a.err == nil {
		a.sent = &http.Response{StatusCode: a.status, Status: http.StatusText(a.status), Header: a.header.Clone(), Body: a, ContentLength: -1}
		a.changed.Broadcast()
	}
}

// CloseNotify is here because the server's wrappers hide Flush without it. A client's leaving shows in the request's context.
func (*answer) CloseNotify() <-chan bool { return nil }

func (a *answer) end(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.err = cmp.Or(a.err, err)
	a.changed.Broadcast()
	a.cancel()
}

func (a *answer) response(request *http.Request) (*http.Response, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.sent == nil && a.err == nil {
		a.changed.Wait()
	}
	if a.sent == nil {
		return nil, a.err
	}
	a.sent.Request = request
	return a.sent, nil
}

func (a *answer) Read(into []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.unread.Len() == 0 && a.err == nil {
		a.unread = bytes.Buffer{} // an idle watch keeps no memory of a burst
		a.changed.Wait()
	}
	if a.unread.Len() == 0 {
		return 0, a.err
	}
	a.changed.Broadcast()
	return a.unread.Read(into)
}

func (a *answer) Close() error {
	a.end(http.ErrBodyReadAfterClose)
	return nil
}
