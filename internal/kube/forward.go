package kube

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// forwardedHeaders say what a client wants, and nothing of who it is.
var forwardedHeaders = []string{
	"Accept", "Accept-Encoding", "Content-Type", "If-None-Match", "User-Agent", "Audit-Id",
	"X-Stream-Protocol-Version", "Sec-Websocket-Key", "Sec-Websocket-Version",
}

// ForwardedHeader returns the part of a request's header that may go on to a member under another credential.
// It holds none of the sender's credentials, and no user to impersonate.
func ForwardedHeader(in http.Header) http.Header {
	out := http.Header{}
	for _, name := range forwardedHeaders {
		if values := in[name]; values != nil {
			out[name] = slices.Clone(values)
		}
	}
	if strings.Contains(strings.ToLower(strings.Join(in["Connection"], ",")), "upgrade") && in.Get("Upgrade") != "" {
		out.Set("Connection", "Upgrade")
		out.Set("Upgrade", in.Get("Upgrade"))
	}
	// A browser sends its token as one of these.
	const protocolHeader, tokenPrefix = "Sec-Websocket-Protocol", "base64url.bearer.authorization.k8s.io." //nolint:gosec // a prefix
	protocols := strings.FieldsFunc(strings.Join(in[protocolHeader], ","), func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	if protocols = slices.DeleteFunc(protocols, func(p string) bool { return strings.HasPrefix(p, tokenPrefix) }); len(protocols) > 0 {
		out.Set(protocolHeader, strings.Join(protocols, ", "))
	}
	return out
}

// UpgradingTransport returns a transport that speaks only HTTP/1.1, since HTTP/2 cannot switch protocols.
func UpgradingTransport(config *rest.Config) (http.RoundTripper, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	return rest.TransportFor(config)
}
