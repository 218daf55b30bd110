package describe

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/api/kubefed/scheduling"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/kube"
)

// Origin says why a workload is in its clusters, and what is changed on the way. Without a hub it is empty.
type Origin struct {
	// Placement is a sentence for each rule or event that chose the clusters.
	Placement []string `json:"placement,omitempty"`
	// Overrides are in the order in which they apply.
	Overrides []Override `json:"overrides,omitempty"`
	// Notes say what could not be read.
	Notes []string `json:"notes,omitempty"`
}

// Origin reads the workload's binding and the policies that it names.
func (r *Reader) Origin(ctx context.Context, s *view.Snapshot, w *view.Workload) Origin {
	if r.hub == nil || w.Binding() == "" {
		return Origin{}
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	o := &originReader{workload: w}
	if err := o.connect(r.hub); err != nil {
		return Origin{Notes: []string{cannotRead("its policies", "the hub", err)}}
	}
	rules := map[string][]policy.OverrideRule{}
	if w.Delivers != nil {
		rules[federatedOverrides] = o.readFederated(ctx)
	}
	o.readPlacement(ctx)
	for _, source := range overrideSources(w) {
		if kind, name, isPolicy := strings.Cut(source, "/"); isPolicy {
			if p := readPolicy[policy.OverridePolicy](ctx, o, kind, name); p != nil {
				rules[source] = p.Spec.Rules()
			}
		}
		o.Overrides = append(o.Overrides, overridesOf(source, rules[source], w, s.Clusters)...)
	}
	return o.Origin
}

// originReader gathers one Origin.
type originReader struct {
	Origin
	workload  *view.Workload
	client    *kube.Client
	discovery *discovery.DiscoveryClient
}

func (o *originReader) connect(config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	if o.client, err = kube.NewClient(config, transport); err != nil {
		return err
	}
	o.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, transport)
	return err
}

// read returns nil for an object that is gone, and also notes why if it cannot be read.
func read[T any](ctx context.Context, o *originReader, from kube.Resource, kind, name string) *T {
	object, err := kube.Decode[T](from.Get(ctx, name))
	if err == nil {
		return object
	}
	if apierrors.IsForbidden(err) {
		o.Notes = append(o.Notes, "you may not read "+kind+"/"+name)
	} else if !apierrors.IsNotFound(err) {
		o.Notes = append(o.Notes, cannotRead(kind+"/"+name, "the hub", err))
	}
	return nil
}

var policyResources = map[string]schema.GroupVersionResource{
	"PropagationPolicy": policy.PropagationPolicies, "ClusterPropagationPolicy": policy.ClusterPropagationPolicies,
	"OverridePolicy": policy.OverridePolicies, "ClusterOverridePolicy": policy.ClusterOverridePolicies,
}

func readPolicy[T any](ctx context.Context, o *originReader, kind, name string) *T {
	namespace := o.workload.Namespace
	if strings.HasPrefix(kind, "Cluster") {
		namespace = ""
	}
	return read[T](ctx, o, o.client.Resource(policyResources[kind], namespace), kind, name)
}

func (o *originReader) readPlacement(ctx context.Context) {
	resource, kind := work.BindingsIn(o.workload.Namespace)
	binding := read[work.ResourceBinding](ctx, o, o.client.Resource(resource, o.workload.Namespace), kind, o.workload.Binding())
	if binding == nil {
		return
	}
	if held := binding.Spec.Policy; held != nil {
		if p := readPolicy[policy.PropagationPolicy](ctx, o, held.Kind, held.Name); p != nil {
			o.Placement = append(o.Placement, policySentences(p, &binding.Spec)...)
		}
	}
	o.Placement = append(o.Placement, outcomeSentences(&binding.Spec)...)
}

// readFederated adds a federated object's own placement, and returns its overrides.
func (o *originReader) readFederated(ctx context.Context) []policy.OverrideRule {
	w := o.workload
	served, err := o.discovery.ServerResourcesForGroupVersionWithContext(ctx, w.APIVersion)
	if err != nil {
		o.Notes = append(o.Notes, cannotRead(w.Ref(), "the hub", err))
		return nil
	}
	at := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == w.Kind && !strings.Contains(r.Name, "/") })
	if at < 0 {
		return nil
	}
	resource := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupVersion().WithResource(served.APIResources[at].Name)
	object := read[federated.Object](ctx, o, o.client.Resource(resource, w.Namespace), w.Kind, w.Name)
	if object == nil {
		return nil
	}
	var preference *scheduling.Spec
	if w.Namespace != "" && w.Replicas != nil {
		from := o.client.Resource(scheduling.Preferences, w.Namespace)
		p := read[scheduling.ReplicaSchedulingPreference](ctx, o, from, "ReplicaSchedulingPreference", w.Name)
		if p != nil && p.Spec.TargetKind == w.Kind {
			preference = &p.Spec
		}
	}
	o.Placement = federatedSentences(object, preference)
	return federatedRules(object.Spec.Overrides)
}
