package main

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

// startProxy makes one API server look like many: to the bearer of the token NAME, the namespace NAMESPACE-NAME is NAMESPACE.
func startProxy(config *rest.Config, namespace string) (*httptest.Server, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	field := func(value string) []byte { return []byte(`"namespace":"` + value + `"`) }

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own := namespace + "-" + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		proxy := httputil.ReverseProxy{
			Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
			Rewrite: func(request *httputil.ProxyRequest) {
				out := request.Out
				request.SetURL(target)
				out.Header.Del("Authorization")
				out.Header.Del("Accept-Encoding")
				out.URL.Path = strings.Replace(out.URL.Path, "/namespaces/"+namespace+"/", "/namespaces/"+own+"/", 1)
				if out.Body != nil {
					out.Body, out.ContentLength = replacing(out.Body, field(namespace), field(own)), -1
				}
			},
			ModifyResponse: func(response *http.Response) error {
				response.Header.Del("Content-Length")
				response.Body, response.ContentLength = replacing(response.Body, field(own), field(namespace)), -1
				return nil
			},
		}
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return server, nil
}

// replacing edits a body line by line, which for a watch is event by event.
func replacing(body io.ReadCloser, from, to []byte) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if _, writeErr := writer.Write(bytes.ReplaceAll(line, from, to)); writeErr != nil || err != nil {
				writer.CloseWithError(err)
				return
			}
		}
	}()
	return reader
}
