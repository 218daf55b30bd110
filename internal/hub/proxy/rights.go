package proxy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/render"
)

// right is something that the hub may allow a user.
type right = authorizer.AttributesRecord

// readable are the types, by group, that a user may read in a member's namespace without clusters/proxy.
var readable = map[string][]string{
	"":              {"pods", "events", "replicationcontrollers"},
	"events.k8s.io": {"events"},
	"apps":          {"deployments", "replicasets", "statefulsets", "daemonsets", "controllerrevisions"},
	"batch":         {"jobs", "cronjobs"},
}

// discoveryPaths say what a server is, and hold no object.
var discoveryPaths = regexp.MustCompile(`^/(api(/[^/]+)?|apis(/[^/]+){0,2}|openapi/.+|version|healthz|livez|readyz)/?$`)

// decide returns why a request may not go to a member, or nil. allowed says what the hub allows the request's user.
func decide(member string, asked right, allowed func(right) bool) error {
	for _, needed := range required(member, asked) {
		if allowed(needed) {
			continue
		}
		refusal := fmt.Sprintf("user %q cannot %s in %s", asked.User.GetName(), describe(asked), member)
		if describe(needed) == describe(asked) {
			return fmt.Errorf("%s: the hub does not allow the same request", refusal)
		}
		return fmt.Errorf("%s: that takes the hub's permission to %s", refusal, describe(needed))
	}
	return nil
}

// required lists what the hub must allow a user before it makes the request with its own credential.
func required(member string, asked right) []right {
	if asked.APIGroup == "" && asked.Resource == "pods" && slices.Contains([]string{"exec", "attach", "portforward"}, asked.Subresource) {
		asked.Verb = "create" // a WebSocket asks for these with a GET
	}
	rights := []right{asked}
	if isPlainRead(asked) {
		return rights
	}
	rights = append(rights, right{
		User: asked.User, Verb: proxyVerb(asked.Verb), ResourceRequest: true,
		APIGroup: cluster.GroupVersion.Group, APIVersion: cluster.GroupVersion.Version,
		Resource: cluster.Clusters.Resource, Subresource: cluster.ProxySubresource, Name: member,
	})
	// The member would check these against the hub's credential, which has them all.
	if asked.APIGroup == rbacv1.GroupName && slices.Contains([]string{"create", "update", "patch"}, asked.Verb) {
		over := func(verb, resource string) right {
			return right{User: asked.User, Verb: verb, ResourceRequest: true, APIGroup: rbacv1.GroupName, Resource: resource, Namespace: asked.Namespace}
		}
		if strings.HasSuffix(asked.Resource, "bindings") {
			return append(rights, over("bind", "roles"), over("bind", "clusterroles"))
		}
		return append(rights, over("escalate", asked.Resource))
	}
	return rights
}

// isPlainRead is false across all namespaces, since those include the reserved ones.
func isPlainRead(asked right) bool {
	if !asked.ResourceRequest {
		return asked.Verb == "get" && discoveryPaths.MatchString(asked.Path)
	}
	return asked.IsReadOnly() && asked.Namespace != "" && !render.Reserved(asked.Namespace) &&
		slices.Contains(readable[asked.APIGroup], asked.Resource) && slices.Contains([]string{"", "log", "status", "scale"}, asked.Subresource)
}

// proxyVerb is the verb that the request's HTTP method has on clusters/proxy, as in Karmada.
func proxyVerb(verb string) string {
	byMethod := map[string]string{"list": "get", "watch": "get", "head": "get", "post": "create", "put": "update", "deletecollection": "delete"}
	return cmp.Or(byMethod[verb], verb)
}

func describe(r right) string {
	if !r.ResourceRequest {
		return fmt.Sprintf("%s the path %q", r.Verb, r.Path)
	}
	words := r.Verb + " " + strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")
	if r.Namespace != "" {
		words += fmt.Sprintf(" of namespace %q", r.Namespace)
	}
	return words
}
