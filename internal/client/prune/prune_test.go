package prune

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/client/view"
)

func TestNamespacesAndDefinitionsComeLast(t *testing.T) {
	in := []view.RetainedCopy{{Cluster: "east"}, {Cluster: "west"}}
	s := &view.Snapshot{Workloads: []view.Workload{
		{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "a", Retained: in},
		{APIVersion: "types.kubefed.io/v1beta1", Kind: "FederatedNamespace", Name: "b", Retained: in, Delivers: &metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}},
		{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: "c", Retained: in},
		{APIVersion: "v1", Kind: "ConfigMap", Name: "d"},
	}}
	want := "[persistentvolumeclaim/c in west customresourcedefinition/a in west federatednamespace/b in west]"
	if got := fmt.Sprint(Find(s, []string{"west"})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStanding(t *testing.T) {
	const (
		kept  = `retained: [{cluster: west, reason: InUse, message: a pod uses it}]`
		asked = `removalRequests: [{cluster: west, cause: Prune}]`
		note  = `metadata: {annotations: {muster.dev/prune: "east, west"}}`
	)
	for text, want := range map[string]struct {
		standing standing
		why      string
	}{
		`{spec: {` + kept + `}}`:                           {retained, ""},
		`{` + note + `, spec: {` + kept + `}}`:             {underWay, "yet to take"},
		`{spec: {` + kept + `, ` + asked + `}}`:            {spared, "a pod uses it"},
		`{spec: {leaving: [west], ` + asked + `}}`:         {underWay, "being deleted"},
		`{` + note + `, spec: {clusters: [{name: west}]}}`: {wanted, ""},
		`{spec: {requiredIn: [west]}}`:                     {wanted, ""},
		`{spec: {clusters: [{name: east}]}}`:               {unnamed, ""},
		`{spec: {leaving: [west]}, status: {aggregatedStatus: [{clusterName: west, state: Unknown, message: no answer}]}}`: {underWay, "silent: no answer"},
	} {
		var b work.ResourceBinding
		if err := yaml.UnmarshalStrict([]byte(text), &b); err != nil {
			t.Fatal(err)
		}
		if got, why := standingOf(&b, "west"); got != want.standing || !strings.Contains(why, want.why) {
			t.Errorf("%s: got %d (%s), want %v", text, got, why, want)
		}
	}
}
