package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

var (
	deployment = appsv1.SchemeGroupVersion.WithKind("Deployment")
	webKey     = workload.Key{GroupKind: deployment.GroupKind(), Namespace: "shop", Name: "web"}
	webKind    = kinds.Default().For(deployment, nil)
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func policyOf(t *testing.T, spec string) *Policy {
	t.Helper()
	return NewPolicy(new(parse[muster.RolloutPolicy](t,
		"{metadata: {namespace: shop, name: careful}, spec: {resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], "+spec+"}}")))
}

// site is a member and its copy.
type site struct {
	workload.Cluster
	holds *delivery.Manifest
	// state is what the copy last said of what it holds.
	state  muster.State
	silent bool
	// idle is true where the copy runs no pod.
	idle     bool
	restarts int32
}

// version names the content of a manifest by what the tests vary: its image, and an annotation that overrides set.
func version(manifest *delivery.Manifest) string {
	if manifest == nil {
		return "-"
	}
	var d appsv1.Deployment
	_ = json.Unmarshal(manifest.JSON, &d) // the world rendered it from a Deployment
	return d.Spec.Template.Spec.Containers[0].Image + d.Annotations["flavour"]
}

// world is a hub with one Deployment, its members, and as much of an engine as it takes to drive a rollout.
type world struct {
	t         *testing.T
	now       time.Time
	image     string
	replicas  int
	overrides []workload.Override
	placement policy.Placement
	policy    *Policy
	sites     map[string]*site

	binding work.ResourceBinding
	shelf   map[string]*Content
	watch   Watch
	records int

	// refuses, if set, says whether the hub fails the next write. The other hooks hear of what happens.
	refuses  func() bool
	onRecord func(next *work.Rollout)
	onWrite  func(*site, *delivery.Manifest)
	onLook   func()
}

func newWorld(t *testing.T, spec string, clusters ...string) *world {
	t.Helper()
	w := &world{t: t, now: time.Unix(1e9, 0), image: "v1", replicas: 6, sites: map[string]*site{}, shelf: map[string]*Content{}}
	if w.policy = policyOf(t, spec); len(w.policy.Invalid) > 0 {
		t.Fatal(w.policy.Invalid)
	}
	w.join(clusters...)
	return w
}

func (w *world) join(clusters ...string) {
	for _, name := range clusters {
		w.sites[name] = &site{Cluster: workload.Cluster{Name: name}}
	}
}

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.sites)) }

func flavour(value string, clusters *policy.ClusterAffinity) workload.Override {
	return workload.Override{Source: "OverridePolicy/flavour", Clusters: clusters, Overriders: policy.Overriders{
		AnnotationsOverrider: []policy.MapOverrider{{Operator: "add", Value: map[string]string{"flavour": value}}},
	}}
}

func (w *world) input() Input {
	in := Input{
		Policy: w.policy, Object: work.ObjectReference{UID: "web"}, Binding: new(w.binding), Salt: "salt", Watch: &w.watch,
		Load: func(name string) *Content { return w.shelf[name] },
		Input: desired.Input{
			Key: webKey, Kind: webKind, Previous: w.binding.Spec, Now: w.now,
			Presence: func(string) muster.Presence { return muster.Present },
			Workload: &workload.Workload{Type: deployment, Placement: w.placement, Overrides: w.overrides, Template: fmt.Appendf(nil,
				`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"shop"},`+
					`"spec":{"replicas":%d,"template":{"spec":{"containers":[{"image":%q,"name":"web"}]}}}}`, w.replicas, w.image)},
		},
	}
	for _, name := range w.names() {
		in.Fleet = append(in.Fleet, &w.sites[name].Cluster)
	}
	in.Desired = new(desired.For(in.Input))
	return in
}

// pass is one look at the workload, in the engine's order.
func (w *world) pass() {
	in := w.input()
	staging := Stage(in)
	if staging.Store != nil {
		w.shelf[staging.Store.Name()] = staging.Store
	}
	w.binding.Spec.Placed = in.Desired.Placed
	if !w.record(staging.Rollout) {
		return
	}
	w.binding.Spec.Resource, w.binding.Annotations = in.Object, nil

	var observations []workload.Observation
	for _, stop := range staging.Copies {
		observations = append(observations, w.order(stop))
	}
	report := status.Report(observations, nil)
	if staging.Rollout != nil {
		if w.onLook != nil {
			w.onLook()
		}
		next, _ := staging.Advance(report, nil)
		staging.Explain(next, observations)
		if report = status.Report(observations, staging.Verdict(next)); !w.record(next) {
			return
		}
	}
	w.binding.Status = binding.Status(report, nil, nil, &w.binding, w.now)
}

func (w *world) record(next *work.Rollout) bool {
	if wire.Equal(next, w.binding.Spec.Rollout) && w.binding.Annotations == nil {
		return true
	}
	if w.refuses != nil && w.refuses() {
		return false
	}
	if w.onRecord != nil {
		w.onRecord(next)
	}
	encoded, _ := json.Marshal(next) // API types always encode
	w.binding.Spec.Rollout, w.binding.Spec.Resource.UID = nil, "web"
	if err := json.Unmarshal(encoded, &w.binding.Spec.Rollout); err != nil {
		w.t.Fatal(err)
	}
	w.records++
	return true
}

func (w *world) order(stop desired.Copy) workload.Observation {
	s := w.sites[stop.Cluster]
	o := workload.Observation{Cluster: stop.Cluster, Target: stop.Target, Delivery: workload.Applying}
	switch {
	case s.holds != nil && s.holds.Revision == stop.Manifest.Revision:
		o.Delivery = workload.Applied
	case stop.Suspended != "":
		o.Delivery, o.Detail = workload.DispatchSuspended, stop.Suspended
	case !s.silent:
		if w.onWrite != nil {
			w.onWrite(s, stop.Manifest)
		}
		s.holds, s.state = stop.Manifest, muster.Progressing
	}
	if s.holds != nil {
		o.Revision, o.Reading = s.holds.Revision.Content, &workload.Reading{Verdict: s.state.Because("Pods", "its pods are %s", s.state)}
	}
	if s.holds != nil && s.idle {
		o.Reading.Replicas = &muster.Replicas{}
	}
	if s.restarts > 0 && !s.silent {
		o.Cause = &workload.Cause{Restarts: s.restarts}
	}
	if s.silent {
		o.Silence = &workload.Silence{}
	}
	return o
}

// report has a copy say how it is doing: well, unless its version is a bad or a slow one.
func (s *site) report() {
	switch v := version(s.holds); {
	case strings.Contains(v, "bad"):
		s.state = muster.Degraded
	case !strings.Contains(v, "slow"):
		s.state = muster.Healthy
	}
}

// run lets seconds go by, in which the members report promptly.
func (w *world) run(seconds int) {
	for range seconds {
		w.pass()
		for _, s := range w.sites {
			s.report()
		}
		w.now = w.now.Add(time.Second)
	}
}

func (w *world) restart(downFor time.Duration) { w.watch, w.now = Watch{}, w.now.Add(downFor) }

func (w *world) rollout() *work.Rollout { return w.binding.Spec.Rollout }

func (w *world) ask(request Request, err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
	w.binding.Annotations = map[string]string{request.Annotation: request.Value}
}

// expect compares with "REVISION PHASE: " and what each cluster holds.
func (w *world) expect(want string) {
	w.t.Helper()
	got := "unstaged:"
	if r := w.rollout(); r != nil {
		got = fmt.Sprintf("%d %s:", r.Number, r.Phase)
	}
	for _, name := range w.names() {
		got += " " + version(w.sites[name].holds)
	}
	if got != want {
		w.t.Fatalf("got  %s\nwant %s\n%+v", got, want, w.rollout())
	}
}
