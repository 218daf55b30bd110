package karmada

import (
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/helm"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
)

// resolveHook adds what holds for a Job or Pod that Helm waits for, and that the policy selects.
func (p *Policy) resolveHook(object *hubcache.Object, s Subject, binding *work.ResourceBinding, w *workload.Workload) {
	if !helm.Awaits(s.GroupKind, object) {
		return
	}
	w.Hook = &workload.Hook{}
	if len(s.Releases) == 1 {
		w.Hook.Release = s.Releases[0].Name
	}
	// Shares are meant for the release's replicas, and each cluster needs the whole hook. A run that is divided stays so.
	divided := binding != nil && binding.Spec.Resource.UID == object.UID && binding.Spec.Divided
	if p.match(s) != byName && !divided {
		w.Placement.ReplicaScheduling = nil
	}
	// Helm has given up by now, and may have rolled back, so the hook must not start in a cluster that it has yet to reach.
	if outcome := status.RunOutcome(object.JSON); outcome.State == muster.Degraded {
		w.Freeze = workload.Blocked.Because(outcome)
	}
}
