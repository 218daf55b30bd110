package kinds

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"muster.dev/muster/api/muster"
)

func TestTone(t *testing.T) {
	for phrase, want := range map[string]tone{
		"Installed": good, "Stalled": bad, "Terror": neutral, "TLSError": bad, "HEALTH_OK": good, "NotReady": lacking, "not yet ready": busy,
		"NoErrors": neutral, "SecretNotFound": bad, "OutOfSync": lacking, "UpToDate": good, "ScalingUp": busy, "MonitoringReady": good,
		"timed out": bad, "Unready": lacking, "": neutral,
	} {
		if got := toneOf(phrase); got != want {
			t.Errorf("%q has tone %d, want %d", phrase, got, want)
		}
	}
}

func TestGenericRule(t *testing.T) {
	const ready = `conditions: [{type: Ready, status: "True"}]`
	checkReadings(t, Default(), []readingCase{
		{widget, `{}`, muster.Progressing, "NoStatus", ""},
		{widget, `{status: {phase: "", conditions: []}}`, muster.Progressing, "NoStatus", ""},
		{widget, `{status: {colour: blue}}`, muster.Unknown, "StatusNotUnderstood", ""},
		{widget, `{status: {phase: Gargled, part: {state: Ready}}}`, muster.Unknown, "StatusNotUnderstood", ""},
		{widget, `{status: {lastRun: {state: Succeeded}}}`, muster.Unknown, "StatusNotUnderstood", ""},
		{widget, `{status: {phase: Installed}}`, muster.Healthy, "Installed", ""},
		{widget, `{status: {phase: Running}}`, muster.Healthy, "Running", ""},
		{"example.com/v1 WidgetJob", `{status: {phase: Running}}`, muster.Progressing, "Running", ""},
		{widget, `{status: {state: CREATE_FAILED, ` + ready + `}}`, muster.Degraded, "CreateFailed", ""},
		{widget, `{status: {error: {message: disk full}, ready: true}}`, muster.Degraded, "Error", ""},
		{widget, `{status: {parents: [{conditions: [{type: Accepted, status: "False"}]}], ` + ready + `}}`, muster.Degraded, "NotAccepted", ""},
		{widget, `{status: {history: [{phase: Failed}], ` + ready + `}}`, muster.Healthy, "Ready", ""},
		{widget, `{status: {racks: {a: {members: 3, readyMembers: 2}}}}`, muster.Progressing, "NotReady", ""},
		{widget, `{spec: {suspend: true}, status: {` + ready + `}}`, muster.Suspended, "Suspended", ""},
		{widget, `{metadata: {annotations: {example.com/paused: "true"}}}`, muster.Suspended, "Paused", ""},

		{widget, withConditions("Ready=True", "Degraded=False", "Backups=False"), muster.Healthy, "Ready", ""},
		{widget, withConditions("Ready=True", "Degraded=True"), muster.Degraded, "Degraded", ""},
		{widget, withConditions("Ready=True", "Reconciling=True"), muster.Progressing, "Reconciling", ""},
		{widget, withConditions("Available=True", "Progressing=True/NewReplicaSetAvailable"), muster.Healthy, "Available", ""},
		{widget, withConditions("Available=True", "Progressing=True/ReplicaSetUpdated"), muster.Progressing, "ReplicaSetUpdated", ""},
		{widget, withConditions("Ready=False/Creating"), muster.Progressing, "Creating", ""},
		{widget, withConditions("Ready=False/CreateFailed"), muster.Degraded, "CreateFailed", ""},
		{widget, withConditions("Initialized=True"), muster.Progressing, "Initialized", ""},

		{widget, `{metadata: {generation: 2}, status: {observedGeneration: "1", ` + ready + `}}`, muster.Progressing, "GenerationNotObserved", ""},
		{widget, `{metadata: {generation: 2}, status: {observedGeneration: 1, phase: Failed}}`, muster.Progressing, "GenerationNotObserved", ""},
		{widget, `{metadata: {generation: 2}, status: {conditions: [{type: Available, status: "True", observedGeneration: 1}]}}`, muster.Progressing, "GenerationNotObserved", ""},
		{widget, `{metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Stalled, status: "True", observedGeneration: 2}]}}`, muster.Degraded, "Stalled", ""},

		{widget, `{spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 1, ` + ready + `}}`, muster.Progressing, "ReplicasNotReady", "3 3 1 3 1"},
		{widget, `{spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 3}}`, muster.Healthy, "Available", "3 3 3 3 3"},
		{widget, `{spec: {replicas: 3}, status: {replicas: 3}}`, muster.Unknown, "StatusNotUnderstood", "3 3 0 3 0"},
		{widget, `{spec: {replicas: 3}, status: {` + ready + `}}`, muster.Healthy, "Ready", ""},
	})
}

func TestTheDefinitionInformsTheGenericRule(t *testing.T) {
	const scale = `subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}, `
	schemaWith := func(root string) string { return `schema: {openAPIV3Schema: {type: object, ` + root + `}}` }
	for _, c := range []struct {
		version, body string
		state         muster.State
		counters      string
	}{
		{schemaWith(`properties: {spec: {type: object}}`), `{}`, muster.Healthy, ""},
		{schemaWith(`properties: {status: {type: object}}`), `{}`, muster.Healthy, ""},
		{schemaWith(`x-kubernetes-preserve-unknown-fields: true`), `{}`, muster.Progressing, ""},
		{scale + schemaWith(`properties: {status: {properties: {size: {}}}}`), `{spec: {size: 2}, status: {size: 2, phase: Ready}}`, muster.Healthy, "2 2 2 2 2"},
		{scale + schemaWith(`properties: {status: {properties: {size: {}}}}`), `{spec: {size: 3}, status: {size: 2, phase: Ready}}`, muster.Progressing, "3 2 2 2 2"},
		{scale + schemaWith(`properties: {status: {properties: {readyReplicas: {}}}}`), `{spec: {size: 2}, status: {size: 2, phase: Ready}}`, muster.Progressing, "2 2 0 2 0"},
	} {
		crd := parse[apiextensionsv1.CustomResourceDefinition](t, `{spec: {versions: [{name: v1, `+c.version+`}]}}`)
		object := objectOf(t, widget, c.body)
		got := Default().For(object.GroupVersionKind(), SchemaOf(crd, "v1")).Read(object, now)
		if got.State != c.state || countersOf(got.Replicas) != c.counters {
			t.Errorf("%+v: got %s [%s]", c, got.State, countersOf(got.Replicas))
		}
	}
}
