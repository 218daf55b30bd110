package kinds

import (
	"fmt"
	"strings"
	"testing"

	"muster.dev/muster/api/muster"
)

const widgetTarget = `targets: [{group: example.com, kinds: [Widget]}]`

func typeRule(tb testing.TB, name, spec string) *Rule {
	tb.Helper()
	rule, err := FromTypeRule(parse[muster.TypeRule](tb, `{metadata: {name: `+name+`}, spec: {`+spec+`}}`))
	if err != nil {
		tb.Fatal(err)
	}
	return rule
}

func TestFluxExpressions(t *testing.T) {
	rules := Default().With(typeRule(t, "flux", widgetTarget+`, health: {
		inProgress: "status.conditions.filter(e, e.type == 'Issuing').exists(e, e.status == 'True')",
		failed: "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'False')",
		current: "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')"}`))
	checkReadings(t, rules, []readingCase{
		{widget, `{}`, muster.Progressing, "NoStatus", ""},
		{widget, `{status: {conditions: 7}}`, muster.Unknown, "RuleFailed", ""},
		{widget, withConditions("Ready=True"), muster.Healthy, "Healthy", ""},
		{widget, withConditions("Ready=Unknown/Waiting"), muster.Progressing, "Waiting", ""},
		{widget, withConditions("Ready=False/Refused"), muster.Degraded, "Refused", ""},
		{widget, withConditions("Ready=True", "Issuing=True"), muster.Progressing, "Issuing", ""},
		{widget, `{metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}}`, muster.Progressing, "GenerationNotObserved", ""},
	})
}

func TestTypeRuleDescribesAKind(t *testing.T) {
	rules := Default().With(typeRule(t, "widgets", widgetTarget+`, replicasPath: .spec.size, podTemplatePath: spec.pod,
		podSelector: "{'widget': metadata.name}", counters: {desired: spec.size, current: status.made, ready: status.spinning},
		health: {checks: [{when: "status.?mood.orValue('') == 'calm'", state: Healthy, reason: Calm}]}`))
	checkReadings(t, rules, []readingCase{
		{widget, `{spec: {size: 2}, status: {mood: calm, made: 2, spinning: 2}}`, muster.Healthy, "Calm", "2 2 2 2 2"},
		{widget, `{spec: {size: 2}, status: {mood: calm, made: 2}}`, muster.Progressing, "ReplicasNotReady", "2 2 0 2 0"},
		{widget, `{status: {phase: Failed}}`, muster.Degraded, "Failed", ""},
		{widget, `{spec: {size: two}}`, muster.Unknown, "RuleFailed", ""},
	})

	body := `{metadata: {name: w}, spec: {size: 2, pod: {spec: {serviceAccountName: spinner}}}}`
	object := objectOf(t, widget, body)
	kind := kindOf(rules, object)
	if err := kind.SetReplicas(object, 5); err != nil {
		t.Fatal(err)
	}
	demand, _ := kind.Demand(object)
	selector, _ := kind.PodSelector(object)
	if got := fmt.Sprintln(demand.Replicas, kind.ReplicasPath(), selector, dependenciesOf(t, rules, widget, body)); got != "5 [spec size] widget=w ServiceAccount/spinner\n" {
		t.Error(got)
	}
}

func TestARuleVouchesForReplicasWhoseReadinessIsNotCounted(t *testing.T) {
	checkReadings(t, Default().With(typeRule(t, "calm", widgetTarget+`, health: {current: status.calm}`)), []readingCase{
		{widget, `{spec: {replicas: 2}, status: {replicas: 2, calm: true}}`, muster.Healthy, "Healthy", "2 2 2 2 2"},
		{widget, `{spec: {replicas: 2}, status: {replicas: 2, calm: false}}`, muster.Progressing, "Progressing", "2 2 0 2 0"},
		{widget, `{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 1, calm: true}}`, muster.Progressing, "ReplicasNotReady", "2 2 1 2 1"},
	})
}

func TestRank(t *testing.T) {
	always := func(name, target string) *Rule {
		return typeRule(t, name, `targets: [`+target+`], health: {checks: [{state: Healthy}]}`)
	}
	exact, wild := `{group: argoproj.io, kinds: [Workflow]}`, `{group: "*.io", kinds: ["*"]}`
	object := objectOf(t, "argoproj.io/v1alpha1 Workflow", `{}`)
	for want, rules := range map[string]*Rules{
		"generic":               Generic(),
		"bundled/argo-workflow": Default().With(always("other", `{group: argoproj.io, kinds: [Workflow], versions: [v2]}`)),
		"TypeRule/wild":         Default().With(always("wild", wild)),
		"TypeRule/exact":        Default().With(always("exact", exact)).With(always("a", wild)),
		"TypeRule/a":            Default().With(always("b", exact), always("a", exact)),
		"TypeRule/later":        Default().With(always("earlier", exact)).With(always("later", exact)),
	} {
		if got := kindOf(rules, object).Read(object, now).Rule; got != want {
			t.Errorf("judged by %s, want %s", got, want)
		}
	}
}

func TestFaultyTypeRulesAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		`targets: []`: "spec.targets",
		`targets: [{group: example.com/v1, kinds: [A]}]`:                         "spec.targets[0].group",
		widgetTarget + `, health: {current: "true &&\n  staus.ready"}`:           "spec.health.current: line 2, column 3: undeclared reference to 'staus'",
		widgetTarget + `, health: {checks: [{when: "1 + 1", state: Healthy}]}`:   "spec.health.checks[0].when: must give bool, not int",
		widgetTarget + `, health: {checks: [{state: Fine}]}`:                     "spec.health.checks[0].state",
		widgetTarget + `, health: {checks: [{state: Healthy, reason: so good}]}`: "spec.health.checks[0].reason",
		widgetTarget + `, health: {}`:                                            "spec.health",
		widgetTarget + `, inert: true, health: {current: "true"}`:                "spec.inert",
		widgetTarget + `, counters: {desired: "1"}`:                              "spec.counters",
		widgetTarget + `, replicasPath: ".spec.groups[0].size"`:                  "spec.replicasPath",
		widgetTarget + `, replicasPath: .metadata.name`:                          "spec.replicasPath",
	} {
		_, err := FromTypeRule(parse[muster.TypeRule](t, `{spec: {`+spec+`}}`))
		wantError(t, err, want)
	}
}

func TestRunawayExpressionsAreStopped(t *testing.T) {
	object := objectOf(t, widget, `{status: {text: `+strings.Repeat("x", 50_000)+`, list: [`+strings.Repeat("a,", 1000)+`]}}`)
	for _, expression := range []string{
		`status.list.all(a, status.list.all(b, status.list.all(c, a == c)))`,
		`size([status.text]` + strings.Repeat(`.map(s, s + s)`, 40) + `) > 0`,
		`size([status.list]` + strings.Repeat(`.map(l, l + l)`, 40) + `) > 0`,
		`status.text.replace('x', status.text) != ''`,
		`status.text.split('y').map(a, a.substring(0, 9000).split('').join(a)) != []`,
	} {
		rules := Default().With(typeRule(t, "runaway", widgetTarget+`, health: {current: "`+expression+`"}`))
		if got := kindOf(rules, object).Read(object, now); got.State != muster.Unknown || !strings.Contains(got.Message, "limit") {
			t.Errorf("%s gave %+v", expression, got)
		}
	}
}

func TestLongListsAreWithinTheLimit(t *testing.T) {
	object := objectOf(t, widget, `{status: {parts: [`+strings.Repeat("{ready: true},", 1000)+`]}}`)
	rules := Default().With(typeRule(t, "parts", widgetTarget+`, health: {current: "size(status.parts.filter(p, p.ready)) == size(status.parts)"}`))
	if got := kindOf(rules, object).Read(object, now); got.State != muster.Healthy {
		t.Errorf("got %+v", got)
	}
}
