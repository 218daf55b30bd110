package view

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
)

// briefFields are all that a list of applications reads of a binding.
var briefFields = strings.Join([]string{
	"metadata.deletionTimestamp", "metadata.annotations",
	"spec.resource.apiVersion", "spec.resource.kind", "spec.resource.name", "spec.resource.uid", "spec.resource.digest",
	"spec.copies", "spec.policy", "spec.requiredBy", "spec.requiredIn", "spec.clusters.name", "spec.rollout.phase",
	"status.state", "status.reason", "status.message", "status.replicas",
	"status.aggregatedStatus.clusterName", "status.aggregatedStatus.state", "status.aggregatedStatus.reason",
	"status.aggregatedStatus.message", "status.aggregatedStatus.finished", "status.aggregatedStatus.lastSeen",
}, ",")

// bindingsIn is the scope of some bindings. For a list of applications alone they are brief, which a large hub sends several
// times as fast. While a member is silent they are whole, since its replicas must be taken out of the totals.
func (a *assembly) bindingsIn(resource schema.GroupVersionResource, namespace string) scope {
	in := scope{resource: resource, namespace: namespace}
	if a.watch.query.Parts == Applications && len(a.silent) == 0 {
		in.listFields = briefFields
	}
	return in
}

// bindingsOf is where the binding of an object in a namespace is, or with "" of a cluster-scoped one.
func (a *assembly) bindingsOf(namespace string) scope {
	resource, _ := work.BindingsIn(namespace)
	return a.bindingsIn(resource, a.watch.around(namespace))
}
