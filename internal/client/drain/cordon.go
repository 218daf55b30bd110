package drain

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// Member is a Cluster or a KubeFedCluster.
type Member struct {
	Name   string
	Cordon muster.Cordon

	resource kube.Resource
}

// Find returns the registration that holds a name.
func Find(ctx context.Context, hub *kube.Client, name string) (*Member, error) {
	for _, resource := range []kube.Resource{hub.Resource(cluster.Clusters, ""), hub.Resource(kubefed.Clusters, kubefed.SystemNamespace)} {
		// The two kinds have their metadata and conditions in the same form.
		c, err := kube.Decode[struct {
			metav1.ObjectMeta `json:"metadata"`
			Status            cluster.Status `json:"status"`
		}](resource.Get(ctx, name))
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read the member %s: %w", name, err)
		}
		if ready := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionReady); ready == nil || ready.Reason != muster.ReasonNameClash {
			return &Member{name, muster.Cordon(c.Annotations[muster.CordonAnnotation]), resource}, nil
		}
	}
	return nil, fmt.Errorf("the hub has no member %q; `muster clusters` lists them", name)
}

// Set cordons the member, or with "" uncordons it.
func (m *Member) Set(ctx context.Context, cordon muster.Cordon) error {
	annotations := map[string]any{muster.CordonAnnotation: cordon}
	if cordon == "" {
		annotations[muster.CordonAnnotation] = nil
	}
	if _, err := m.resource.Patch(ctx, m.Name, types.MergePatchType, map[string]any{"metadata": map[string]any{"annotations": annotations}}); err != nil {
		return fmt.Errorf("mark the member %s: %w", m.Name, err)
	}
	m.Cordon = cordon
	return nil
}
