package view

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

func (w *hubWatch) watchClusters(ctx context.Context) (karmada, federated *collection[Cluster]) {
	return mirrorOf(ctx, w.session, scope{resource: cluster.Clusters}, digestCluster),
		mirrorOf(ctx, w.session, scope{resource: kubefed.Clusters, namespace: kubefed.SystemNamespace}, digestCluster)
}

// silentMembers returns those that are known not to be ready. A user who may not list members has only the bindings to go by.
func (w *hubWatch) silentMembers(ctx context.Context) (map[string]*Cluster, error) {
	karmada, federated := w.watchClusters(ctx)
	silent := map[string]*Cluster{}
	for _, members := range []*collection[Cluster]{karmada, federated} {
		if err := members.await(ctx); apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, member := range members.All() {
			if member.Ready == metav1.ConditionFalse && member.Reason != muster.ReasonNameClash {
				silent[member.Name] = member
			}
		}
	}
	return silent, nil
}

func (w *hubWatch) readClusters(ctx context.Context, snapshot *Snapshot) error {
	karmada, federated := w.watchClusters(ctx)
	karmadaErr, federatedErr := karmada.await(ctx), federated.await(ctx)
	switch {
	case apierrors.IsNotFound(karmadaErr) && apierrors.IsNotFound(federatedErr):
		return w.errNotAHub()
	case karmadaErr != nil && federatedErr != nil && w.query.Parts&Workloads == 0:
		if apierrors.IsNotFound(karmadaErr) {
			return federatedErr
		}
		return karmadaErr
	}
	if err := errors.Join(snapshot.optional(karmadaErr), snapshot.optional(federatedErr)); err != nil {
		return err
	}
	for _, member := range slices.Concat(karmada.All(), federated.All()) {
		snapshot.Clusters = append(snapshot.Clusters, *member)
	}
	slices.SortFunc(snapshot.Clusters, func(a, b Cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
	return nil
}

// digestCluster reads a Cluster or a KubeFedCluster, whose endpoint, conditions and facts have the same form.
func digestCluster(raw json.RawMessage) (*Cluster, error) {
	object, err := kube.Decode[cluster.Cluster](raw, nil)
	if err != nil {
		return nil, err
	}
	spec, status := object.Spec, object.Status
	member := &Cluster{
		Name: object.Name, Kind: object.Kind, Created: object.CreationTimestamp, Labels: object.Labels,
		Ready: metav1.ConditionUnknown, Reason: ReasonPending, Message: "the engine has not tried it yet",
		LastSeen: status.LastSeen, Version: status.KubernetesVersion, Unclaimed: status.Unclaimed, Credential: status.Credential,
		serves: status.APIEnablements, undiscovered: status.Undiscovered,
		Endpoint: spec.APIEndpoint, Mode: cmp.Or(spec.SyncMode, cluster.Push), Provider: spec.Provider, Region: spec.Region, Zones: spec.Zones,
		Namespaces: strings.Fields(strings.ReplaceAll(object.Annotations[muster.NamespacesAnnotation], ",", " ")),
		Evacuating: object.Annotations[muster.EvacuateAnnotation] == "true", Cordon: muster.Cordon(object.Annotations[muster.CordonAnnotation]),
	}
	if len(spec.Zones) == 0 && spec.Zone != "" {
		member.Zones = []string{spec.Zone}
	}
	if ready := meta.FindStatusCondition(status.Conditions, cluster.ConditionReady); ready != nil && (ready.ObservedGeneration == 0 || ready.ObservedGeneration >= object.Generation) {
		member.Ready, member.Reason, member.Message = ready.Status, ready.Reason, ready.Message
	}
	return member, nil
}

func (w *hubWatch) readTypes(ctx context.Context, snapshot *Snapshot) error {
	var kinds []schema.GroupVersionKind
	if len(w.query.Targets) == 0 {
		var err error
		if kinds, err = w.typesInUse(ctx, snapshot); err != nil {
			return err
		}
	}
	for _, target := range w.query.Targets {
		mapping, err := w.resolve(ctx, target.Type)
		if err == nil {
			kinds = append(kinds, mapping.GroupVersionKind)
			continue
		}
		if !meta.IsNoMatchError(err) {
			return err
		}
		served, err := servedAs(target.Type, snapshot.Clusters)
		if err != nil {
			return err
		}
		kinds = append(kinds, served...)
	}
	snapshot.Types = presenceOf(kinds, snapshot.Clusters)
	return nil
}

// typeConfig is what is kept of a FederatedTypeConfig.
type typeConfig struct {
	Spec struct {
		TargetType metav1.GroupVersionKind `json:"targetType"`
	} `json:"spec"`
}

// typesInUse returns the types that bindings, propagation policies and FederatedTypeConfigs name.
func (w *hubWatch) typesInUse(ctx context.Context, snapshot *Snapshot) ([]schema.GroupVersionKind, error) {
	configs := mirrorOf[typeConfig](ctx, w.session, scope{resource: kubefed.TypeConfigs, namespace: kubefed.SystemNamespace}, nil)
	namespaced := mirrorOf[policyHead](ctx, w.session, scope{resource: policy.PropagationPolicies, namespace: w.query.Namespace}, nil)
	clusterWide := mirrorOf[policyHead](ctx, w.session, scope{resource: policy.ClusterPropagationPolicies}, nil)
	records, err := w.records(ctx, snapshot, w.query.Namespace == "")
	for _, err := range []error{err, configs.await(ctx), namespaced.await(ctx), clusterWide.await(ctx)} {
		if snapshot.optional(err) != nil {
			return nil, err
		}
	}
	var kinds []schema.GroupVersionKind
	for _, r := range records {
		kinds = append(kinds, r.copyKind())
	}
	for _, config := range configs.All() {
		kinds = append(kinds, schema.GroupVersionKind(config.Spec.TargetType))
	}
	for _, head := range slices.Concat(namespaced.All(), clusterWide.All()) {
		for _, selector := range head.Spec.ResourceSelectors {
			if selector.Kind != "" {
				kinds = append(kinds, selector.GroupVersionKind())
			}
		}
	}
	return kinds, nil
}
