package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/forecast"
)

// review leaves out a workload whose object the user may not see, and holds one where it is if its placement rests on such a thing.
func (w *world) review(o *forecast.Outcome) bool {
	if ref := o.Binding.Spec.Resource; o.Object == nil {
		served, _ := w.hub.Type(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		return ref.Deleted || !w.lists.hides(served.Resource(), o.Key.Namespace)
	}
	holder := o.Binding.Spec.Policy
	hidden := map[string]bool{
		"PropagationPolicy":        o.Key.Namespace != "" && w.lists.hides(policy.PropagationPolicies, o.Key.Namespace),
		"ClusterPropagationPolicy": w.lists.hides(policy.ClusterPropagationPolicies, ""),
	}
	cause, why := workload.Deferred, ""
	switch {
	case o.Key.GroupKind != o.Copies.GroupKind() && w.lists.hides(kubefed.TypeConfigs, kubefed.SystemNamespace):
		cause, why = workload.Blocked, "you may not read its FederatedTypeConfig"
	case holder != nil && hidden[holder.Kind]:
		why = "you may not read its " + holder.Kind
	case w.blind && o.Workload.Freeze == nil:
		why = "you may not list the clusters"
	default:
		return true
	}
	o.Workload.Freeze = cause.Because(muster.Unknown.Because(reasonHidden, "%s", why))
	o.Workload.NeedsUnknown = o.Workload.Policy == nil
	return true
}

const reasonHidden = "Hidden"

// unknown says why a workload's placement cannot be told, if there is a reason.
func unknown(o *forecast.Outcome) string {
	switch freeze := o.Workload.Freeze; {
	case freeze != nil && freeze.Reason == reasonHidden:
		return freeze.Message
	case o.First.Spec.WaitingSince == nil:
		return ""
	case placement.NeedsCapacity(&o.Workload.Placement):
		return "it goes by free capacity, which the hub gathers only once a policy needs it"
	}
	return "not every cluster has reported its types"
}
