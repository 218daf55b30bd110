package engine

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/workload"
)

func TestDependencyHearsThatItsUserHasLeftACluster(t *testing.T) {
	const id = "shop/web-deployment"
	settings := workload.Key{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: "settings"}
	var d dependencies
	var woken []workload.Key
	wake := func(keys ...workload.Key) { woken = append(woken, keys...) }
	clusters := func() []string { return d.claim(settings, nil, nil, nil)[id].clusters }

	d.declare(id, &user{needs: []need{{Key: settings}}, clusters: []string{"east", "west"}}, wake)
	if got := clusters(); !slices.Equal(got, []string{"east", "west"}) {
		t.Fatalf("it is needed in %v", got)
	}
	d.moved(id, []string{"east"}, wake)
	if got := clusters(); !slices.Equal(got, []string{"east"}) || !slices.Equal(woken, []workload.Key{settings}) {
		t.Errorf("it is needed in %v, and %v were woken", got, woken)
	}
}
