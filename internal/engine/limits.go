package engine

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// limitOf returns the clusters that a namespace may use. It takes nil for one that is not known.
func limitOf(namespace *corev1.Namespace) workload.ClusterLimit {
	if namespace == nil {
		return workload.ClusterLimit{}
	}
	return workload.ClusterLimitOf(namespace.Annotations)
}

// wakeLimited has the workloads of a namespace looked at when its limit changes.
func (e *engine) wakeLimited(change mirror.Change[corev1.Namespace]) {
	const key = muster.ClusterSelectorAnnotation
	if change.Old == nil || change.New == nil || change.Old.Annotations[key] == change.New.Annotations[key] {
		return
	}
	for key := range e.records.Range {
		if key := key.(workload.Key); key.Namespace == change.Name.Name {
			e.wake(key, member.Routine)
		}
	}
}

func editsNamespace(edit dialect.Edit) bool { return edit.Resource == corev1.Resource("namespaces") }

// limitsAfter returns each namespace's limit as it is after an edit.
func (e *engine) limitsAfter(edit dialect.Edit) func(string) workload.ClusterLimit {
	return func(name string) workload.ClusterLimit {
		if editsNamespace(edit) && edit.Name == name {
			edited, _ := kube.Decode[corev1.Namespace](edit.JSON, nil) // admission encoded it
			return limitOf(edited)
		}
		return limitOf(e.namespaces.Get("", name))
	}
}

// Members returns the fleet, sorted by name.
func (p *Previewer) Members(ctx context.Context) ([]*workload.Cluster, error) {
	e, err := p.engine(ctx)
	if err != nil {
		return nil, err
	}
	return e.fleet.Snapshot().Clusters, nil
}
