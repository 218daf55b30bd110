package engine

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/workload"
)

func TestDependencyHearsThatItsUserHasLeftACluster(t *testing.T) {
	const id = "shop/web-deployment"
	settings := workload.Key{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: "settings"}
	var d dependencies
	var woken []workload.Key
	wake := func(keys ...workload.Key) { woken = append(woken, keys...) }
	seen := func() decide.User {
		users, _ := d.usersOf(settings, nil, nil, nil)
		return users[0]
	}

	both := []string{"east", "west"}
	d.declare(id, &user{User: decide.User{MayUseIn: both}, needs: []need{{Key: settings, clusters: both[:1]}}}, wake)
	if got := seen(); !slices.Equal(got.NamesIn, both[:1]) || !slices.Equal(got.MayUseIn, both) {
		t.Fatalf("its user is %+v", got)
	}
	d.update(id, func() decide.User { return decide.User{MayUseIn: both[:1]} }, wake)
	if got := seen(); !slices.Equal(got.MayUseIn, both[:1]) || !slices.Equal(woken, []workload.Key{settings}) {
		t.Errorf("its user is %+v, and %v were woken", got, woken)
	}
}
