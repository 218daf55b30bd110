package sequence

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
)

func object(kind, namespace, name, content string) Object {
	return Object{workload.Key{GroupKind: schema.ParseGroupKind(kind), Namespace: namespace, Name: name}, []byte(content)}
}

func TestPrerequisites(t *testing.T) {
	const rbac = ".rbac.authorization.k8s.io"
	binding := func(role, namespace string) string {
		return fmt.Sprintf(`{"roleRef":{"kind":%q,"name":"rights"},"subjects":[{"kind":"ServiceAccount","name":"op","namespace":%q}]}`, role, namespace)
	}
	pods := func(app string) string {
		return fmt.Sprintf(`{"spec":{"template":{"metadata":{"labels":{"app":%q}}}}}`, app)
	}
	hook := object("MutatingWebhookConfiguration.admissionregistration.k8s.io", "", "hook",
		`{"webhooks":[{"clientConfig":{"url":"https://example.com"}},
		{"clientConfig":{"service":{"namespace":"shop","name":"op"}},"rules":[{"apiGroups":["example.com"]}]}]}`)
	all := []Object{
		hook,
		object("RoleBinding"+rbac, "shop", "local", binding("Role", "")),
		object("ClusterRoleBinding"+rbac, "", "wide", binding("ClusterRole", "shop")),
		object("ClusterRoleBinding"+rbac, "", "namesake", binding("ClusterRole", "other")),
		object("Service", "shop", "op", `{"spec":{"selector":{"app":"op"}}}`),
		object("Service", "shop", "external", `{"spec":{}}`),
		object("Deployment.apps", "shop", "op", pods("op")),
		object("Deployment.apps", "shop", "web", pods("web")),
	}
	hub := Hub(func(kind schema.GroupKind, namespace string) []Object {
		return slices.DeleteFunc(slices.Clone(all), func(o Object) bool { return o.GroupKind != kind || o.Namespace != namespace })
	})
	api := func(service string) Object {
		return object(apiService.String(), "", "v1.example.com", fmt.Sprintf(`{"spec":{"service":{"namespace":"shop","name":%q}}}`, service))
	}
	for i, test := range []struct {
		got  []Prerequisite
		want string
	}{
		{hub.Account("shop", "op"), "ServiceAccount shop/op;RoleBinding shop/local;Role shop/rights;ClusterRoleBinding /wide;ClusterRole /rights;"},
		{hub.Backends(hook), "Service shop/op;healthy Deployment shop/op;"},
		{hub.Backends(api("op")), "Service shop/op;healthy Deployment shop/op;"},
		{hub.Backends(api("external")), "Service shop/external;"},
		{hub.Backends(all[4]), ""},
		{hub.Webhooks("example.com"), "MutatingWebhookConfiguration /hook;"},
		{hub.Webhooks("shop"), ""},
	} {
		var got strings.Builder
		for _, p := range test.got {
			if p.Until == Healthy {
				got.WriteString("healthy ")
			}
			fmt.Fprintf(&got, "%s %s/%s;", p.Kind, p.Namespace, p.Name)
		}
		if got.String() != test.want {
			t.Errorf("%d: got %q, want %q", i, got.String(), test.want)
		}
	}
}
