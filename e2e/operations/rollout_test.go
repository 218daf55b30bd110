//go:build long

package operations

import (
	"bytes"
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const (
	staged        = "staged"
	rolloutPolicy = `{"apiVersion": "muster.dev/v1alpha1", "kind": "RolloutPolicy", "metadata": {"name": "careful"}, "spec": {
		"resourceSelectors": [{"apiVersion": "v1", "kind": "ConfigMap"}], "stages": [{"name": "all", "approval": "Manual"}]}}`
)

// gateRollout leaves an edit waiting for its approval. What it returns checks that another leader keeps the gate, and opens it.
func gateRollout(t *testing.T, hub *replica, west kubernetes.Interface) (approve func(*replica)) {
	t.Helper()
	ctx, raw := t.Context(), hub.Discovery().RESTClient()
	holds := func(value string) func(context.Context) bool {
		return func(ctx context.Context) bool {
			c, err := west.CoreV1().ConfigMaps(staged).Get(ctx, "settings", metav1.GetOptions{})
			return err == nil && c.Data["value"] == value
		}
	}
	deliverConfigMaps(t, hub, staged, "west")
	must(raw.Post().AbsPath("/apis/muster.dev/v1alpha1/namespaces", staged, "rolloutpolicies").Body([]byte(rolloutPolicy)).DoRaw(ctx))
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"value": "old"}}
	must(hub.CoreV1().ConfigMaps(staged).Create(ctx, settings, metav1.CreateOptions{}))
	awaitGate(t, hub)
	muster(t, "approved for stage all", "rollout", "approve", "configmap/settings", "-n", staged, "--kubeconfig", hub.kubeconfig())
	await(t, "the first revision", holds("old"))
	must(hub.CoreV1().ConfigMaps(staged).Patch(ctx, "settings", types.MergePatchType, []byte(`{"data": {"value": "new"}}`), metav1.PatchOptions{}))
	awaitGate(t, hub)

	return func(leader *replica) {
		if awaitGate(t, leader); !holds("old")(ctx) {
			t.Error("a new leader went past the approval")
		}
		muster(t, "approved for stage all", "rollout", "approve", "configmap/settings", "-n", staged, "--kubeconfig", leader.kubeconfig())
		await(t, "the approved revision", holds("new"))
	}
}

func awaitGate(t *testing.T, hub *replica) {
	t.Helper()
	await(t, "the rollout to ask for approval", func(ctx context.Context) bool {
		binding, _ := hub.Discovery().RESTClient().Get().AbsPath("/apis/work.karmada.io/v1alpha2/namespaces", staged, "resourcebindings/settings-configmap").DoRaw(ctx)
		return bytes.Contains(binding, []byte("awaits approval"))
	})
}
