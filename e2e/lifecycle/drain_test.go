//go:build long

package lifecycle

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"muster.dev/muster/e2e/harness"
	"muster.dev/muster/internal/client/drain"
	"muster.dev/muster/internal/sandbox"
)

const crowded = "crowded"

// mixedWorkloads are 200, all with a copy in west. Their pods take a second to turn ready.
func mixedWorkloads() string {
	var text strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&text, "---\n"+format+"\n", args...) }
	add("{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {sandbox.muster.dev/start-delay: 1s}}}", crowded)
	for sort, placement := range map[string]string{
		"divided":    "clusterAffinity: {clusterNames: [east, west]}, replicaScheduling: {}",
		"duplicated": "clusterAffinity: {clusterNames: [east, west]}",
		"stateful":   "clusterAffinity: {clusterNames: [east, west]}",
		"pinned":     "clusterAffinity: {clusterNames: [west]}",
	} {
		add(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: %s, namespace: %s},
			spec: {resourceSelectors: [{labelSelector: {matchLabels: {sort: %[1]s}}}], placement: {%[3]s}}}`, sort, crowded, placement)
	}
	workloads := func(n int, kind, sort, more string) {
		for i := range n {
			add(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s-%d, namespace: %s, labels: {sort: %[2]s}},
				spec: {%[5]s, selector: {matchLabels: {app: %[2]s-%[3]d}},
				template: {metadata: {labels: {app: %[2]s-%[3]d, sort: %[2]s}}, spec: {containers: [{name: app, image: nginx}]}}}}`, kind, sort, i, crowded, more)
		}
	}
	workloads(130, "Deployment", "divided", "replicas: 2")
	workloads(50, "Deployment", "duplicated", "replicas: 1")
	workloads(10, "Deployment", "pinned", "replicas: 1")
	workloads(10, "StatefulSet", "stateful", `persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)
	return strings.ReplaceAll(text.String(), "\t", " ")
}

func checkLargeDrain(t *testing.T, fleet *harness.Fleet) {
	t.Helper()
	ctx, muster := t.Context(), harness.Binary(t)
	east, west := must(fleet.Client("east")).CoreV1(), must(fleet.Client("west")).CoreV1()
	apply(t, fleet, mixedWorkloads())
	succeed(t, command(t, fleet, muster, "status", "-n", crowded, "--wait", "--timeout=5m"))
	claims := func() (uids []string) {
		for _, claim := range must(west.PersistentVolumeClaims(crowded).List(ctx, metav1.ListOptions{})).Items {
			uids = append(uids, fmt.Sprint(claim.UID, claim.DeletionTimestamp))
		}
		return uids
	}
	claimsBefore := claims()

	// When a divided workload's pod stops in west, east must have both replicas ready.
	leaving := must(west.Pods(crowded).Watch(ctx, metav1.ListOptions{LabelSelector: "sort=divided"}))
	var watching sync.WaitGroup
	// Workloads are counted, since a ReplicaSet's controller can replace a pod before it hears of the ReplicaSet's own deletion.
	checkedPods, stopped := map[string]bool{}, map[string]bool{}
	watching.Go(func() {
		for event := range leaving.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || pod.DeletionTimestamp == nil && event.Type != watch.Deleted || checkedPods[pod.Name] {
				continue
			}
			checkedPods[pod.Name], stopped[pod.Labels["app"]] = true, true
			others := must(east.Pods(crowded).List(ctx, metav1.ListOptions{LabelSelector: "app=" + pod.Labels["app"]})).Items
			if others = slices.DeleteFunc(others, func(p corev1.Pod) bool { return !isReady(&p) }); len(others) < 2 {
				t.Errorf("%s stops in west while east has %d ready", pod.Name, len(others))
			}
		}
	})

	// No copy comes back to west, or grows there.
	deployments := must(fleet.Client("west")).AppsV1().Deployments(crowded)
	copies := must(deployments.Watch(ctx, metav1.ListOptions{ResourceVersion: must(deployments.List(ctx, metav1.ListOptions{})).ResourceVersion}))
	watching.Go(func() {
		for event := range copies.ResultChan() {
			if d, ok := event.Object.(*appsv1.Deployment); ok && (event.Type == watch.Added || *d.Spec.Replicas > 1) {
				t.Errorf("%s is %s in west, with %d replicas", d.Name, event.Type, *d.Spec.Replicas)
			}
		}
	})

	// Both the command and the hub are killed in the middle.
	args := []string{"drain", "west", "-n", crowded, "--max-in-flight=20", "--move-stateful", "-o", "json"}
	first := command(t, fleet, muster, args...)
	progress := bufio.NewScanner(must(first.StderrPipe()))
	check(first.Start())
	for progress.Scan() && !strings.HasPrefix(progress.Text(), "[60/") {
		t.Log(progress.Text())
	}
	check(first.Process.Kill())
	_ = first.Wait() // it was killed
	check(fleet.Kill(sandbox.Hub))
	check(fleet.Start(ctx, sandbox.Hub))

	second := command(t, fleet, muster, args...)
	out, err := second.Output()
	var plan drain.Plan
	if second.ProcessState.ExitCode() != 1 || json.Unmarshal(out, &plan) != nil {
		t.Fatalf("the second drain: %v\n%s", err, out)
	}
	reasons := map[string]int{}
	for _, w := range plan.Stays {
		reasons[strings.Split(w.Name, "-")[0]+" "+w.Reason]++
	}
	if want := map[string]int{"pinned Pinned": 10}; !maps.Equal(reasons, want) || len(plan.Moves) == 0 || len(plan.Moves) > 130 {
		t.Errorf("the second drain moved %d and left %v, not %v", len(plan.Moves), reasons, want)
	}
	await(t, "only the pinned pods to be left", func() bool { return len(must(west.Pods(crowded).List(ctx, metav1.ListOptions{})).Items) == 10 })
	leaving.Stop()
	copies.Stop()
	if watching.Wait(); len(stopped) != 130 {
		t.Errorf("%d divided workloads were seen to stop", len(stopped))
	}
	if after := claims(); len(after) != 10 || !slices.Equal(after, claimsBefore) {
		t.Errorf("the claims in west were %v, and are %v", claimsBefore, after)
	}
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
