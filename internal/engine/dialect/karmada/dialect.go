// Package karmada speaks Karmada's APIs: ordinary objects, chosen and shaped by policies, go to Clusters.
package karmada

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/apps"
	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

// Dialect implements dialect.Dialect. Its zero value is ready for StartWatches.
type Dialect struct {
	dialect.Host

	policies    scoped[Policy]
	overrides   scoped[OverridePolicy]
	clusters    *mirror.Mirror[cluster.Cluster]
	rebalancers rebalancers
	releases    *releases

	mu sync.Mutex
	// capacityUsers counts the policies that place by free capacity.
	capacityUsers int
}

// Definitions implements dialect.Dialect.
func (*Dialect) Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return hubcache.Generated(cluster.GroupVersion.Group, policy.GroupVersion.Group, config.GroupVersion.Group, apps.GroupVersion.Group)
}

// StartWatches implements dialect.Dialect.
func (d *Dialect) StartWatches(host dialect.Host) {
	d.Host, d.releases = host, &releases{}
	d.watchClusters()
	d.watchPolicies()
	d.rebalancers.watch(host)
}

// Run implements dialect.Dialect.
func (d *Dialect) Run(ctx context.Context) { d.rebalancers.run(ctx) }

// Owns implements dialect.Dialect: a policy can select any object that is not another dialect's.
func (*Dialect) Owns(kind schema.GroupKind) bool {
	return !strings.HasSuffix(kind.Group, ".kubefed.io")
}

// Finalizer implements dialect.Dialect. muster writes nothing in the user's object but its status.
func (*Dialect) Finalizer() string { return "" }

// Status implements dialect.Dialect.
func (d *Dialect) Status(found dialect.Findings) (json.RawMessage, error) {
	if freeze := found.Workload.Freeze; freeze != nil && freeze.Reason == neverPropagated {
		return nil, nil
	}
	gvk, object := found.Object.Type.GroupVersionKind, found.Object.Decode()
	input := status.HubInput{Object: object, Report: found.Report, Divided: found.Divided, Failed: found.Failed, Now: found.Now}
	input.Hook = found.Workload.Hook != nil
	if whole := d.Hub.Schema(gvk); whole != nil {
		shape, described := whole.Properties["status"]
		if !described {
			shape.XPreserveUnknownFields = whole.XPreserveUnknownFields
		}
		input.Schema = &shape
	}
	if kind := d.Hub.Kind(gvk); kind.Aggregates() {
		return status.ScriptedStatus(input, found.Binding.Status.AggregatedStatus, kind.Aggregate)
	}
	return status.HubStatus(input)
}
