// Package sequence says which objects must reach a member before another one first does, as when a chart is installed.
package sequence

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
)

// Patience bounds a wait. Some backends turn ready only once they have put a certificate into their webhook's configuration.
const Patience = 30 * time.Second

// Object is one on the hub.
type Object struct {
	workload.Key
	JSON json.RawMessage
}

// Hub lists the objects of a kind that may be on their way, in a namespace or with "" in none.
type Hub func(kind schema.GroupKind, namespace string) []Object

// Milestone is how far a prerequisite must have come in a member.
type Milestone int

// The milestones.
const (
	Applied Milestone = iota
	// Current is Applied for the very version that the hub has now.
	Current
	Healthy
	// Served is for a CustomResourceDefinition, whose type the member must serve.
	Served
	// Gone is for an object that was deleted on the hub.
	Gone
)

// Prerequisite is an object that comes first.
type Prerequisite struct {
	workload.Key
	Until Milestone
	// Patience is the longest to wait for it.
	Patience time.Duration
}

var (
	service    = schema.GroupKind{Kind: "Service"}
	apiService = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	webhooks   = []schema.GroupKind{
		{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"},
		{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"},
	}
	backends = []schema.GroupKind{{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"}}
)

// Account returns what pods need if they are to run as a service account with all of its rights.
func (h Hub) Account(namespace, name string) []Prerequisite {
	keys := []workload.Key{{GroupKind: schema.GroupKind{Kind: "ServiceAccount"}, Namespace: namespace, Name: name}}
	rbac := func(kind string) schema.GroupKind { return schema.GroupKind{Group: rbacv1.GroupName, Kind: kind} }
	for _, object := range mentioning(name, h(rbac("RoleBinding"), namespace), h(rbac("ClusterRoleBinding"), "")) {
		binding := decode[rbacv1.RoleBinding](object)
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && s.Name == name && (s.Namespace == namespace || s.Namespace == "")
		}) {
			continue
		}
		role := workload.Key{GroupKind: rbac(binding.RoleRef.Kind), Name: binding.RoleRef.Name}
		if role.Kind == "Role" {
			role.Namespace = namespace
		}
		keys = append(keys, object.Key, role)
	}
	first := make([]Prerequisite, len(keys))
	for i, key := range keys {
		first[i] = Prerequisite{Key: key, Patience: Patience}
	}
	return first
}

// Backends returns what must answer before a webhook configuration or an APIService sends it a member's requests.
func (h Hub) Backends(object Object) (first []Prerequisite) {
	var services []*admissionv1.ServiceReference
	if object.GroupKind == apiService {
		services = append(services, decode[struct {
			Spec admissionv1.WebhookClientConfig
		}](object).Spec.Service)
	} else if slices.Contains(webhooks, object.GroupKind) {
		for _, hook := range decode[admissionv1.ValidatingWebhookConfiguration](object).Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	}
	for _, named := range services {
		if named == nil {
			continue
		}
		for _, candidate := range h(service, named.Namespace) {
			if candidate.Name == named.Name {
				first = append(first, Prerequisite{Key: candidate.Key, Patience: Patience})
				first = append(first, h.behind(candidate)...)
			}
		}
	}
	return first
}

func (h Hub) behind(service Object) (first []Prerequisite) {
	selector := decode[corev1.Service](service).Spec.Selector
	for _, kind := range backends {
		for _, candidate := range h(kind, service.Namespace) {
			pod := decode[struct {
				Spec struct{ Template corev1.PodTemplateSpec }
			}](candidate).Spec.Template
			if len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
				first = append(first, Prerequisite{Key: candidate.Key, Until: Healthy, Patience: Patience})
			}
		}
	}
	return first
}

// Webhooks returns the configurations that name an API group, which would otherwise miss its first objects.
func (h Hub) Webhooks(group string) (first []Prerequisite) {
	for _, object := range mentioning(group, h(webhooks[0], ""), h(webhooks[1], "")) {
		if slices.ContainsFunc(decode[admissionv1.ValidatingWebhookConfiguration](object).Webhooks, func(hook admissionv1.ValidatingWebhook) bool {
			return slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool { return slices.Contains(rule.APIGroups, group) })
		}) {
			// The configuration may itself be waiting.
			first = append(first, Prerequisite{Key: object.Key, Patience: 2 * Patience})
		}
	}
	return first
}

// mentioning spares most objects the cost of being decoded.
func mentioning(word string, lists ...[]Object) []Object {
	quoted := []byte(strconv.Quote(word))
	return slices.DeleteFunc(slices.Concat(lists...), func(o Object) bool { return !bytes.Contains(o.JSON, quoted) })
}

func decode[T any](object Object) (typed T) {
	_ = json.Unmarshal(object.JSON, &typed) // the hub has validated it
	return typed
}
