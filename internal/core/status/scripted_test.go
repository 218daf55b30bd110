package status

import (
	"strings"
	"testing"

	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

func TestAScriptCannotMakeAnObjectReadyWithoutEvidence(t *testing.T) {
	const (
		ready = `{spec: {replicas: 2}, status: {observedGeneration: 7, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2,
			conditions: [{type: Ready, status: "True"}]}}`
		hub = `{spec: {replicas: 2}, status: {readyReplicas: 2, phase: Running, ok: true, conditions: [{type: Ready, status: "True"}]}}`
		// Any of these in a hub object's status says that it is ready.
		goodNews = `{.phase}{.ok}{.conditions[?(@.status=="True")].type} {.readyReplicas}`
	)
	scripts := map[string]string{
		"sums": `o.status = {readyReplicas = 0}
			for _, i in ipairs(items or {}) do o.status.readyReplicas = o.status.readyReplicas + (i.status and i.status.readyReplicas or 0) end`,
		"expects every status": `o.status = {readyReplicas = 0}
			for _, i in ipairs(items) do o.status.readyReplicas = o.status.readyReplicas + i.status.readyReplicas end`,
		"takes the first": `for _, i in ipairs(items or {}) do if i.status then o.status = i.status break end end`,
		"changes nothing": ``,
		"always says so":  `o.status = {readyReplicas = 2, phase = "Running", ok = true, conditions = {{type = "Ready", status = "True"}}}`,
	}
	gaps := map[string]func(all []workload.Observation) []workload.Observation{
		"a silent member": func(all []workload.Observation) []workload.Observation {
			all[1].Silence = &workload.Silence{Reason: "NoAnswer"}
			return all
		},
		"a refused update": func(all []workload.Observation) []workload.Observation {
			all[1].Delivery = workload.ApplyFailed
			return all
		},
		"no target": func([]workload.Observation) []workload.Observation { return nil },
	}
	for kind, schema := range map[string]string{"apps/v1 Deployment": "", "example.com/v1 Widget": "{type: object, x-kubernetes-preserve-unknown-fields: true}"} {
		for name, body := range scripts {
			show := func(all []workload.Observation) string {
				in := HubInput{Object: parse(t, kind, hub, 2), Report: Report(all, nil)}
				check(t, yaml.Unmarshal([]byte(schema), &in.Schema))
				entries := binding.Status(in.Report, nil, nil, &work.ResourceBinding{}, in.Now).AggregatedStatus
				status, err := ScriptedStatus(in, entries, aggregator(t, in, body))
				check(t, err)
				var shown strings.Builder
				path := jsonpath.New(name).AllowMissingKeys(true)
				check(t, path.Parse(goodNews))
				check(t, path.Execute(&shown, lenient[any](status)))
				return shown.String()
			}
			if got := show(observations(t, kind, []string{ready, ready})); strings.Contains(got, "Reconciling") || !strings.ContainsAny(got, "24") {
				t.Errorf("%s, a script that %s, with all the evidence: got %q, want the script's status", kind, name, got)
			}
			for gap, without := range gaps {
				got := show(without(observations(t, kind, []string{ready, ready})))
				held := strings.Contains(got, "Reconciling") || kind == "apps/v1 Deployment"
				if !held || strings.Contains(got, "Ready") || strings.Contains(got, "Running") || strings.Contains(got, "true") ||
					strings.ContainsAny(got, "24") && gap != "a refused update" {
					t.Errorf("%s, a script that %s, with %s: got %q", kind, name, gap, got)
				}
			}
		}
	}
}

func aggregator(t *testing.T, in HubInput, body string) Script {
	t.Helper()
	var customization config.ResourceInterpreterCustomization
	customization.Spec.Target.APIVersion, customization.Spec.Target.Kind = in.Object.GetAPIVersion(), in.Object.GetKind()
	customization.Spec.Customizations.StatusAggregation = &config.Script{LuaScript: "function AggregateStatus(o, items)\n" + body + "\nreturn o end"}
	rule, err := kinds.FromCustomization(&customization)
	check(t, err)
	return kinds.Default().With(rule).For(in.Object.GroupVersionKind(), nil).Aggregate
}
