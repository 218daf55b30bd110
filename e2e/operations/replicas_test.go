//go:build long

package operations

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/sandbox"
)

const (
	namespace = "burst"
	burst     = 200
)

// replica is one `muster serve` of several.
type replica struct {
	kubernetes.Interface
	dir     string
	process *os.Process
}

// checkReplicas moves the fleet's hub to three replicas over etcd, kills one leader in a burst and pauses the next.
func checkReplicas(t *testing.T, fleet *harness.Fleet) {
	t.Helper()
	ctx, west := t.Context(), must(fleet.Client("west"))
	replicas := moveToEtcd(t, fleet)
	reachEast := pullEast(t, fleet, replicas)
	dying := deliverDying(t, replicas[0], must(fleet.Client("east")))
	leader := takeLeader(t, &replicas)
	reachEast(leader)
	proxyToEast(t, replicas[0])
	approve := gateRollout(t, leader, west)
	copies := func(ctx context.Context) []corev1.ConfigMap {
		return must(west.CoreV1().ConfigMaps(namespace).List(ctx, metav1.ListOptions{})).Items
	}

	dying.awaitDegraded(t, leader)
	var killed time.Time
	for i := range burst {
		if i == burst/2 {
			await(t, "the first copy", func(ctx context.Context) bool { return len(copies(ctx)) > 0 })
		}
		if i == burst*3/4 {
			check(leader.process.Kill())
			killed = time.Now()
			dying.replacePod(t)
		}
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("c%03d", i)}}
		must(replicas[i%2].CoreV1().ConfigMaps(namespace).Create(ctx, object, metav1.CreateOptions{}))
	}
	early := copies(ctx)
	await(t, "a copy from the next leader", func(ctx context.Context) bool { return len(copies(ctx)) > len(early) })
	t.Logf("%d copies at the kill; delivering again after %s", len(early), time.Since(killed).Round(100*time.Millisecond))
	await(t, "every copy", func(ctx context.Context) bool { return len(copies(ctx)) == burst })
	all := copies(ctx)
	for _, before := range early {
		if !slices.ContainsFunc(all, func(c corev1.ConfigMap) bool { return c.ResourceVersion == before.ResourceVersion }) {
			t.Errorf("%s was written again", before.Name)
		}
	}

	paused := takeLeader(t, &replicas)
	awaitWarning(t, paused)
	awaitWarning(t, replicas[0])
	reachEast(paused)
	proxyToEast(t, replicas[0])
	check(paused.process.Signal(syscall.SIGSTOP))
	last := takeLeader(t, &replicas)
	reachEast(last)
	check(paused.process.Signal(syscall.SIGCONT))
	await(t, "the paused leader to step down", func(ctx context.Context) bool { return !paused.leads(ctx) })
	// It still serves the API, and the new leader delivers what it takes.
	check(paused.CoreV1().ConfigMaps(namespace).Delete(ctx, "c000", metav1.DeleteOptions{}))
	await(t, "the deletion", func(ctx context.Context) bool { return len(copies(ctx)) == burst-1 })
	approve(last)
	dying.checkNeverHealthy(t, last)
	muster(t, "Saved", "backup", filepath.Join(t.TempDir(), "hub.backup"), "--kubeconfig", last.kubeconfig())
}

// awaitWarning asks what moving the burst would delete. A replica that does not lead has to read the hub for that.
func awaitWarning(t *testing.T, r *replica) {
	t.Helper()
	await(t, "a warning of what an edit deletes", func(ctx context.Context) bool {
		warnings := r.Discovery().RESTClient().Patch(types.MergePatchType).Param("dryRun", metav1.DryRunAll).
			AbsPath("/apis/policy.karmada.io/v1alpha1/namespaces", namespace, "propagationpolicies/all").
			Body([]byte(`{"spec": {"placement": {"clusterAffinity": {"clusterNames": ["east"]}}}}`)).Do(ctx).Warnings()
		return len(warnings) == 1 && strings.Contains(warnings[0].Text, fmt.Sprintf("deletes %d copies in west", burst))
	})
}

// deliverConfigMaps creates a namespace whose ConfigMaps go to one member.
func deliverConfigMaps(t *testing.T, hub kubernetes.Interface, namespace, member string) *corev1.Namespace {
	t.Helper()
	return deliverKind(t, hub, "v1", "ConfigMap", namespace, member)
}

func deliverKind(t *testing.T, hub kubernetes.Interface, apiVersion, kind, namespace, member string) *corev1.Namespace {
	t.Helper()
	policy := fmt.Appendf(nil, `{"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy", "metadata": {"name": "all"}, "spec": {
		"resourceSelectors": [{"apiVersion": %q, "kind": %q}], "placement": {"clusterAffinity": {"clusterNames": [%q]}}}}`, apiVersion, kind, member)
	created := must(hub.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}))
	must(hub.Discovery().RESTClient().Post().AbsPath("/apis/policy.karmada.io/v1alpha1/namespaces", namespace, "propagationpolicies").Body(policy).DoRaw(t.Context()))
	return created
}

// moveToEtcd follows docs/operations.md.
func moveToEtcd(t *testing.T, fleet *harness.Fleet) []*replica {
	t.Helper()
	ctx, old, dir := t.Context(), must(fleet.Client(sandbox.Hub)), t.TempDir()
	file, etcd := filepath.Join(dir, "hub.backup"), startEtcd(t)
	shared := append([]string{"--pki-dir", filepath.Join(dir, "pki")}, etcd...)
	before := deliverConfigMaps(t, old, namespace, "west")
	muster(t, "Saved", "backup", file, "--kubeconfig", fleet.Kubeconfig())
	check(fleet.Stop(sandbox.Hub))

	restore := append([]string{"restore", file, "--data-dir", t.TempDir()}, shared...)
	muster(t, "Restored", restore...)
	muster(t, "under /registry/ already", restore...)
	serve := []string{"serve", "--listen=127.0.0.1:0"}
	muster(t, "holds an embedded store", slices.Concat(serve, shared, []string{"--data-dir", filepath.Dir(fleet.DirectKubeconfig(sandbox.Hub))})...)

	var replicas []*replica
	for range 3 {
		replicas = append(replicas, startReplica(t, slices.Concat(serve, shared)))
	}
	for _, r := range replicas {
		await(t, "a replica", func(context.Context) bool { _, err := os.Stat(r.kubeconfig()); return err == nil })
		config := must(clientcmd.BuildConfigFromFlags("", r.kubeconfig()))
		config.QPS = -1
		r.Interface = kubernetes.NewForConfigOrDie(config)
	}
	muster(t, "give every replica the same --pki-dir", slices.Concat(serve, etcd, []string{"--data-dir", t.TempDir()})...)
	after := must(replicas[0].CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}))
	if after.UID != before.UID || must(strconv.Atoi(after.ResourceVersion)) <= must(strconv.Atoi(before.ResourceVersion)) {
		t.Errorf("the namespace was %s at %s, and is %s at %s", before.UID, before.ResourceVersion, after.UID, after.ResourceVersion)
	}
	muster(t, "Delivery goes on", "resume", "--kubeconfig", replicas[0].kubeconfig())
	return replicas
}

func startReplica(t *testing.T, args []string) *replica {
	t.Helper()
	r := &replica{dir: t.TempDir()}
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), append(args, "--data-dir", r.dir)...)
	cmd.Stderr = &log
	check(cmd.Start())
	r.process = cmd.Process
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // it is killed
			t.Log(&log)
		}
	})
	return r
}

func (r *replica) kubeconfig() string { return hub.KubeconfigPath(r.dir) }

func (r *replica) leads(ctx context.Context) bool {
	metrics := must(r.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx))
	return bytes.Contains(metrics, []byte("\nmuster_leader 1\n"))
}

// takeLeader waits until exactly one of the replicas leads, and takes it off the list.
func takeLeader(t *testing.T, replicas *[]*replica) *replica {
	t.Helper()
	var leaders []*replica
	await(t, "a leader", func(ctx context.Context) bool {
		time.Sleep(time.Second) // metrics are costly to render
		leaders = slices.DeleteFunc(slices.Clone(*replicas), func(r *replica) bool { return !r.leads(ctx) })
		return len(leaders) > 0
	})
	if len(leaders) > 1 {
		t.Fatalf("%d replicas lead", len(leaders))
	}
	*replicas = slices.DeleteFunc(*replicas, func(r *replica) bool { return r == leaders[0] })
	return leaders[0]
}
