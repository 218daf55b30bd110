//go:build long

package operations

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/client/join"
)

// pullEast gives east an agent that knows every replica, and returns a check that a new object gets there.
func pullEast(t *testing.T, fleet *harness.Fleet, replicas []*replica) func(through *replica) {
	t.Helper()
	const namespace = "pulled"
	ctx, first, east := t.Context(), replicas[0], must(fleet.Client("east"))
	muster(t, "has left", "unjoin", "east", "--kubeconfig", first.kubeconfig())
	var invitation join.Invitation
	check(json.Unmarshal(must(exec.CommandContext(ctx, harness.Binary(t), "enroll", "east", "-o", "json", "--kubeconfig", first.kubeconfig()).Output()), &invitation))

	var log bytes.Buffer
	agent := exec.CommandContext(ctx, harness.Binary(t), "agent", "east", "--ca-pin", invitation.CAPin, "--token", invitation.Token, "--kubeconfig", fleet.DirectKubeconfig("east"))
	for _, r := range replicas {
		agent.Args = append(agent.Args, "--hub", must(clientcmd.BuildConfigFromFlags("", r.kubeconfig())).Host)
	}
	agent.Stderr = &log
	check(agent.Start())
	t.Cleanup(func() {
		_ = agent.Wait() // it is killed
		t.Log(&log)
	})

	deliverConfigMaps(t, first, namespace, "east")
	return func(through *replica) {
		object := must(through.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "c"}}, metav1.CreateOptions{}))
		await(t, "a copy through the agent", func(ctx context.Context) bool {
			_, err := east.CoreV1().ConfigMaps(namespace).Get(ctx, object.Name, metav1.GetOptions{})
			return err == nil
		})
	}
}

// proxyToEast reads from east by a replica's cluster proxy. One that does not lead has no tunnel of its own.
func proxyToEast(t *testing.T, through *replica) {
	t.Helper()
	await(t, "an answer by the proxy", func(ctx context.Context) bool {
		nodes, err := through.Discovery().RESTClient().Get().AbsPath(cluster.ProxyPath("east"), "api/v1/nodes").DoRaw(ctx)
		return err == nil && bytes.Contains(nodes, []byte(`"east-1"`))
	})
}
