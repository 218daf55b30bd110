package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// watch follows this hub's copies of one type.
type watch struct {
	served  kube.Type
	copies  *mirror.Mirror[Copy]
	stop    context.CancelFunc
	silence atomic.Pointer[workload.Silence] // nil while the watch gives evidence
	synced  atomic.Bool
}

// watch returns the watch of a type that the member serves, and starts it at first use.
func (s *session) watch(served kube.Type) *watch {
	s.mu.RLock()
	w := s.watches[served.GroupVersionKind]
	s.mu.RUnlock()
	if w != nil {
		return w
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if w = s.watches[served.GroupVersionKind]; w != nil {
		return w
	}
	ctx, stop := context.WithCancel(s.ctx)
	w = &watch{served: served, stop: stop}
	options := s.member.options
	w.copies = mirror.New(mirror.Options[Copy]{
		Resource:      served.Resource(),
		Namespaces:    s.namespaces,
		LabelSelector: muster.HubLabel + "=" + options.Hub,
		Heartbeat:     options.probeTimeout(),
		Digest: func(answer json.RawMessage) (*Copy, error) {
			return digestCopy(answer, served.GroupVersionKind, options.Host.Kind(served.GroupVersionKind))
		},
		Changed:       func(change mirror.Change[Copy]) { s.copyChanged(w, change) },
		HealthChanged: func() { s.checkWatch(w) },
	})
	w.copies.Start(ctx, s.client)
	s.watches[served.GroupVersionKind] = w
	return w
}

func (s *session) copyChanged(w *watch, change mirror.Change[Copy]) {
	host, kind := s.member.options.Host, w.served.GroupVersionKind
	s.member.history.recordRun(kind, host.Kind(kind), change)
	if gone := change.Old; change.New == nil {
		s.diagnoses.forget(Slot{kind, gone.Namespace, gone.Name, gone.Marks.Owner.Binding})
	}
	if !w.synced.Load() {
		return // the first list is announced as a whole, as bulk work
	}
	if change.Old != nil {
		host.CopyChanged(change.Old.Marks.Owner.Binding)
	}
	if change.New != nil && (change.Old == nil || change.Old.Marks.Owner != change.New.Marks.Owner) {
		host.CopyChanged(change.New.Marks.Owner.Binding)
	}
}

func (s *session) allWatches() []*watch {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.watches))
}

// checkWatches turns the copies behind a dead watch Unknown, and the member not ready if it refuses every watch.
func (s *session) checkWatches() {
	watches := s.allWatches()
	var refusals []*workload.Silence
	for _, w := range watches {
		if silence := s.checkWatch(w); silence != nil && silence.Reason == forbidden {
			refusals = append(refusals, silence)
		}
	}
	refused := len(refusals) > 0 && len(refusals) == len(watches)
	if refused == s.member.Status().Ready {
		s.member.update(func(status *Status) {
			if status.Ready, status.Silence = !refused, nil; refused {
				status.Silence = refusals[0]
			}
		})
	}
}

func (s *session) checkWatch(w *watch) *workload.Silence {
	health := w.copies.Health()
	if apierrors.IsNotFound(health.Err) {
		s.rediscover()
	}
	old := w.silence.Load()
	silence := old
	switch stale := time.Since(health.HeardAt) > s.member.options.patience(); {
	case !stale && (health.Synced || !apierrors.IsForbidden(health.Err)):
		silence = nil
	case old == nil:
		silence = explainWatch(w.served, health)
	}
	w.silence.Store(silence)
	if wasSynced := w.synced.Swap(health.Synced); silence != old || wasSynced != health.Synced {
		s.member.options.Host.KindChanged(s.member.name, w.served.GroupKind())
	}
	return silence
}

func explainWatch(served kube.Type, health mirror.Health) *workload.Silence {
	err := health.Err
	if err == nil {
		err = errors.New("it does not answer")
	}
	silence := workload.Silence{Reason: "WatchFailed", Message: fmt.Sprintf("its %s cannot be watched: %s", served.Plural, text.Excerpt(err.Error()))}
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		silence = explain(err)
	}
	if health.Synced {
		silence.LastSeen = health.HeardAt
	}
	return &silence
}

// Copies is the number of copies that are being watched.
func (m *Member) Copies() (n int) {
	if s := m.session.Load(); s != nil {
		for _, w := range s.allWatches() {
			n += w.copies.Len()
		}
	}
	return n
}

// Unclaimed lists the copies of watched types that carry this hub's identity and that no binding names.
// It reports false while that cannot be told.
func (m *Member) Unclaimed() (names []string, known bool) {
	s := m.session.Load()
	if s == nil {
		return nil, false
	}
	for _, w := range s.allWatches() {
		if !w.copies.Synced() {
			return nil, false
		}
		for _, c := range w.copies.All() {
			if !c.deleting && !m.options.Host.Claims(c.Marks.Owner.Binding, m.name) {
				names = append(names, workload.Key{GroupKind: w.served.GroupKind(), Namespace: c.Namespace, Name: c.Name}.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), true
}
