//go:build long

package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// An API group whose discovery hangs costs the other groups nothing, and is no evidence that a copy is gone.
func TestHangingDiscoveryErasesNoType(t *testing.T) {
	w := newWorld(t, "east")
	east, u := w.members[0], newUser(w, rand.New(rand.NewPCG(1, 1)))
	web, note := &app{name: "web", appType: deploymentType}, &app{name: "note", appType: noteType}
	u.apps = []*app{web, note}
	for _, a := range u.apps {
		u.place(a)
		u.edit(a)
	}
	u.awaitConvergence()

	// A member that asks for fewer requests gets no list, and one without aggregated discovery is not read at each probe.
	lists := east.proxy.lists.Load()
	east.proxy.set(throttlingWatches)
	time.Sleep(silenceAfter)
	if more := east.proxy.lists.Load() - lists; more > 0 {
		t.Errorf("a 429 is answered with %d lists", more)
	}
	discoveries := east.proxy.discoveries.Load()
	east.proxy.set(plainDiscovery)
	time.Sleep(2 * silenceAfter)
	if more := east.proxy.discoveries.Load() - discoveries; more > 4 {
		t.Errorf("ten probes read the group %d times", more)
	}
	u.awaitConvergence()

	// While the engine runs, the group keeps the types that it had.
	east.proxy.set(hangingDiscovery)
	u.awaitUndiscovered("example.com/v1")
	u.changes++
	u.edit(web)
	u.edit(note)
	u.awaitConvergence()

	// After a restart they are unknown.
	w.engine.kill()
	w.engine.start()
	u.changes++
	web.image = "good-after-restart"
	u.store(web)
	u.eventually(func() error {
		return errors.Join(u.checkApp(web), u.checkReason(note, muster.Unknown, "DiscoveryFailed"))
	})

	u.remove(note)
	for end := time.Now().Add(silenceAfter); time.Now().Before(end); time.Sleep(tick) {
		if b, err := u.bindingOf(note); err != nil || !b.Spec.Names(east.name) {
			t.Fatalf("the deletion counts as done, and the copy is still there: %v", err)
		}
	}
	east.proxy.set(passing)
	u.awaitConvergence()
	u.awaitUndiscovered()
}

func (u *user) bindingOf(a *app) (*work.ResourceBinding, error) {
	return kube.Decode[work.ResourceBinding](u.hub.JSON.Resource(work.ResourceBindings, namespace).Get(u.t.Context(), a.binding()))
}

func (u *user) checkReason(a *app, state muster.State, reason string) error {
	b, err := u.bindingOf(a)
	if err == nil && (b.Status.State != state || b.Status.Reason != reason) {
		return fmt.Errorf("%s is %+v, not %s for %s", a.name, b.Status.Verdict, state, reason)
	}
	return err
}

// awaitUndiscovered waits until east's Cluster says that just these group versions fail, and still lists the types of each.
func (u *user) awaitUndiscovered(want ...string) {
	u.eventually(func() error {
		c, err := kube.Decode[cluster.Cluster](u.hub.JSON.Resource(cluster.Clusters, "").Get(u.t.Context(), "east"))
		if err != nil {
			return err
		}
		if !slices.Equal(c.Status.Undiscovered, want) {
			return fmt.Errorf("%v are undiscovered, not %v", c.Status.Undiscovered, want)
		}
		for _, groupVersion := range []string{"v1", "apps/v1", "example.com/v1"} {
			if !slices.ContainsFunc(c.Status.APIEnablements, func(e cluster.APIEnablement) bool { return e.GroupVersion == groupVersion }) {
				return fmt.Errorf("the types of %s are erased", groupVersion)
			}
		}
		return nil
	})
}
