package rollout

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
)

var (
	configMap = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	secret    = corev1.SchemeGroupVersion.WithKind("Secret")
	service   = corev1.SchemeGroupVersion.WithKind("Service")
)

// object is a hub object of the application shop, with its binding and its copies.
// A version with "bad" in it fails every pod that starts with it, and one with "keyless" lacks the key that pods name.
type object struct {
	name, version string
	gvk           schema.GroupVersionKind
	uses          []*object
	// only, unless nil, names its clusters.
	only        []string
	annotations map[string]string

	binding  work.ResourceBinding
	shelf    map[string]*Content
	watch    Watch
	evidence *Evidence
	copies   map[string]*objectCopy
}

type objectCopy struct {
	holds *delivery.Manifest
	state muster.State
	// startedWith are the versions of the configuration that its pods read.
	startedWith string
}

func (o *object) key() workload.Key {
	return workload.Key{GroupKind: o.gvk.GroupKind(), Namespace: "shop", Name: o.name}
}

func (o *object) rollout() *work.Rollout { return o.binding.Spec.Rollout }

func (o *object) placedIn(cluster string) bool {
	return o.only == nil || slices.Contains(o.only, cluster)
}

var versionMark = regexp.MustCompile(`"version":"([^"]*)"`)

func versionOf(manifest *delivery.Manifest) string {
	return string(versionMark.FindSubmatch(manifest.JSON)[1])
}

func (o *object) in(cluster string) string {
	if o.copies[cluster] == nil {
		return "-"
	}
	return versionOf(o.copies[cluster].holds)
}

func (o *object) template() json.RawMessage {
	body := `"data":{"key":"eA=="}`
	switch {
	case o.gvk == deployment:
		var env []string
		for _, config := range o.uses {
			from := map[bool]string{true: "secretKeyRef", false: "configMapKeyRef"}[config.gvk == secret]
			env = append(env, fmt.Sprintf(`{"name":%[2]q,"valueFrom":{%[1]q:{"key":"key","name":%[2]q}}}`, from, config.name))
		}
		body = `"spec":{"replicas":2,"template":{"spec":{"containers":[{"env":[` + strings.Join(env, ",") + `]}]}}}`
	case o.gvk == service:
		body = `"spec":{}`
	case strings.Contains(o.version, "keyless"):
		body = `"data":{"other":"eA=="}`
	}
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"annotations":{"version":%q},"name":%q,"namespace":"shop"},%s}`,
		o.gvk.GroupVersion(), o.gvk.Kind, o.version, o.name, body)
}

func (o *object) subject() Subject {
	meta := &metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{application.InstanceLabel: "shop"}, Annotations: o.annotations}
	return SubjectOf(o.key(), o.gvk.GroupKind(), meta)
}

// hub is a world of several objects, and as much of an engine as it takes to stage them together.
type hub struct {
	t        *testing.T
	now      time.Time
	clusters []string
	silent   map[string]bool
	policies []*Policy
	objects  []*object
	links    Links
	records  int
	salts    int

	refuses  func() bool
	onRecord func(o *object, next *work.Rollout)
	onWrite  func(o *object, cluster, version string)
}

func newHub(t *testing.T, clusters ...string) *hub {
	t.Helper()
	return &hub{t: t, now: time.Unix(1e9, 0), clusters: clusters, silent: map[string]bool{}}
}

func (h *hub) addPolicy(name, selector, spec string) {
	h.t.Helper()
	p := NewPolicy(new(parse[muster.RolloutPolicy](h.t,
		"{metadata: {namespace: shop, name: "+name+"}, spec: {resourceSelectors: ["+selector+"], "+spec+"}}")))
	if len(p.Invalid) > 0 {
		h.t.Fatal(p.Invalid)
	}
	h.policies = append(h.policies, p)
}

// add returns an object that reaches the hub once it has a version.
func (h *hub) add(gvk schema.GroupVersionKind, name, version string, uses ...*object) *object {
	o := &object{name: name, version: version, gvk: gvk, uses: uses, shelf: map[string]*Content{}, copies: map[string]*objectCopy{}}
	h.objects = append(h.objects, o)
	return o
}

func (h *hub) find(key workload.Key) *object {
	return h.objects[slices.IndexFunc(h.objects, func(o *object) bool { return o.key() == key })]
}

// leadOf returns the object that hears the requests for one.
func (h *hub) leadOf(o *object) *object {
	if r := o.rollout(); r != nil && len(r.Follows) > 0 {
		return h.find(KeyOf(r.Follows[0]))
	}
	return o
}

func (h *hub) input(o *object) Input {
	h.salts++
	in := Input{
		Policy: Select(o.subject(), h.policies), Object: work.ObjectReference{UID: "uid", Digest: o.version},
		Binding: new(o.binding), Salt: fmt.Sprint(h.salts), Watch: &o.watch, Load: func(name string) *Content { return o.shelf[name] },
		Input: desired.Input{
			Key: o.key(), Kind: kinds.Default().For(o.gvk, nil), Previous: o.binding.Spec, Now: h.now,
			Presence: func(string) muster.Presence { return muster.Present },
			Workload: &workload.Workload{Type: o.gvk, Template: o.template()},
		},
	}
	in.Workload.Placement.ClusterAffinity = &policy.ClusterAffinity{ClusterNames: o.only}
	for _, name := range h.clusters {
		in.Fleet = append(in.Fleet, &workload.Cluster{Name: name})
	}
	in.Desired = new(desired.For(in.Input))
	in.Peers = h.links.Peers(o.subject(), in.Policy, func(p *Peer) {
		peer := h.find(p.Key)
		p.Binding, p.Digest, p.Evidence = new(peer.binding), peer.version, peer.evidence
	})
	return in
}

// pass is one look at one object, in the engine's order.
func (h *hub) pass(o *object) {
	if o.version == "" {
		return
	}
	in := h.input(o)
	staging := Stage(in)
	if staging.Store != nil {
		o.shelf[staging.Store.Name()] = staging.Store
	}
	before, _ := h.links.Node(o.key())
	h.links.Declare(o.key(), staging.Node(before))
	if !h.record(o, staging.Rollout) {
		return
	}
	o.binding.Spec.Placed, o.binding.Spec.Resource, o.binding.Annotations = in.Desired.Placed, in.Object, nil

	var observations []workload.Observation
	for _, wanted := range staging.Copies {
		observations = append(observations, h.order(o, wanted))
	}
	report := status.Report(observations, nil)
	if staging.Rollout != nil {
		next, _ := staging.Advance(report, nil)
		staging.Explain(next, observations)
		if o.evidence, report = staging.Evidence, status.Report(observations, staging.Verdict(next)); !h.record(o, next) {
			return
		}
	}
	o.binding.Status = binding.Status(report, nil, nil, &o.binding, h.now)
}

func (h *hub) record(o *object, next *work.Rollout) bool {
	if wire.Equal(next, o.rollout()) && o.binding.Annotations == nil {
		return true
	}
	if h.refuses != nil && h.refuses() {
		return false
	}
	if h.onRecord != nil {
		h.onRecord(o, next)
	}
	encoded, _ := json.Marshal(next) // API types always encode
	o.binding.Spec.Rollout = nil
	if err := json.Unmarshal(encoded, &o.binding.Spec.Rollout); err != nil {
		h.t.Fatal(err)
	}
	h.records++
	return true
}

func (h *hub) order(o *object, wanted desired.Copy) workload.Observation {
	c, silent := o.copies[wanted.Cluster], h.silent[wanted.Cluster]
	seen := workload.Observation{Cluster: wanted.Cluster, Target: wanted.Target, Delivery: workload.Applying}
	switch {
	case c != nil && c.holds.Revision == wanted.Manifest.Revision:
		seen.Delivery = workload.Applied
	case wanted.Suspended != "":
		seen.Delivery, seen.Detail = workload.DispatchSuspended, wanted.Suspended
	case !silent:
		if h.onWrite != nil {
			h.onWrite(o, wanted.Cluster, versionOf(wanted.Manifest))
		}
		c = &objectCopy{holds: wanted.Manifest, state: muster.Healthy}
		if o.copies[wanted.Cluster] = c; o.gvk == deployment {
			c.state, c.startedWith = muster.Progressing, configIn(o, wanted.Cluster)
		}
	}
	if c != nil {
		seen.Reading = &workload.Reading{Verdict: c.state.Because("Pods", "its pods are %s", c.state)}
		if o.gvk != secret {
			seen.Revision = c.holds.Revision.Content
		}
	}
	if silent {
		seen.Silence = &workload.Silence{}
	}
	return seen
}

func configIn(o *object, cluster string) (versions string) {
	for _, config := range o.uses {
		versions += " " + config.in(cluster)
	}
	return strings.TrimSpace(versions)
}

// report has a cluster's pods say how they are doing. Only those that have failed start again, and so read new configuration.
func (h *hub) report(cluster string) {
	for _, o := range h.objects {
		c := o.copies[cluster]
		if c == nil || o.gvk != deployment {
			continue
		}
		if c.state == muster.Degraded {
			c.startedWith = configIn(o, cluster)
		}
		c.state = muster.Healthy
		if ran := o.in(cluster) + c.startedWith; strings.Contains(ran, "bad") || strings.Contains(ran, "keyless") || strings.Contains(ran, "-") {
			c.state = muster.Degraded
		}
	}
}

// settle looks at every object a few times, with no time passing.
func (h *hub) settle() {
	for range 3 {
		for _, o := range h.objects {
			h.pass(o)
		}
	}
}

// run lets seconds go by, in which the members report promptly.
func (h *hub) run(seconds int) {
	for range seconds {
		h.settle()
		for _, cluster := range h.clusters {
			h.report(cluster)
		}
		h.now = h.now.Add(time.Second)
	}
}

// restart loses all that is not in the bindings.
func (h *hub) restart() {
	var staged []Recorded
	for _, o := range h.objects {
		if o.watch, o.evidence = (Watch{}), nil; o.rollout() != nil {
			staged = append(staged, Recorded{
				Subject: o.subject(), Binding: &o.binding, Kind: kinds.Default().For(o.gvk, nil),
				Policy: Select(o.subject(), h.policies), Template: delivery.Decode(o.template()),
			})
		}
	}
	h.links = Links{}
	h.links.Restore(staged)
}

// ask puts a request on an object's binding, and reports whether its rollout allows it.
func (h *hub) ask(o *object, request func(*work.Rollout) (Request, error)) bool {
	if o.rollout() == nil {
		return false
	}
	made, err := request(o.rollout())
	if err == nil {
		o.binding.Annotations = map[string]string{made.Annotation: made.Value}
	}
	return err == nil
}

func undoLast(r *work.Rollout) (Request, error) { return Undo(r, 0) }

func pause(*work.Rollout) (Request, error) { return Pause(), nil }

// expect compares with "REVISION PHASE: " and what each cluster holds of an object.
func (h *hub) expect(o *object, want string) {
	h.t.Helper()
	got := "unstaged:"
	if r := o.rollout(); r != nil {
		got = fmt.Sprintf("%d %s:", r.Number, r.Phase)
	}
	for _, cluster := range h.clusters {
		got += " " + o.in(cluster)
	}
	if got != want {
		h.t.Fatalf("%s\ngot  %s\nwant %s\n%s", o.key(), got, want, h.dump())
	}
}

func (h *hub) expectMessage(o *object, want string) {
	h.t.Helper()
	if got := o.binding.Status.Message; got != want {
		h.t.Fatalf("%s\ngot  %s\nwant %s", o.key(), got, want)
	}
}

func (h *hub) dump() string {
	var text strings.Builder
	for _, o := range h.objects {
		encoded, _ := json.Marshal(o.rollout()) // API types always encode
		fmt.Fprintf(&text, "%s wants %s:", o.key(), o.version)
		for _, cluster := range h.clusters {
			fmt.Fprint(&text, " ", o.in(cluster))
		}
		fmt.Fprintf(&text, "\n  %s\n", encoded)
	}
	return text.String()
}
