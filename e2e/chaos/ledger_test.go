package chaos

import (
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube/mirror"
)

// ledger holds the truth, and checks each deletion and each piece of good news against it as it happens.
type ledger struct {
	t *testing.T

	mu sync.Mutex
	// released are the copies that the user has deleted, or moved away, since all last converged.
	released map[place]bool
	// ready are the images that have become ready in a member. Each edit brings a new image.
	ready  map[place]bool
	images map[version]string

	deletions, readings int
}

type place struct{ what, member string }

type version struct {
	uid        types.UID
	generation int64
}

func newLedger(t *testing.T) *ledger {
	t.Helper()
	return &ledger{t: t, released: map[place]bool{}, ready: map[place]bool{}, images: map[version]string{}}
}

func isGood(image string) bool { return strings.HasPrefix(image, "good") }

func (l *ledger) with(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *ledger) release(name, member string) {
	l.with(func() { l.released[place{name, member}] = true })
}

func (l *ledger) becomingReady(image, where string) {
	l.with(func() { l.ready[place{image, where}] = true })
}

func (l *ledger) deleting(name, member string) {
	l.with(func() {
		if l.deletions++; !l.released[place{name, member}] {
			l.t.Errorf("muster deletes %s in %s, which the user did not ask for", name, member)
		}
	})
}

func (l *ledger) bindingChanged(change mirror.Change[work.ResourceBinding]) {
	b := change.New
	if b == nil || b.Spec.Resource.Kind != "Deployment" {
		return
	}
	l.with(func() {
		if b.Status.State == muster.Healthy && len(b.Spec.Clusters) == 0 {
			l.t.Errorf("%s is Healthy with no target", b.Name)
		}
		image, known := l.images[version{b.Spec.Resource.UID, b.Spec.Resource.Generation}]
		for _, entry := range b.Status.AggregatedStatus {
			if known && (entry.State == muster.Healthy || b.Status.State == muster.Healthy) {
				if l.readings++; !l.ready[place{image, entry.ClusterName}] {
					l.t.Errorf("%s reads Healthy in %s, where %s has never been ready: %+v", b.Name, entry.ClusterName, image, b.Status)
				}
			}
		}
	})
}

func (l *ledger) hubObjectChanged(change mirror.Change[appsv1.Deployment]) {
	d := change.New
	if d == nil {
		return
	}
	l.with(func() {
		l.images[version{d.UID, d.Generation}] = imageOf(d)
		if d.Status.ObservedGeneration == d.Generation && d.Status.AvailableReplicas >= *d.Spec.Replicas {
			if l.readings++; !l.ready[place{imageOf(d), "east"}] && !l.ready[place{imageOf(d), "north"}] && !l.ready[place{imageOf(d), "west"}] {
				l.t.Errorf("the hub's %s reads complete, and %s has been ready nowhere", d.Name, imageOf(d))
			}
		}
	})
}
