package placement

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a workload and its fleet over time.
type world struct {
	Input
	t        tester
	presence map[string]muster.Presence
	last     Decision
}

func newWorld(t tester, replicas int32, clusters ...string) *world {
	w := &world{t: t, presence: map[string]muster.Presence{}}
	w.Input = Input{Seed: "Deployment default/web", Replicas: &replicas, Copies: map[string]Copy{}, Now: time.Unix(1e9, 0)}
	w.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	w.Presence = func(name string) muster.Presence {
		if p, ok := w.presence[name]; ok {
			return p
		}
		return muster.Present
	}
	for _, name := range clusters {
		w.Fleet = append(w.Fleet, &workload.Cluster{Name: name})
	}
	return w
}

// policy sets the placement and the failover from a propagation spec.
func (w *world) policy(format string, args ...any) *world {
	w.t.Helper()
	spec := policy.PropagationSpec{ResourceSelectors: []policy.ResourceSelector{{APIVersion: "v1", Kind: "Pod"}}}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{"+format+"}", args...), &spec); err != nil {
		w.t.Fatalf("%v", err)
	}
	if _, errs := spec.Validate(""); errs != nil {
		w.t.Fatalf("%v", errs)
	}
	w.Placement, w.Failover = spec.Placement, spec.Failover
	return w
}

// weights writes "a:1 b:2" as a replicaScheduling.
func weights(list string) string {
	var entries []string
	for entry := range strings.FieldsSeq(list) {
		name, weight, _ := strings.Cut(entry, ":")
		entries = append(entries, fmt.Sprintf("{targetCluster: {clusterNames: [%s]}, weight: %s}", name, weight))
	}
	return "replicaScheduling: {weightPreference: {staticWeightList: [" + strings.Join(entries, ",") + "]}}"
}

const (
	even       = "replicaScheduling: {}"
	dynamic    = "replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}"
	aggregated = "replicaScheduling: {replicaDivisionPreference: Aggregated}"
)

func (w *world) cluster(name string) *workload.Cluster {
	return w.Fleet[slices.IndexFunc(w.Fleet, func(c *workload.Cluster) bool { return c.Name == name })]
}

func (w *world) freeReplicas(rooms ...int64) {
	for i, n := range rooms {
		w.Fleet[i].Free = corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(100*n, resource.DecimalSI)}
	}
}

func (w *world) silence(names ...string) {
	for _, name := range names {
		w.cluster(name).NotReadySince = w.Now
	}
}

func (w *world) restore(name string)  { w.cluster(name).NotReadySince = time.Time{} }
func (w *world) pass(d time.Duration) { w.Now = w.Now.Add(d) }

func (w *world) runs(name string, n int32) {
	w.Copies[name] = Copy{Ready: n, Available: n, State: muster.Healthy, Since: w.Now}
}

func (w *world) full(name string, running, pending int32) {
	w.Copies[name] = Copy{Ready: running, Available: running, State: muster.Progressing, Unschedulable: pending, UnschedulableSince: w.Now}
}

// converge has every holder run what it was given.
func (w *world) converge() {
	clear(w.Copies)
	for _, h := range w.last.Holders {
		w.runs(h.Cluster, int32(count(h.Replicas)))
	}
}

// place decides, stores the outcome as a binding would, and checks that it is a fixed point.
func (w *world) place() Decision {
	w.t.Helper()
	w.last = Place(w.Input)
	stored, _ := json.Marshal(w.last.Placed)
	w.Previous = work.Placed{}
	if err := json.Unmarshal(stored, &w.Previous); err != nil {
		w.t.Fatalf("%v", err)
	}
	again := Place(w.Input)
	if storedAgain, _ := json.Marshal(again.Placed); string(stored) != string(storedAgain) || !reflect.DeepEqual(w.last.Holders, again.Holders) {
		w.t.Fatalf("no fixed point:\n%s\n%s", stored, storedAgain)
	}
	return w.last
}

// show writes the holders as "a:3 b:2/4 (c:1) !d": replicas, completions, a draining cluster and an abandoned one.
func show(d Decision) string {
	var words []string
	for _, h := range d.Holders {
		word := h.Cluster
		if h.Replicas != nil {
			word += fmt.Sprint(":", *h.Replicas)
		}
		if h.Completions != nil {
			word += fmt.Sprint("/", *h.Completions)
		}
		if !h.Target {
			word = "(" + word + ")"
		}
		words = append(words, word)
	}
	for _, name := range d.Abandoned {
		words = append(words, "!"+name)
	}
	return strings.Join(words, " ")
}

func (w *world) want(holders string) {
	w.t.Helper()
	w.wantRefusal(holders, "")
}

func (w *world) wantRefusal(holders, message string) {
	w.t.Helper()
	d, refusal := w.place(), ""
	if d.Refusal != nil {
		refusal = d.Refusal.Message
	}
	if show(d) != holders || refusal != message {
		w.t.Fatalf("got %q with refusal %q\nwant %q with refusal %q", show(d), refusal, holders, message)
	}
}

func (w *world) wantRecheck(in time.Duration) {
	w.t.Helper()
	if got := w.last.RecheckAt.Sub(w.Now); got != in {
		w.t.Fatalf("recheck in %v, want %v", got, in)
	}
}

func TestFirstPlacement(t *testing.T) {
	for placement, want := range map[string]string{
		"": "a:6 b:6 c:6",
		"clusterAffinity: {clusterNames: [c, a, z]}":                                                           "a:6 c:6",
		"clusterAffinity: {exclude: [a]}":                                                                      "b:6 c:6",
		"clusterAffinity: {labelSelector: {matchLabels: {tier: gold}}}":                                        "a:6",
		"clusterAffinity: {labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]}}": "b:6 c:6",
		"clusterAffinity: {fieldSelector: {matchExpressions: [{key: region, operator: In, values: [eu]}]}}":    "a:6 b:6",
		"clusterAffinity: {fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [z1]}]}}":      "a:6 b:6",
		"clusterAffinity: {fieldSelector: {matchExpressions: [{key: zone, operator: NotIn, values: [z1]}]}}":   "c:6",
		even:                        "a:2 b:2 c:2",
		weights("a:1 b:2 c:3"):      "a:1 b:2 c:3",
		weights("a:10 b:20"):        "a:2 b:4",
		weights("a:1 b:1 b:2"):      "a:2 b:4",
		weights("a:1 b:2147483647"): "b:6",
		dynamic:                     "a:1 b:2 c:3",
		aggregated:                  "c:6",
		"spreadConstraints: [{spreadByField: region, maxGroups: 1}, {minGroups: 2}]":                                  "a:6 b:6",
		"spreadConstraints: [{spreadByLabel: tier}]":                                                                  "a:6",
		"spreadConstraints: [{spreadByField: region, minGroups: 2}, {maxGroups: 2}], " + aggregated:                   "b:1 c:5",
		"clusterAffinities: [{affinityName: x, clusterNames: [z]}, {affinityName: w, clusterNames: [b]}]":             "b:6",
		"clusterAffinities: [{affinityName: x, clusterNames: [a]}, {affinityName: w, clusterNames: [c]}], " + dynamic: "c:6",
	} {
		t.Run(placement, func(t *testing.T) {
			w := newWorld(t, 6, "a", "b", "c").policy("placement: {%s}", placement)
			*w.Fleet[0] = workload.Cluster{Name: "a", Region: "eu", Zones: []string{"z1"}, Labels: map[string]string{"tier": "gold"}}
			*w.Fleet[1] = workload.Cluster{Name: "b", Region: "eu", Zones: []string{"z1", "z2"}}
			w.Fleet[2].Region = "us"
			w.freeReplicas(4, 8, 12)
			w.want(want)
		})
	}
}

func TestAnOrdinaryWorkloadRemembersOnlyItsTargets(t *testing.T) {
	w := newWorld(t, 0, "a", "b").policy("placement: {clusterAffinity: {clusterNames: [a]}, %s}", even)
	w.Replicas = nil
	d := w.place()
	if stored, _ := json.Marshal(d.Placed); string(stored) != `{"clusters":[{"name":"a"}]}` || d.PassedOver != nil || !d.RecheckAt.IsZero() {
		t.Errorf("stored %s of %+v", stored, d)
	}
}

func TestRefusals(t *testing.T) {
	newWorld(t, 2).wantRefusal("", "no cluster is registered; add one with muster join")

	w := newWorld(t, 2, "a", "b", "c", "d", "e").policy("placement: {clusterAffinity: {clusterNames: [a, b]}}")
	w.presence["a"] = muster.NotPresent
	w.silence("b")
	w.want("a:2 b:2")
	w.presence["b"] = muster.NotPresent
	w.Previous = work.Placed{}
	w.wantRefusal("", "0/5 clusters fit: 3 do not match the selector, 2 lack the type")

	w = newWorld(t, 4, "a", "b").policy("placement: {%s}", even)
	w.want("a:2 b:2")
	w.policy("placement: {clusterAffinity: {clusterNames: [aa, bb]}}")
	w.wantRefusal("a:2 b:2", `0/2 clusters fit: 2 do not match the selector; no cluster is named "aa" or "bb"`)
	w.policy("placement: {%s}", weights("aa:1"))
	*w.Replicas = 6
	w.wantRefusal("a:3 b:3", `0/2 clusters fit: 2 have no weight; no cluster is named "aa"`)
	w.policy("placement: {spreadConstraints: [{minGroups: 3}]}")
	w.wantRefusal("a:3 b:3", "0/2 clusters fit: 2 make only 2 of the 3 groups needed by cluster")
	w.cluster("a").Evacuating = true
	w.wantRefusal("b:6", "0/2 clusters fit: 1 is being evacuated, 1 makes only 1 of the 3 groups needed by cluster")

	w = newWorld(t, 6, "a", "b", "c").policy("placement: {%s}", dynamic)
	w.freeReplicas(0, 2, 2)
	w.wantRefusal("", "0/3 clusters fit: 2 have too little room between them, 1 has no room")
}

func TestFederatedPlacement(t *testing.T) {
	w := newWorld(t, 1, "a", "b")
	w.cluster("a").Taints = []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoExecute}}
	w.Only = sets.New("a")
	w.want("a:1")
	w.converge()
	w.Only = sets.New("typo")
	w.wantRefusal("a:1", `0/2 clusters fit: 2 do not match the selector; no cluster is named "typo"`)
	w.Only = sets.New[string]()
	w.want("")
}

func TestScalingToZeroKeepsCopies(t *testing.T) {
	w := newWorld(t, 2, "a", "b", "c").policy("placement: {%s}", weights("a:5 b:5 c:1"))
	w.want("a:1 b:1")
	*w.Replicas = 0
	w.want("a:0 b:0")
}

func TestCapacity(t *testing.T) {
	w := newWorld(t, 6, "a", "b", "c").policy("placement: {%s}", dynamic)
	w.freeReplicas(10)
	w.wantRefusal("", "waiting for clusters to report their types and free capacity")
	w.wantRecheck(factsWait)
	w.freeReplicas(10, 20)
	w.pass(factsWait)
	w.want("a:2 b:4")
	w.freeReplicas(0, 1, 50)
	w.want("a:2 b:4")
	*w.Replicas = 8
	w.want("a:2 b:4 c:2")
	w.converge()
	w.RescheduleAt = w.Now
	w.want("(a:2) b:4 c:7")
	w.converge()
	w.want("b:1 c:7")
}

func TestOverflow(t *testing.T) {
	w := newWorld(t, 3, "a", "b", "c").policy(`placement: {%s, clusterAffinities: [{affinityName: own, clusterNames: [a],
		overflowAffinities: [{affinityName: near, clusterNames: [a, b]}, {affinityName: far}]}]}`, dynamic)
	w.freeReplicas(4, 2, 50)
	w.want("a:3")
	w.converge()
	w.freeReplicas(1, 2, 50)
	*w.Replicas = 9
	w.want("a:4 b:2 c:3")
	*w.Replicas = 5
	w.want("a:4 b:1")
}

func TestDividedJob(t *testing.T) {
	w := newWorld(t, 3, "a", "b", "c", "d").policy("placement: {%s}", weights("a:1 b:2"))
	w.Completions = new(int32(9))
	w.want("a:1/3 b:2/6")
	w.policy("placement: {%s}", weights("a:2 b:1 c:1"))
	w.want("a:1/3 b:2/6")
	w.cluster("b").Evacuating = true
	w.want("a:1/3 c:2/6")

	w.Copies["a"] = Copy{Finished: true}
	w.cluster("a").Evacuating = true
	w.want("c:3/6")
	w.cluster("c").Evacuating = true
	w.wantRefusal("", "6 of 9 completions have no place: a Job that has started cannot take on more, and no other cluster fits")

	w = newWorld(t, 1, "a", "b").policy("placement: {%s}", weights("a:1 b:2"))
	w.Completions = new(int32(5))
	w.want("b:1/5")
}

func TestFinishedWorkGainsNoTargets(t *testing.T) {
	w := newWorld(t, 1, "a", "b").policy("placement: {clusterAffinity: {clusterNames: [a]}}")
	w.want("a:1")
	w.Finished = true
	w.policy("placement: {}").want("a:1")
}

func TestPreference(t *testing.T) {
	type entries = map[string]workload.ClusterPreference
	capped := entries{"*": {Weight: 1}, "c": {Weight: 1, Max: new(int64(20))}}
	prefer := func(total int32, clusters entries) *world {
		w := newWorld(t, 1, "a", "b", "c")
		w.Preference = &workload.Preference{Total: total, Clusters: clusters, Rebalance: true}
		return w
	}
	prefer(9, nil).want("a:3 b:3 c:3")
	prefer(9, entries{"a": {Weight: 1}, "b": {Weight: 2}}).want("a:3 b:6 c:0")
	prefer(9, entries{"a": {Weight: 1, Min: 4, Max: new(int64(6))}, "b": {Weight: 2, Min: 4, Max: new(int64(8))}}).want("a:4 b:5 c:0")
	prefer(5, entries{"a": {Weight: 2, Min: 3}, "b": {Weight: 1, Min: 3}}).
		wantRefusal("a:3 b:2 c:0", "the preference's minReplicas add up to 6, more than its totalReplicas of 5")

	w := prefer(50, capped)
	balanced := show(w.place())
	if strings.Count(balanced, ":17") != 2 || strings.Count(balanced, ":16") != 1 {
		t.Fatal(balanced)
	}
	w.converge()
	w.silence("b")
	w.place()
	w.converge()
	w.want("a:30 b:0 c:20")
	w.silence("a")
	w.wantRefusal("a:0 b:0 c:20", "30 of 50 replicas have no place: the preference's weights and maxReplicas allow no more in the ready clusters")

	w = prefer(50, capped)
	w.place()
	w.full("b", 0, *w.last.Holders[1].Replicas)
	w.pass(unschedulableWait)
	w.want("a:30 b:0 c:20")
}

func TestPreferenceWithoutRebalanceLeavesRunningReplicas(t *testing.T) {
	w := newWorld(t, 1, "a", "b")
	w.Preference = &workload.Preference{Total: 6}
	w.runs("a", 5) // taken over from KubeFed
	w.want("a:5 b:1")
	w.Preference.Total = 8
	w.want("a:5 b:3")
	w.converge()
	w.Preference.Rebalance = true
	w.want("a:5 b:4")
	w.converge()
	w.want("a:4 b:4")
}

func BenchmarkPlace(b *testing.B) {
	var names, weighted []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("member-%04d", i))
		weighted = append(weighted, fmt.Sprintf("%s:%d", names[i], 1+i%7))
	}
	for _, mode := range [][2]string{
		{"duplicated", "clusterAffinity: {labelSelector: {matchLabels: {env: prod}}}"},
		{"even", even},
		{"weighted", weights(strings.Join(weighted, " "))},
		{"dynamic", dynamic},
		{"aggregated", aggregated},
		{"spread", "spreadConstraints: [{spreadByField: region, minGroups: 5}, {maxGroups: 20}]"},
	} {
		b.Run(mode[0], func(b *testing.B) {
			w := newWorld(b, 12345, names...).policy("placement: {%s}", mode[1])
			for i, c := range w.Fleet {
				c.Labels, c.Region = map[string]string{"env": "prod"}, fmt.Sprint("region-", i%10)
				c.Free = corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(int64(2+i%50), resource.DecimalSI)}
			}
			for b.Loop() {
				Place(w.Input)
			}
		})
	}
}
