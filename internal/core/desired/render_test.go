package desired

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

func TestAStatefulSetThatDrainsKeepsItsClaims(t *testing.T) {
	kind := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	state := For(Input{
		Workload: &workload.Workload{
			Type: kind, Freeze: &workload.Freeze{Cause: workload.Deferred},
			Template: []byte(`{"kind": "StatefulSet", "spec": {"replicas": 3, "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}}`),
		},
		Kind:  kinds.Default().For(kind, nil),
		Fleet: []*workload.Cluster{{Name: "east"}, {Name: "west"}},
		Previous: work.Spec{Placed: work.Placed{
			Divided:               true,
			Clusters:              []work.TargetCluster{{Name: "east", Replicas: new(int32(3))}},
			GracefulEvictionTasks: []work.EvictionTask{{FromCluster: "west", Replicas: new(int32(1))}},
		}},
	})
	for cluster, want := range map[string]string{"east": `"whenScaled":"Delete"`, "west": `"whenScaled":"Retain"`} {
		if wanted, _ := state.In(cluster); !strings.Contains(string(wanted.Manifest.JSON), want) {
			t.Errorf("%s gets %s, want %s", cluster, wanted.Manifest.JSON, want)
		}
	}
}
