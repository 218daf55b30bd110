package kubefed

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

func (d *Dialect) watchClusters() {
	hubcache.StartMirror(d.Hub, &d.clusters, mirror.Options[kubefed.KubeFedCluster]{
		Resource: kubefed.Clusters, Namespaces: inSystem,
		Changed: func(change mirror.Change[kubefed.KubeFedCluster]) {
			d.Fleet.Register("KubeFedCluster", change.Name.Name, d.registration(change.New))
		},
	})
}

func (d *Dialect) registration(c *kubefed.KubeFedCluster) *fleet.Registration {
	if c == nil {
		return nil
	}
	stored := fleet.MemberStatus{Facts: c.Status.Facts, Ready: standard(kubefed.FindCondition(c.Status.Conditions, cluster.ConditionReady))}
	if readable := kubefed.FindCondition(c.Status.Conditions, cluster.ConditionPodsReadable); readable.Type != "" {
		stored.PodsReadable = new(standard(readable))
	}
	return &fleet.Registration{
		Cluster:     workload.Cluster{Name: c.Name, Labels: c.Labels, Region: c.Status.Region, Zones: c.Status.Zones},
		Annotations: c.Annotations,
		Created:     c.CreationTimestamp.Time,
		Endpoint: fleet.Endpoint{
			Address: c.Spec.APIEndpoint, CABundle: c.Spec.CABundle, ProxyURL: c.Spec.ProxyURL,
			Secret:   types.NamespacedName{Namespace: c.Namespace, Name: c.Spec.SecretRef.Name},
			Insecure: slices.Contains(c.Spec.DisabledTLSValidations, kubefed.AllTLSValidations),
		},
		Stored: stored,
		Report: func(ctx context.Context, member fleet.MemberStatus) error { return d.report(ctx, *c, member) },
	}
}

func standard(c kubefed.Condition) metav1.Condition {
	return metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime}
}

// report writes a KubeFedCluster's status. As in KubeFed, a member that gives no answer is also Offline.
func (d *Dialect) report(ctx context.Context, c kubefed.KubeFedCluster, member fleet.MemberStatus) error {
	ready := kubefed.Condition{
		Type: cluster.ConditionReady, Status: member.Ready.Status, Reason: member.Ready.Reason, Message: member.Ready.Message,
		ObservedGeneration: c.Generation, LastTransitionTime: member.Ready.LastTransitionTime,
	}
	status := kubefed.ClusterStatus{Conditions: []kubefed.Condition{ready}, Facts: member.Facts, Region: c.Status.Region, Zones: c.Status.Zones}
	if member.Unreachable() {
		offline := ready
		offline.Type, offline.Status = "Offline", metav1.ConditionTrue
		status.Conditions = append(status.Conditions, offline)
	}
	if readable := member.PodsReadable; readable != nil {
		status.Conditions = append(status.Conditions, kubefed.Condition{
			Type: readable.Type, Status: readable.Status, Reason: readable.Reason, Message: readable.Message,
			LastTransitionTime: readable.LastTransitionTime,
		})
	}
	if wire.Equal(c.Status, status) {
		return nil
	}
	c.Status, c.ManagedFields = status, nil
	_, err := d.Hub.JSON.Resource(kubefed.Clusters, c.Namespace).Update(ctx, c.Name, c, "status")
	return err
}
