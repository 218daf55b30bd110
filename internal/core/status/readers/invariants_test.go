//go:build !race

package readers

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/status"
	"muster.dev/muster/internal/core/workload"
)

// TestMain fixes the seed. Explore with -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// TestInvariants takes a hub object through a few random states of its members, each on top of the status that the last one left.
func TestInvariants(t *testing.T) {
	for kind, m := range models {
		t.Run(kind, func(t *testing.T) {
			heard := map[answer]int{}
			rapid.Check(t, func(t *rapid.T) {
				w := newWorld(draw{t}, kind, m)
				for range 1 + w.upTo(3) {
					w.change()
					w.write()
					for _, r := range m.readers {
						heard[w.check(r)]++
					}
				}
			})
			if len(m.readers) > 0 && (heard[done] < 20 || heard[waits] < 20) {
				t.Errorf("the random states are too one-sided to prove anything: %v", heard)
			}
		})
	}
}

// world is one workload on a hub and up to three members.
type world struct {
	draw
	model
	kind  string
	spec  fields
	input status.HubInput
	// copies are the targets' copies. One is nil when there is no evidence that it holds the wanted manifest.
	copies []*unstructured.Unstructured
	// over is true once the hub object has ended for good, whatever its copies do next.
	over bool
}

func newWorld(d draw, kind string, m model) *world {
	w := &world{draw: d, model: m, kind: kind, spec: m.spec(d)}
	w.input = status.HubInput{Object: w.object(1, w.spec, fields{}), Divided: m.scale != "" && oneOf(d, true, false), Now: time.Unix(2e9, 0)}
	if m.schema != "" {
		w.input.Schema = &apiextensionsv1.JSONSchemaProps{}
		must(d.T, yaml.Unmarshal([]byte(m.schema), w.input.Schema))
	}
	return w
}

func (w *world) object(generation int, spec, status fields) *unstructured.Unstructured {
	metadata := fields{"name": "app", "namespace": "default", "generation": generation, "resourceVersion": "1", "creationTimestamp": someTime}
	object := fields{"apiVersion": w.apiVersion, "kind": w.kind, "metadata": metadata, "spec": spec, "status": status}
	return &unstructured.Unstructured{Object: decode(w.T, encode(w.T, object))}
}

func (w *world) change() {
	hub := w.input.Object
	w.over = w.read(hub).Finished || waitFor("FailureTarget", fails).read(hub) == fails
	hub.SetGeneration(hub.GetGeneration() + int64(w.upTo(1)))
	w.input.Failed = usually(w.draw, nil, nil, &muster.Verdict{State: muster.Degraded, Reason: "RolloutHalted", Message: "stage canary failed"})
	w.copies = nil

	var observations []workload.Observation
	targets := usually(w.draw, 1+w.upTo(2), 0)
	left, _ := w.spec[w.scale].(int)
	for i := range targets {
		share := left
		if w.input.Divided {
			if i < targets-1 {
				share = w.upTo(left)
			}
			left -= share
		}
		o, evidence := w.observe(fmt.Sprint("member", i), usually(w.draw, share, w.upTo(6)))
		observations, w.copies = append(observations, o), append(w.copies, evidence)
	}
	if w.rarely() {
		o, _ := w.observe("outgoing", 1)
		o.Target, o.Delivery = false, workload.Removing
		observations = append(observations, o)
	}
	w.input.Report = status.Report(observations, w.input.Failed)
}

func (w *world) read(object *unstructured.Unstructured) workload.Reading {
	return kinds.Default().For(object.GroupVersionKind(), nil).Read(object, w.input.Now)
}

// observe draws what is known of one cluster, and returns its copy too if that is evidence.
func (w *world) observe(cluster string, share int) (workload.Observation, *unstructured.Unstructured) {
	o := workload.Observation{Cluster: cluster, Target: true, Delivery: workload.Applied}
	spec := maps.Clone(w.spec)
	if w.scale != "" {
		o.Share, spec[w.scale] = new(int32(share)), usually(w.draw, share, w.upTo(6))
	}
	generation := 20 + w.upTo(3)
	object := w.object(generation, spec, usually(w.draw, w.status(w.draw, spec, generation), fields{}))
	o.Copy, o.Status, o.Reading = encode(w.T, object), encode(w.T, object.Object["status"]), new(w.read(object))
	switch usually(w.draw, "heard", "silent", "lagging", "absent") {
	case "silent":
		o.Silence = &workload.Silence{Reason: "Unreachable"}
		if !o.Reading.Finished {
			return o, nil
		}
	case "lagging":
		o.Delivery = oneOf(w.draw, workload.Applying, workload.Waiting, workload.ApplyFailed, workload.DispatchSuspended)
		return o, nil
	case "absent":
		o.Copy, o.Status, o.Reading, o.Delivery = nil, nil, nil, oneOf(w.draw, workload.Applying, workload.Applied, workload.TypeNotPresent)
		return o, nil
	}
	return o, object
}

// write stores the status, which must be valid and then stay as it is: later, and after a restart that forgets copies.
func (w *world) write() {
	written, err := status.HubStatus(w.input)
	must(w.T, err)
	w.input.Object = store(w.T, w.input.Object, written, w.input.Schema)
	w.input.Now = w.input.Now.Add(time.Minute)

	forgetful := w.input
	forgetful.Report.Copies = slices.Clone(w.input.Report.Copies)
	for i, c := range forgetful.Report.Copies {
		if c.Silence != nil || c.Delivery == workload.Applied && c.Reading != nil && c.Reading.Finished {
			forgetful.Report.Copies[i].Copy = nil
		}
	}
	again, err := status.HubStatus(forgetful)
	must(w.T, err)
	if stored := w.input.Object.Object["status"]; !reflect.DeepEqual(decode(w.T, again), stored) {
		w.Fatalf("the status moves at rest:\n%s\n%s", encode(w.T, stored), again)
	}
}

func (w *world) check(r reader) answer {
	hub := r.read(w.input.Object)
	copies := w.answers(r)
	switch {
	case w.over || hub == cannot || slices.Contains(copies, cannot):
	case hub == done && !w.allDone(r) && !w.keepsAddresses(r):
		w.fail("is early", r, hub, copies)
	case hub != done && w.allDone(r) && !w.inConflict():
		w.fail("is stuck", r, hub, copies)
	case hub != fails && slices.Contains(copies, fails) && !w.inConflict():
		w.fail("misses a failure", r, hub, copies)
	case hub == fails && w.input.Failed == nil && !slices.Contains(copies, fails):
		w.fail("invents a failure", r, hub, copies)
	case hub != fails && w.input.Failed != nil && r.name == kstatus.name && (w.kind == "Deployment" || w.kind == "Job"):
		w.fail("misses a failed rollout", r, hub, copies)
	}
	return hub
}

func (w *world) answers(r reader) []answer {
	answers := make([]answer, len(w.copies))
	for i, object := range w.copies {
		if answers[i] = waits; object != nil {
			answers[i] = r.read(object)
		}
	}
	return answers
}

func (w *world) allDone(r reader) bool {
	return w.input.Failed == nil && len(w.copies) > 0 && !slices.ContainsFunc(w.answers(r), func(a answer) bool { return a != done })
}

// keepsAddresses is the one exception to "never early": published addresses outlast silence and the moment of an update.
func (w *world) keepsAddresses(r reader) bool {
	if r.name != argo.name || w.kind != "Service" && w.kind != "Ingress" || w.input.Failed != nil {
		return false
	}
	for i, answer := range w.answers(r) {
		c := w.input.Report.Copies[i] // the one cluster that is no target sorts last
		if answer != done && c.Silence == nil && c.Delivery != workload.Applying {
			return false
		}
	}
	return len(w.copies) > 0
}

// inConflict is true where one status cannot give every reader its own answer, so that "never early" has to win.
// That takes a copy that is not Healthy, and a hub object with too little room to say how.
func (w *world) inConflict() bool {
	unhealthy := slices.ContainsFunc(w.input.Report.Copies, func(c workload.CopyReport) bool { return c.Target && c.Verdict.State != muster.Healthy })
	return unhealthy && (w.spec["replicas"] == 0 || w.kind == "Unconditional" || w.unreported() || w.otherStrategy()) || w.podPartlyOver()
}

// podPartlyOver is true when one copy of a Pod has ended, so that the hub's may not be Ready, and another runs on.
func (w *world) podPartlyOver() bool {
	over := func(c *unstructured.Unstructured) bool { return c != nil && w.read(c).Finished }
	return w.kind == "Pod" && slices.ContainsFunc(w.copies, over) && !w.read(w.input.Object).Finished
}

// unreported is true when a copy's controller has said nothing yet, which kstatus takes for success.
func (w *world) unreported() bool {
	return slices.ContainsFunc(w.input.Report.Copies, func(c workload.CopyReport) bool { return c.Target && string(c.Status) == "{}" })
}

func (w *world) otherStrategy() bool {
	of := func(object *unstructured.Unstructured) any { return object.Object["spec"].(fields)["updateStrategy"] }
	return slices.ContainsFunc(w.copies, func(c *unstructured.Unstructured) bool {
		return c != nil && !reflect.DeepEqual(of(c), of(w.input.Object))
	})
}

func (w *world) fail(how string, r reader, hub answer, copies []answer) {
	brief := func(object *unstructured.Unstructured) string {
		spec := maps.Clone(object.Object["spec"].(fields))
		delete(spec, "template")
		delete(spec, "selector")
		return fmt.Sprintf("generation %d %s %s", object.GetGeneration(), encode(w.T, spec), encode(w.T, object.Object["status"]))
	}
	details := []string{fmt.Sprintf("hub (divided: %t): %s", w.input.Divided, brief(w.input.Object))}
	for _, object := range w.copies {
		if object != nil {
			details = append(details, "copy: "+brief(object))
		}
	}
	w.Fatalf("%s %s: on the hub it %s, on the copies %v\n%s", r.name, how, hub, copies, strings.Join(details, "\n"))
}
