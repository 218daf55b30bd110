//go:build long

package placement

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/e2e/harness"
)

// TestPlanPredictsTheEngine makes random edits. Each is planned, then applied, and the members must come to hold just what was foretold.
func TestPlanPredictsTheEngine(t *testing.T) {
	const seeds, edits = 3, 8
	fleet := harness.Shared(t)
	gatherCapacity(t, fleet)
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			p := &prophecy{T: t, fleet: fleet, namespace: fmt.Sprintf("t-plan-%d-%d", seed, rand.Uint32()), mayStay: map[string]content{}}
			a := author{rand.New(rand.NewPCG(seed, 6)), fleet.Members()}
			t.Cleanup(func() {
				for _, cluster := range append(fleet.Members(), "hub") {
					p.run(harness.Kubectl(t), "", "--context", cluster, "delete", "namespace", p.namespace, "--wait=false", "--ignore-not-found")
				}
			})
			namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: " + p.namespace + "}}"
			p.try(strings.Join([]string{namespace, a.configMap("a"), a.configMap("b"), a.deployment(), a.overrides(), a.policy()}, "\n---\n"))
			for range edits {
				p.try([]func() string{a.deployment, a.deployment, a.policy, a.policy, a.policy, a.overrides, func() string { return a.configMap("a") }}[a.IntN(7)]())
			}
		})
	}
}

// gatherCapacity keeps the members' capacity known, without which no plan for a spread constraint is complete.
func gatherCapacity(t *testing.T, fleet *harness.Fleet) {
	t.Helper()
	const policy = `{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: needs-capacity}, spec: {
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: none}], placement: {spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}]}}}`
	p := &prophecy{T: t, fleet: fleet, namespace: metav1.NamespaceDefault}
	if _, code := p.run(harness.Kubectl(t), policy, "apply", "-f", "-"); code != 0 {
		t.Fatal("kubectl apply failed")
	}
	t.Cleanup(func() { p.run(harness.Kubectl(t), policy, "delete", "-f", "-") })
	err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 90*time.Second, true, func(context.Context) (bool, error) {
		pods, _ := p.run(harness.Kubectl(t), "", append([]string{"get", "clusters", "-o", "jsonpath={..resourceSummary.allocatable.pods}"}, fleet.Members()...)...)
		return len(bytes.Fields(pods)) == len(fleet.Members()), nil
	})
	if err != nil {
		t.Fatal("the hub gathers no capacity:", err)
	}
}

// author writes random manifests.
type author struct {
	*rand.Rand
	members []string
}

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) configMap(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s: '%d'}}", name, a.pick("colour", "size"), a.IntN(100))
}

func (a author) deployment() string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d, %s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: 'nginx:%s', envFrom: [{configMapRef: {name: %s, optional: true}}]}]}}}}`,
		1+a.IntN(5), a.pick("", "revisionHistoryLimit: 3,"), a.pick("1", "2"), a.pick("a", "a", "b"))
}

func (a author) policy() string {
	var names, weights []string
	for _, i := range a.Perm(len(a.members))[a.IntN(len(a.members)):] {
		names = append(names, a.members[i])
		weights = append(weights, fmt.Sprintf("{targetCluster: {clusterNames: [%s]}, weight: %d}", a.members[i], 1+a.IntN(3)))
	}
	const divided = "replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, weightPreference: {staticWeightList: [%s]}}"
	weighted := fmt.Sprintf(divided, strings.Join(weights, ", "))
	return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: web}, spec: {propagateDeps: %s,
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], placement: {clusterAffinity: {clusterNames: [%s]}, %s}}}`,
		a.pick("true", "true", "false"), strings.Join(names, ", "),
		a.pick("", weighted, weighted, "spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}]"))
}

func (a author) overrides() string {
	return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: web}, spec: {
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], overrideRules: [{targetCluster: {clusterNames: [%s]}, overriders: {%s}}]}}`,
		a.pick(a.members...), a.pick(
			"imageOverrider: [{component: Registry, operator: replace, value: mirror.example}]",
			"labelsOverrider: [{operator: add, value: {tier: gold}}]",
			"plaintext: [{path: /spec/template/spec/containers/0/envFrom/0/configMapRef/name, operator: replace, value: b}]"))
}

// prophecy holds plans against what then happens in one namespace.
type prophecy struct {
	*testing.T
	fleet     *harness.Fleet
	namespace string
	// mayStay has the copies that a plan has let the gate spare, as they were then.
	mayStay map[string]content
}

// content sums up a copy as plan does.
type content struct {
	Replicas int64
	Revision string
}

// foretold is the part of plan's JSON that says what members will hold.
type foretold struct {
	Complete  bool
	Workloads []struct {
		Kind, Name string
		Copies     []struct {
			Cluster, Action string
			Before, After   content
			MayBeSpared     bool
		}
		Diffs []struct {
			Clusters []string
			Hunks    string
		}
	}
}

func (p *prophecy) try(manifests string) {
	before, _ := p.copies()
	output, _ := p.run(harness.Binary(p), manifests, "plan", "-o", "json", "-f", "-")
	var plan foretold
	if err := json.Unmarshal(output, &plan); err != nil || !plan.Complete {
		p.Fatalf("no complete plan (%v) for\n%s\n%s", err, manifests, output)
	}
	p.Logf("%s\n%s", manifests, output)
	want := p.expect(plan, before)
	if _, code := p.run(harness.Kubectl(p), manifests, "apply", "-f", "-"); code != 0 {
		p.Fatal("kubectl apply failed")
	}

	var got map[string]content
	var texts map[string]string
	err := wait.PollUntilContextTimeout(p.Context(), 200*time.Millisecond, 90*time.Second, true, func(context.Context) (bool, error) {
		if got, texts = p.copies(); !maps.Equal(p.withoutSpared(got, texts), want) {
			return false, nil
		}
		_, pending := p.run(harness.Binary(p), "", "plan")
		got, texts = p.copies()
		return pending == 0 && maps.Equal(p.withoutSpared(got, texts), want), nil
	})
	if err != nil {
		pending, _ := p.run(harness.Binary(p), "", "plan")
		p.Fatalf("the members hold\n%v\nand were to hold\n%v\nstill to do:\n%s", got, want, pending)
	}
	maps.DeleteFunc(p.mayStay, func(name string, _ content) bool { return got[name] == content{} })
	p.checkDiffs(plan, texts)
}

// withoutSpared leaves out the ConfigMaps that may stay, if they are unchanged and the Deployment beside them uses them.
func (p *prophecy) withoutSpared(copies map[string]content, texts map[string]string) map[string]content {
	copies = maps.Clone(copies)
	maps.DeleteFunc(copies, func(name string, held content) bool {
		configMap, cluster, _ := strings.Cut(strings.TrimPrefix(name, "ConfigMap/"), " in ")
		return held == p.mayStay[name] && strings.Contains(texts["Deployment/web in "+cluster], "name: "+configMap+"\n")
	})
	return copies
}

// expect checks what a plan says of the present, and returns what it says of the future. A copy that it leaves out must not change.
func (p *prophecy) expect(plan foretold, before map[string]content) map[string]content {
	want := maps.Clone(before)
	maps.DeleteFunc(want, func(name string, _ content) bool { return p.mayStay[name] != content{} })
	for _, w := range plan.Workloads {
		for _, c := range w.Copies {
			name := w.Kind + "/" + w.Name + " in " + c.Cluster
			// The hub keeps no revision of a retained copy, so a plan says only whether it is taken up again.
			if _, retained := p.mayStay[name]; retained {
				if c.After != (content{}) {
					want[name] = c.After
					delete(p.mayStay, name)
				}
				continue
			}
			if c.MayBeSpared {
				p.mayStay[name] = c.Before
			}
			action := "Update"
			switch want[name] = c.After; {
			case c.After == content{}:
				action = "Delete"
				delete(want, name)
			case c.Before == content{}:
				action = "Create"
			case c.Before == c.After:
				action = "None"
			case c.Before.Revision == c.After.Revision:
				action = "Scale"
			}
			if c.Before != before[name] || c.Action != action {
				p.Fatalf("%s is %v, and the plan says %+v", name, before[name], c)
			}
		}
	}
	return want
}

func (p *prophecy) checkDiffs(plan foretold, texts map[string]string) {
	for _, w := range plan.Workloads {
		for _, diff := range w.Diffs {
			for _, cluster := range diff.Clusters {
				text := texts[w.Kind+"/"+w.Name+" in "+cluster]
				for line := range strings.Lines(diff.Hunks) {
					if has := strings.Contains("\n"+text, "\n"+line[1:]); line[0] == '+' && !has || line[0] == '-' && has && strings.Contains(line, ": ") {
						p.Fatalf("the diff has %q, and %s holds\n%s", line, cluster, text)
					}
				}
			}
		}
	}
}

// copies reads what the members hold, in brief and as YAML.
func (p *prophecy) copies() (map[string]content, map[string]string) {
	contents, texts := map[string]content{}, map[string]string{}
	for _, cluster := range p.fleet.Members() {
		config, err := p.fleet.Config(cluster)
		if err != nil {
			p.Fatal(err)
		}
		client := dynamic.NewForConfigOrDie(config)
		for _, resource := range []schema.GroupVersionResource{{Group: "apps", Version: "v1", Resource: "deployments"}, {Version: "v1", Resource: "configmaps"}} {
			list, err := client.Resource(resource).Namespace(p.namespace).List(p.Context(), metav1.ListOptions{LabelSelector: muster.HubLabel})
			if err != nil {
				p.Fatal(err)
			}
			for _, item := range list.Items {
				name := item.GetKind() + "/" + item.GetName() + " in " + cluster
				replicas, _, _ := unstructured.NestedInt64(item.Object, "spec", "replicas")
				revision, _, _ := strings.Cut(item.GetAnnotations()[muster.RevisionAnnotation], "/")
				item.SetManagedFields(nil)
				delete(item.Object, "status")
				text, _ := yaml.Marshal(item.Object)
				contents[name], texts[name] = content{replicas, revision}, string(text)
			}
		}
	}
	return contents, texts
}

func (p *prophecy) run(program, stdin string, args ...string) (stdout []byte, code int) {
	var stderr bytes.Buffer
	// Not the test's context, which has ended by the time of its clean-up.
	cmd := exec.CommandContext(context.WithoutCancel(p.Context()), program, append(args, "--kubeconfig", p.fleet.Kubeconfig(), "-n", p.namespace)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if stderr.Len() > 0 || cmd.ProcessState == nil {
		p.Logf("%v: %v: %s", args, err, &stderr)
	}
	return stdout, cmd.ProcessState.ExitCode()
}
