package binding

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/placement"
	"muster.dev/muster/internal/core/workload"
)

// ID is how a copy's marks name a binding: "namespace/name", or the name alone.
func ID(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

// SplitID undoes ID.
func SplitID(id string) (namespace, name string) {
	if namespace, name, found := strings.Cut(id, "/"); found {
		return namespace, name
	}
	return "", id
}

// RequiredBy returns the IDs of the bindings that a binding follows as a dependency. They are always in its own namespace.
func RequiredBy(b *work.ResourceBinding) (ids []string) {
	for _, by := range b.Spec.RequiredBy {
		ids = append(ids, ID(b.Namespace, by.Name))
	}
	return ids
}

// Entry returns what a binding last said of a cluster, or nil.
func Entry(b *work.ResourceBinding, cluster string) *work.ClusterStatus {
	entries := b.Status.AggregatedStatus
	at, found := slices.BinarySearchFunc(entries, cluster, func(e work.ClusterStatus, name string) int { return strings.Compare(e.ClusterName, name) })
	if !found {
		return nil
	}
	return &entries[at]
}

// Recall fills an observation that has no copy with what the binding remembers of one.
func Recall(o *workload.Observation, entry *work.ClusterStatus, rule string) {
	o.TemplateGeneration, o.Revision = entry.TemplateGeneration, entry.Revision
	if entry.Status != nil {
		o.Status = entry.Status.Raw
	}
	if entry.Applied || entry.Finished || entry.Revision != "" || entry.Status != nil {
		o.Reading = &workload.Reading{Verdict: entry.Verdict, Replicas: entry.Replicas, Finished: entry.Finished, Rule: rule}
	}
}

// RecallCopies gives placement what a binding remembers. No state counts as proven, so that no failover starts on old news.
func RecallCopies(stored *work.ResourceBinding, now time.Time) map[string]placement.Copy {
	copies := map[string]placement.Copy{}
	for _, entry := range stored.Status.AggregatedStatus {
		c := placement.Copy{State: muster.Unknown, Since: now, Finished: entry.Finished}
		if entry.Finished {
			c.State = entry.State
		}
		if entry.Replicas != nil {
			c.Ready, c.Available = entry.Replicas.Ready, entry.Replicas.Available
		}
		copies[entry.ClusterName] = c
	}
	return copies
}

// Copies returns the type and the namespace of a binding's copies.
func Copies(b *work.ResourceBinding) (kind schema.GroupVersionKind, namespace string) {
	kind = schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind)
	if b.Spec.Copies != nil {
		kind = b.Spec.Copies.GroupVersionKind()
	}
	if kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		return kind, "" // a FederatedNamespace lives in the namespace that it stands for
	}
	return kind, b.Namespace
}
