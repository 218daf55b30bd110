package page

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

// madeUp is a source that shows its last snapshot until it is given another.
type madeUp struct {
	view.Fleet
	snapshots chan *view.Snapshot
}

func (m madeUp) Watch(ctx context.Context, _ view.Query) iter.Seq2[*view.Snapshot, error] {
	return func(yield func(*view.Snapshot, error) bool) {
		for snapshot := <-m.snapshots; ctx.Err() == nil && yield(snapshot, nil); {
			select {
			case snapshot = <-m.snapshots:
			case <-time.After(500 * time.Millisecond):
			}
		}
	}
}

func serve(tb testing.TB, first *view.Snapshot) (address string, show chan<- *view.Snapshot) {
	tb.Helper()
	source := madeUp{snapshots: make(chan *view.Snapshot, 1)}
	source.snapshots <- first
	server, err := Start(tb.Context(), Options{Source: source})
	if err != nil {
		tb.Fatal(err)
	}
	return server.URL, source.snapshots
}

// fleetOf has every workload Healthy in every cluster, with three different replica counts in each row.
func fleetOf(workloads, clusters int) *view.Snapshot {
	s, healthy := &view.Snapshot{Time: time.Now()}, muster.Verdict{State: muster.Healthy, Reason: "Available"}
	for i := range clusters {
		s.Clusters = append(s.Clusters, view.Cluster{Name: fmt.Sprintf("member-%02d", i), Ready: "True"})
	}
	for i := range workloads {
		w := view.Workload{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: fmt.Sprintf("app-%04d", i), Verdict: healthy}
		for j, cluster := range s.Clusters {
			n := int32(1 + (i+j)%3)
			w.Copies = append(w.Copies, view.Copy{Cluster: cluster.Name, Verdict: healthy, Replicas: &muster.Replicas{Desired: n, Ready: n}})
		}
		s.Workloads = append(s.Workloads, w)
	}
	return s
}

// withState returns the snapshot with one workload, and its first copy, in another state.
func withState(s *view.Snapshot, at int, state muster.State) *view.Snapshot {
	next := *s
	next.Workloads = slices.Clone(s.Workloads)
	w := &next.Workloads[at]
	w.Copies = slices.Clone(w.Copies)
	w.State, w.Copies[0].State = state, state
	return &next
}

func get(tb testing.TB, address, host string) *http.Response {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, address, nil)
	if err != nil {
		tb.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	return response
}

// nextNews returns the stream's next update that has more than the time.
func nextNews(tb testing.TB, stream *bufio.Reader) (news update, size int) {
	tb.Helper()
	for news.About == nil && len(news.Workloads)+len(news.Clusters)+len(news.Types) == 0 {
		line, err := stream.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			size, err = len(line), json.Unmarshal([]byte(data), &news)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return news, size
}

func TestStreamSendsOnlyWhatChanged(t *testing.T) {
	address, show := serve(t, fleetOf(20, 3))
	response := get(t, address+"api/stream", "")
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	if all, _ := nextNews(t, stream); len(all.Workloads) != 20 || len(all.Clusters) != 3 || all.About == nil {
		t.Fatalf("the first message is %s", encode(all))
	}

	show <- withState(fleetOf(19, 3), 7, muster.Degraded)
	news, _ := nextNews(t, stream)
	changed, gone := string(news.Workloads["shop/deployment.apps/app-0007"]), string(news.Workloads["shop/deployment.apps/app-0019"])
	if len(news.Workloads) != 2 || news.Clusters != nil || news.About != nil || !strings.Contains(changed, "Degraded") || gone != "null" {
		t.Errorf("got %s, want one workload changed and one gone", encode(news))
	}
}

func TestOnlyTheWholeAddressIsServed(t *testing.T) {
	address, _ := serve(t, fleetOf(1, 1))
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	root := "http://" + parsed.Host + "/"
	for _, test := range []struct {
		address, host string
		want          int
	}{
		{address, "", http.StatusOK},
		{strings.TrimSuffix(address, "/"), "", http.StatusOK},
		{address + "assets/main.js", "localhost:9000", http.StatusOK},
		{address + "api/workload?id=shop/deployment.apps/app-0000", "[::1]:9000", http.StatusOK},
		{address + "api/workload?id=other", "", http.StatusNotFound},
		{address + "api/stream", "example.test", http.StatusForbidden},
		{address + "api/stream", "localhost.example.test:" + parsed.Port(), http.StatusForbidden},
		{root, "", http.StatusForbidden},
		{root + "api/stream", "", http.StatusForbidden},
		{address[:len(address)-2] + "/api/stream", "", http.StatusForbidden},
	} {
		response := get(t, test.address, test.host)
		response.Body.Close()
		if policy := response.Header.Get("Content-Security-Policy"); response.StatusCode != test.want || !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s as %q: got %s with policy %q, want %d", test.address, test.host, response.Status, policy, test.want)
		}
	}
}
