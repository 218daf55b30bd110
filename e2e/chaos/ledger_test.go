//go:build long

package chaos

import (
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube/mirror"
)

// ledger holds the truth, and checks each deletion, each step of a rollout and each piece of good news against it as it happens.
type ledger struct {
	t *testing.T

	mu sync.Mutex
	// deletable are the copies that the user has deleted since all last converged, or moved away if they hold no data.
	deletable sets.Set[place]
	// ready are the images that have become ready in a member. Each edit brings a new image.
	ready  sets.Set[place]
	images map[version]string
	staged sets.Set[string]

	// What has been checked.
	deletions, readings int
	promotions          sets.Set[place]
	retained            sets.Set[types.UID]
}

type place struct{ what, member string }

type version struct {
	uid        types.UID
	generation int64
}

func newLedger(t *testing.T) *ledger {
	t.Helper()
	return &ledger{
		t: t, deletable: sets.New[place](), ready: sets.New[place](), images: map[version]string{}, staged: sets.New[string](),
		promotions: sets.New[place](), retained: sets.New[types.UID](),
	}
}

func isGood(image string) bool { return strings.HasPrefix(image, "good") }

func (l *ledger) with(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *ledger) permitDeletion(name, member string) {
	l.with(func() { l.deletable.Insert(place{name, member}) })
}

func (l *ledger) converged()                     { l.with(func() { l.deletable.Clear() }) }
func (l *ledger) stage(name string)              { l.with(func() { l.staged.Insert(name) }) }
func (l *ledger) stored(v version, image string) { l.with(func() { l.images[v] = image }) }
func (l *ledger) sawRetained(claim types.UID)    { l.with(func() { l.retained.Insert(claim) }) }

func (l *ledger) deleting(name, member string) {
	l.with(func() {
		l.deletions++
		if !l.deletable.Has(place{name, member}) {
			l.t.Errorf("muster deletes %s in %s, which the user did not ask for", name, member)
		}
	})
}

// running hears that a member's controller has taken up a Deployment, before it writes the status.
func (l *ledger) running(name, image, member string) {
	l.with(func() {
		if l.staged.Has(name) && member != canary {
			l.promotions.Insert(place{image, member})
			if !l.ready.Has(place{image, canary}) {
				l.t.Errorf("%s has reached %s, and has never been ready in the canary", image, member)
			}
		}
		if isGood(image) {
			l.ready.Insert(place{image, member})
		}
	})
}

func (l *ledger) bindingChanged(change mirror.Change[work.ResourceBinding]) {
	b := change.New
	if b == nil || !strings.HasSuffix(b.Spec.Resource.Kind, "Deployment") {
		return
	}
	l.with(func() {
		if b.Status.State == muster.Healthy && len(b.Spec.Clusters) == 0 {
			l.t.Errorf("%s is Healthy with no target", b.Name)
		}
		image, known := l.images[version{b.Spec.Resource.UID, b.Spec.Resource.Generation}]
		for _, entry := range b.Status.AggregatedStatus {
			// A cluster that waits for its stage may be Healthy on the revision before.
			vouched := b.Status.State == muster.Healthy || entry.State == muster.Healthy && !l.staged.Has(b.Spec.Resource.Name)
			if !known || !vouched {
				continue
			}
			l.readings++
			if !l.ready.Has(place{image, entry.ClusterName}) {
				l.t.Errorf("%s reads Healthy in %s, where %s has never been ready: %+v", b.Name, entry.ClusterName, image, b.Status)
			}
		}
	})
}

func (l *ledger) hubObjectChanged(change mirror.Change[appsv1.Deployment]) {
	d := change.New
	if d == nil || d.Status.ObservedGeneration != d.Generation || d.Status.AvailableReplicas < *d.Spec.Replicas ||
		d.Status.UpdatedReplicas < *d.Spec.Replicas {
		return
	}
	l.with(func() {
		l.readings++
		if image := imageOf(d); !l.ready.HasAny(place{image, "east"}, place{image, "north"}, place{image, "west"}) {
			l.t.Errorf("the hub's %s reads complete, and %s has been ready nowhere", d.Name, image)
		}
	})
}

// report fails a run in which some check had nothing to look at.
func (l *ledger) report() {
	l.with(func() {
		l.t.Logf("checked: %d deletions, %d Healthy readings, %d arrivals past a canary, %d retained claims",
			l.deletions, l.readings, len(l.promotions), len(l.retained))
		if min(l.deletions, l.readings, len(l.promotions), len(l.retained)) == 0 {
			l.t.Error("one of the checks proved nothing")
		}
	})
}
