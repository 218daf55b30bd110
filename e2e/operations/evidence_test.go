//go:build long

package operations

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"muster.dev/muster/api/karmada/work"
	api "muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

const (
	dyingNamespace  = "dying"
	dyingDeployment = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
		"selector": {"matchLabels": {"app": "web"}}, "template": {
			"metadata": {"labels": {"app": "web"}, "annotations": {"sandbox.muster.dev/run-for": "15s", "sandbox.muster.dev/exit-code": "1"}},
			"spec": {"containers": [{"name": "app", "image": "app:1"}]}}}}`
)

// dyingWorkload is a Deployment whose pod is ready most of the time, and keeps dying.
type dyingWorkload struct {
	member   kubernetes.Interface
	degraded time.Time
}

func deliverDying(t *testing.T, hub *replica, east kubernetes.Interface) *dyingWorkload {
	t.Helper()
	deliverKind(t, hub, "apps/v1", "Deployment", dyingNamespace, "east")
	must(hub.Discovery().RESTClient().Post().AbsPath("/apis/apps/v1/namespaces", dyingNamespace, "deployments").Body([]byte(dyingDeployment)).DoRaw(t.Context()))
	return &dyingWorkload{member: east}
}

func awaitDyingDegraded(t *testing.T, hub *replica) work.Status {
	t.Helper()
	var binding *work.ResourceBinding
	await(t, "the dying workload to be Degraded", func(ctx context.Context) bool {
		var err error
		binding, err = kube.Decode[work.ResourceBinding](hub.Discovery().RESTClient().Get().
			AbsPath("/apis/work.karmada.io/v1alpha2/namespaces", dyingNamespace, "resourcebindings/web-deployment").DoRaw(ctx))
		return err == nil && binding.Status.State == api.Degraded
	})
	return binding.Status
}

func (d *dyingWorkload) awaitDegraded(t *testing.T, hub *replica) {
	t.Helper()
	d.degraded = awaitDyingDegraded(t, hub).History[0].Time.Time
}

// replacePod leaves the binding as the only record of the crashes.
func (d *dyingWorkload) replacePod(t *testing.T) {
	t.Helper()
	check(d.member.CoreV1().Pods(dyingNamespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func (d *dyingWorkload) checkNeverHealthy(t *testing.T, hub *replica) {
	t.Helper()
	for _, change := range awaitDyingDegraded(t, hub).History {
		if change.State == api.Healthy && change.Time.After(d.degraded) {
			t.Errorf("a new leader called the dying workload Healthy at %s", change.Time)
		}
	}
}
