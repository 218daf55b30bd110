package kinds

import (
	"testing"

	"muster.dev/muster/api/muster"
)

func BenchmarkRead(b *testing.B) {
	const body = `{metadata: {name: a, generation: 4, annotations: {example.com/owner: shop}}, spec: {replicas: 3},
		status: {observedGeneration: 4, phase: Running, replicas: 3, readyReplicas: 3, updatedReplicas: 3, upToDateReplicas: 3, availableReplicas: 3,
		conditions: [
			{type: Available, status: "True", reason: MinimumReplicasAvailable, message: It has minimum availability., observedGeneration: 4},
			{type: Progressing, status: "True", reason: NewReplicaSetAvailable, message: It has successfully progressed., observedGeneration: 4},
			{type: Degraded, status: "False", reason: AsExpected, observedGeneration: 4},
			{type: Ready, status: "True", reason: Ready, observedGeneration: 4}]}}`
	flux := typeRule(b, "flux", widgetTarget+`, health: {
		failed: "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'False')",
		current: "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')"}`)
	for _, c := range []struct {
		name, typeName string
		rules          *Rules
	}{
		{"built-in", "apps/v1 Deployment", Default()},
		{"generic", widget, Default()},
		{"CEL", widget, Default().With(flux)},
		{"CEL-ClusterAPI", "cluster.x-k8s.io/v1beta2 MachineDeployment", Default()},
		{"Lua", widget, customized(b, "healthInterpretation", `function InterpretHealth(o) return o.status.readyReplicas == o.spec.replicas end`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			object := objectOf(b, c.typeName, body)
			if got := kindOf(c.rules, object).Read(object, now); got.State != muster.Healthy {
				b.Fatalf("got %+v", got)
			}
			b.ReportAllocs()
			for b.Loop() {
				kindOf(c.rules, object).Read(object, now)
			}
		})
	}
}
