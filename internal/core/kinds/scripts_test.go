package kinds

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

func compileCustomization(tb testing.TB, field, source string) (*Rule, error) {
	tb.Helper()
	return FromCustomization(parse[config.ResourceInterpreterCustomization](tb, fmt.Sprintf(
		`{metadata: {name: w}, spec: {target: {apiVersion: example.com/v1, kind: Widget}, customizations: {%s: {luaScript: %q}}}}`, field, source)))
}

func customized(tb testing.TB, field, source string) *Rules {
	tb.Helper()
	rule, err := compileCustomization(tb, field, source)
	if err != nil {
		tb.Fatal(err)
	}
	return Default().With(rule)
}

func TestKarmadaHealth(t *testing.T) {
	checkReadings(t, customized(t, "healthInterpretation", `function InterpretHealth(o)
		while o.status.loop do end
		if o.status.spins then return o.status.spins end
	end`), []readingCase{
		{widget, `{}`, muster.Progressing, "NoStatus", ""},
		{widget, `{status: {spins: true}}`, muster.Healthy, "Healthy", ""},
		{widget, `{status: {phase: Ready}}`, muster.Progressing, "NotHealthy", ""},
		{widget, `{status: {phase: Failed}}`, muster.Degraded, "Failed", ""},
		{widget, `{status: {spins: fast}}`, muster.Unknown, "RuleFailed", ""},
		{widget, `{status: {loop: true}}`, muster.Unknown, "RuleFailed", ""},
		{"example.com/v2 Widget", `{status: {phase: Ready}}`, muster.Healthy, "Ready", ""},
	})
}

func TestKarmadaReplicas(t *testing.T) {
	object := objectOf(t, widget, `{metadata: {name: w}, spec: {size: 2, tags: [], template: {spec: `+podSpecWithNeeds+`}}}`)
	demand, err := kindOf(customized(t, "replicaResource", `local kube = require("kube")
		function GetReplicas(o)
			local needs = kube.accuratePodRequirements(o.spec.template)
			needs.resourceRequest.memory = kube.resourceAdd(needs.resourceRequest.memory, "512Mi", nil)
			return o.spec.size * kube.getResourceQuantity("1500m"), needs
		end`), object).Demand(object)
	if err != nil || fmt.Sprint(demand.Replicas, demand.Requests.Cpu(), demand.Requests.Memory()) != "3 2 2560Mi" {
		t.Errorf("got %v, %v", demand, err)
	}

	kind := kindOf(customized(t, "replicaRevision", `function ReviseReplica(o, n) o.spec.size = n; o.spec.template = nil; return o end`), object)
	if err := kind.SetReplicas(object, 7); err != nil || fmt.Sprint(object.Object["spec"]) != "map[size:7 tags:[]]" || kind.ReplicasPath() != nil {
		t.Errorf("got %v, %v", object.Object, err)
	}
}

func TestKarmadaStatus(t *testing.T) {
	object := objectOf(t, widget, `{status: {ready: 1, noise: x}}`)
	status, err := kindOf(customized(t, "statusReflection", `function ReflectStatus(o) return {ready = o.status.ready} end`), object).Status(object)
	if string(status) != `{"ready":1}` {
		t.Errorf("reflected %s, %v", status, err)
	}
	items := []work.ClusterStatus{{ClusterName: "a", Status: &runtime.RawExtension{Raw: status}}, {ClusterName: "b"}}
	status, err = kindOf(customized(t, "statusAggregation", `function AggregateStatus(o, items)
			o.status = {ready = 0}
			for _, item in ipairs(items) do
				if item.status then o.status.ready = o.status.ready + item.status.ready else o.status.silent = item.clusterName end
			end
			return o
		end`), object).Aggregate(object, items)
	if string(status) != `{"ready":1,"silent":"b"}` || err != nil {
		t.Errorf("aggregated %s, %v", status, err)
	}
}

func TestKarmadaRetention(t *testing.T) {
	desired, copied := objectOf(t, widget, `{metadata: {name: w}, spec: {}}`), objectOf(t, widget, `{spec: {port: 80}}`)
	kind := kindOf(customized(t, "retention", `function Retain(d, o) d.spec.port = o.spec.port; return d end`), desired)
	retained, err := kind.Retain(desired, copied)
	if err != nil || fmt.Sprint(kind.Retains(), retained.Object["spec"], desired.Object["spec"]) != "true map[port:80] map[]" {
		t.Errorf("got %v, %v", retained, err)
	}
	_, err = kindOf(customized(t, "retention", `function Retain(d) d.metadata.namespace = "other"; return d end`), desired).Retain(desired, copied)
	wantError(t, err, "same apiVersion, kind, namespace and name")
}

func TestKarmadaDependencies(t *testing.T) {
	for result, want := range map[string]string{
		`require("kube").getPodDependencies({spec = {serviceAccountName = "s"}}, "shop")`:   "ServiceAccount/s",
		`{{apiVersion = "v1", kind = "Secret", labelSelector = {matchLabels = {a = "b"}}}}`: "Secret/a=b",
		`{{apiVersion = "v1", kind = "Secret", labelSelector = {a = "b"}}}`:                 "needs matchLabels",
		`{{apiVersion = "v1", kind = "Secret", name = "s", namespace = "other"}}`:           "only those in the object's own",
		`{{kind = "Secret"}}`: "needs an apiVersion",
	} {
		rules := customized(t, "dependencyInterpretation", `function GetDependencies() return `+result+` end`)
		if got := dependenciesOf(t, rules, widget, `{metadata: {namespace: shop}}`); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", result, got, want)
		}
	}
}

func TestFaultyCustomizationsAreRefused(t *testing.T) {
	_, err := compileCustomization(t, "retention", "function Retain()\n  return = 1\nend")
	wantError(t, err, "spec.customizations.retention.luaScript: script line:2")
	_, err = compileCustomization(t, "retention", "function retain() end")
	wantError(t, err, "does not define the function Retain")
}

func TestArgoScripts(t *testing.T) {
	const echo = `if obj.status.say then return {status = obj.status.say} end`
	fromFolder, err := LoadArgo(fstest.MapFS{"rules/_.com/_/health.lua": {Data: []byte("\ufeff" + echo + "\r\n")}})
	if err != nil {
		t.Fatal(err)
	}
	fromKey, err := FromArgoConfig(map[string]string{"resource.customizations.health.example.com_Widget": echo, "url": "x"})
	if err != nil {
		t.Fatal(err)
	}
	fromCombinedKey, err := FromArgoConfig(map[string]string{"resource.customizations": fmt.Sprintf(`"*.com/*": {health.lua: %q}`, echo)})
	if err != nil {
		t.Fatal(err)
	}
	for _, rules := range [][]*Rule{fromFolder, fromKey, fromCombinedKey} {
		checkReadings(t, Default().With(rules...), []readingCase{
			{widget, `{status: {say: Missing}}`, muster.Missing, "Missing", ""},
			{widget, `{status: {say: Fine}}`, muster.Unknown, "RuleFailed", ""},
			{widget, `{status: {phase: Ready}}`, muster.Healthy, "Ready", ""},
			{"example.org/v1 Widget", `{status: {say: Healthy}}`, muster.Unknown, "StatusNotUnderstood", ""},
		})
	}

	_, err = LoadArgo(fstest.MapFS{"Widget/health.lua": {}})
	wantError(t, err, "GROUP/KIND")
	_, err = LoadArgo(fstest.MapFS{"example.com/Widget/health.lua": {Data: []byte("\nreturn return")}})
	wantError(t, err, "example.com/Widget/health.lua: script line:2")
}
