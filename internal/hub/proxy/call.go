package proxy

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/streaming/pkg/httpstream"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/kube"
)

// resolver reads a path as the member will.
var resolver = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// call is a user's request, as it will be sent to a member.
type call struct {
	*http.Request
	asked right
}

// newCall refuses a request that the hub and the member, or something between them, might read in different ways.
func newCall(r *http.Request, member string) (call, error) {
	path := cmp.Or(strings.TrimPrefix(r.URL.Path, cluster.ProxyPath(member)), "/")
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")[1:]
	unclear := func(segment string) bool {
		return slices.Contains([]string{"", ".", ".."}, segment) || strings.ContainsAny(segment, `%\;`)
	}
	if slices.ContainsFunc(segments, unclear) || strings.Contains(strings.ToLower(r.URL.RawPath), "%2f") {
		return call{}, errors.New(`a path through the proxy may have no empty, "." or ".." segment, and no encoded slash, backslash, ";" or "%"`)
	}
	if protocol := r.Header.Get("Upgrade"); httpstream.IsUpgradeRequest(r) && !strings.EqualFold(protocol, "websocket") && protocol != "SPDY/3.1" {
		return call{}, errors.New("the proxy upgrades only to WebSocket and SPDY/3.1")
	}

	out := r.Clone(r.Context())
	out.URL, out.Header, out.Trailer = &url.URL{Path: path, RawQuery: r.URL.Query().Encode()}, kube.ForwardedHeader(r.Header), nil
	out.Header.Set("Audit-Id", audit.GetAuditIDTruncated(r.Context()))
	info, err := resolver.NewRequestInfo(out)
	if err != nil {
		return call{}, err
	}
	attributes, err := filters.GetAuthorizerAttributes(request.WithRequestInfo(r.Context(), info))
	if err != nil {
		return call{}, err
	}
	return call{out, *attributes.(*right)}, nil
}

// isStream reports whether the answer may go on for as long as the user likes.
func (c call) isStream() bool {
	var follows bool
	values := c.URL.Query()["follow"]
	_ = runtime.Convert_Slice_string_To_bool(&values, &follows, nil) // it never fails
	return follows || c.asked.Verb == "watch" || c.asked.Subresource == "proxy" || httpstream.IsUpgradeRequest(c.Request)
}
