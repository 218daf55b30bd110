package page

import (
	"context"
	"iter"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/application"
)

const (
	longName    = "payments-reconciliation-worker-for-the-european-region-"
	longCluster = "production-europe-west-"
	markup      = `<img src=x onerror=alert(1)>`
	cartRow     = `tr[data-key="shop/deployment.apps/cart"] `
)

// shop is a small fleet with each thing that the page once got wrong. Its cart crashes for one cause in each of two clusters.
func shop() *view.Snapshot {
	now := time.Now()
	ago := func(minutes time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-minutes * time.Minute))) }
	healthy := muster.Verdict{State: muster.Healthy, Reason: "Available"}
	up, down := &muster.Replicas{Desired: 2, Current: 2, Ready: 2, UpToDate: 2, Available: 2}, &muster.Replicas{Desired: 2, Current: 2, UpToDate: 2}
	deployment := func(name string, copies ...view.Copy) view.Workload {
		w := view.Workload{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: name, Generation: 3, Policy: "PropagationPolicy/shop"}
		w.Verdict, w.Since, w.Replicas = copies[0].Verdict, copies[0].Since, &muster.Replicas{}
		if w.Message != "" {
			w.Message = copies[0].Cluster + ": " + w.Message
		}
		for _, c := range copies {
			c.Generation, w.Replicas.Desired = 3, w.Replicas.Desired+2
			if w.Copies = append(w.Copies, c); c.State == muster.Healthy {
				w.Replicas.Ready += 2
			}
		}
		return w
	}
	well := func(cluster string) view.Copy {
		return view.Copy{Cluster: cluster, Verdict: healthy, Since: ago(300), Replicas: up}
	}
	crashing := func(cluster, message string, since *metav1.Time) view.Copy {
		return view.Copy{Cluster: cluster, Verdict: muster.Degraded.Because("CrashLoopBackOff", "%s", message), Since: since, Replicas: down}
	}
	silent := view.Copy{Cluster: "north", Verdict: muster.Unknown.Because("NoAnswer", "does not answer"), Since: ago(4), LastSeen: ago(4), Replicas: up}

	cart := deployment("cart", crashing("west", "container app keeps crashing with exit code 1", ago(12)),
		crashing(longCluster+"a", "container proxy keeps crashing with exit code 7", ago(7)), well("east"))
	cart.History = []work.Change{
		{Time: *ago(12), Verdict: cart.Copies[0].Verdict, Clusters: []string{"west"}, Generation: 3, Revision: "5f2c9a1b"},
		{Time: *ago(300), Verdict: healthy, Clusters: []string{"east", "west"}, Generation: 2},
	}
	s := &view.Snapshot{Time: now, Workloads: []view.Workload{
		cart, deployment("search", silent, well("east")), deployment(longName+"blue", well("east")), deployment(longName+"green", well(longCluster+"b")),
	}}
	deployments := view.Type{APIVersion: "apps/v1", Kind: "Deployment"}
	for _, name := range []string{"east", "north", longCluster + "a", longCluster + "b", "west"} {
		s.Clusters = append(s.Clusters, view.Cluster{Name: name, Ready: metav1.ConditionTrue, Version: "v1.37.2"})
		deployments.Clusters = append(deployments.Clusters, view.Presence{Cluster: name, Presence: muster.Present})
	}
	s.Clusters[1].Ready, s.Clusters[1].Reason, s.Clusters[1].LastSeen = metav1.ConditionFalse, "NoAnswer", ago(4)
	s.Types = []view.Type{deployments}

	store := application.ID{Namespace: "shop", Name: "store"}
	s.Workloads[0].Application, s.Workloads[2].Application = &store, &store
	s.Applications = []view.Application{{ID: store, Tool: application.Helm, Verdict: cart.Verdict}}
	return s
}

// shopDetails has one pod in each cluster, whose log says which was asked for.
type shopDetails struct{}

func (shopDetails) Origin(context.Context, *view.Snapshot, *view.Workload) describe.Origin {
	return describe.Origin{Placement: []string{"selects every cluster with the labels tier=shop"}}
}

func (shopDetails) Copy(_ context.Context, s *view.Snapshot, _ *view.Workload, cluster string) describe.Copy {
	pod := describe.Pod{Name: "cart-" + cluster, Ready: "0/1", Status: "CrashLoopBackOff", Restarts: 5, Failing: true, Created: s.Time}
	event := view.Event{Type: "Warning", Reason: "BackOff", Message: "restarting " + markup, Time: s.Time}
	return describe.Copy{Cluster: cluster, Pods: []describe.Pod{pod}, Events: []describe.Event{{Event: event, Object: "pod/" + pod.Name}}}
}

func (shopDetails) Log(_ context.Context, _ *view.Snapshot, _ *view.Workload, asked describe.LogRequest) describe.Log {
	return describe.Log{
		Containers: []string{"app", "proxy"}, Container: "app", Previous: asked.Run != describe.LatestRun,
		Lines: []string{asked.Pod + " run=" + string(asked.Run), markup},
	}
}

func (madeUp) Events(context.Context, *view.Workload) ([]view.Event, error) { return nil, nil }

// serveShop gives every watch the same snapshot, with applications if it asks for them.
func serveShop(tb testing.TB) (address string) {
	tb.Helper()
	server, err := Start(tb.Context(), Options{Source: shopSource{}, Details: shopDetails{}, Title: "shop"})
	if err != nil {
		tb.Fatal(err)
	}
	return server.URL
}

type shopSource struct{ madeUp }

func (shopSource) Watch(ctx context.Context, query view.Query) iter.Seq2[*view.Snapshot, error] {
	s, source := shop(), madeUp{snapshots: make(chan *view.Snapshot, 1)}
	if query.Parts&view.Applications == 0 {
		s.Applications, s.Workloads[0].Application, s.Workloads[2].Application = nil, nil, nil
	}
	source.snapshots <- s
	return source.Watch(ctx, query)
}
