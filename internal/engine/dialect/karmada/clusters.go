package karmada

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

func (d *Dialect) watchClusters() {
	hubcache.StartMirror(d.Hub, &d.clusters, mirror.Options[cluster.Cluster]{
		Resource: cluster.Clusters,
		Changed: func(change mirror.Change[cluster.Cluster]) {
			d.Fleet.Register("Cluster", change.Name.Name, d.registration(change.New))
		},
	})
}

func (d *Dialect) registration(c *cluster.Cluster) *fleet.Registration {
	if c == nil {
		return nil
	}
	spec := &c.Spec
	r := &fleet.Registration{
		Cluster: workload.Cluster{
			Name: c.Name, Labels: c.Labels, Provider: spec.Provider, Region: spec.Region, Zones: spec.Zones,
			Taints: slices.DeleteFunc(slices.Clone(spec.Taints), isReadinessTaint),
		},
		Annotations: c.Annotations,
		Created:     c.CreationTimestamp.Time,
		Endpoint: fleet.Endpoint{
			Address: spec.APIEndpoint, Insecure: spec.InsecureSkipTLSVerification,
			ProxyURL: spec.ProxyURL, ProxyHeader: spec.ProxyHeader,
		},
		Stored: fleet.MemberStatus{Facts: c.Status.Facts, Nodes: c.Status.NodeSummary, Resources: c.Status.ResourceSummary},
		Report: func(ctx context.Context, member fleet.MemberStatus) error { return d.report(ctx, *c, member) },
	}
	if len(r.Taints) == 0 {
		r.Taints = nil
	}
	if len(r.Zones) == 0 && spec.Zone != "" {
		r.Zones = []string{spec.Zone}
	}
	if spec.SyncMode == cluster.Pull {
		r.Agent = &fleet.Agent{Name: c.Name, Cluster: c.UID}
	}
	if spec.SecretRef != nil {
		r.Secret = types.NamespacedName{Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}
	}
	if ready := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionReady); ready != nil {
		r.Stored.Ready = *ready
	}
	r.Stored.PodsReadable = meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionPodsReadable)
	return r
}

func isReadinessTaint(taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule && (taint.Key == cluster.TaintNotReady || taint.Key == cluster.TaintUnreachable)
}

// report writes a Cluster's status, and the taint that Karmada gives a member that is not ready.
func (d *Dialect) report(ctx context.Context, c cluster.Cluster, member fleet.MemberStatus) error {
	resource := d.Hub.JSON.Resource(cluster.Clusters, "")
	if taints := taintsFor(c.Spec.Taints, member); !wire.Equal(taints, c.Spec.Taints) && len(taints)+len(c.Spec.Taints) > 0 {
		patch := map[string]any{"metadata": map[string]any{"resourceVersion": c.ResourceVersion}, "spec": map[string]any{"taints": taints}}
		patched, err := kube.Decode[cluster.Cluster](resource.Patch(ctx, c.Name, types.MergePatchType, patch))
		if err != nil {
			return err
		}
		c = *patched
	}

	status := cluster.Status{Conditions: slices.Clone(c.Status.Conditions), Facts: member.Facts, NodeSummary: member.Nodes, ResourceSummary: member.Resources}
	member.Ready.ObservedGeneration = c.Generation
	meta.SetStatusCondition(&status.Conditions, member.Ready)
	if member.PodsReadable != nil {
		meta.SetStatusCondition(&status.Conditions, *member.PodsReadable)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, cluster.ConditionPodsReadable)
	}
	if wire.Equal(c.Status, status) {
		return nil
	}
	c.Status, c.ManagedFields = status, nil
	_, err := resource.Update(ctx, c.Name, c, "status")
	return err
}

func taintsFor(stored []corev1.Taint, member fleet.MemberStatus) []corev1.Taint {
	wanted := corev1.Taint{Key: cluster.TaintNotReady, Effect: corev1.TaintEffectNoSchedule, TimeAdded: &member.Ready.LastTransitionTime}
	if member.Unreachable() {
		wanted.Key = cluster.TaintUnreachable
	}
	ready := member.Ready.Status == metav1.ConditionTrue
	taints := slices.DeleteFunc(slices.Clone(stored), func(t corev1.Taint) bool { return isReadinessTaint(t) && (ready || t.Key != wanted.Key) })
	if !ready && !slices.ContainsFunc(taints, isReadinessTaint) {
		taints = append(taints, wanted)
	}
	for i := range taints {
		// tolerationSeconds count from this time, which kubectl does not set.
		if taints[i].Effect == corev1.TaintEffectNoExecute && taints[i].TimeAdded == nil {
			taints[i].TimeAdded = new(metav1.Now())
		}
	}
	if len(taints) == 0 {
		return nil
	}
	return taints
}
