package view

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// Hub reads what the engine has recorded, with the user's own rights.
type Hub struct {
	Config *rest.Config
	// Timeout is how long the hub has to answer a small request.
	Timeout time.Duration
}

// Watch implements Source.
func (h Hub) Watch(ctx context.Context, query Query) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		w, err := h.open(query)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			snapshot, err := w.next(ctx)
			if ctx.Err() != nil || !yield(snapshot, err) || err != nil || !w.changed.next(ctx) {
				return
			}
		}
	}
}

// hubWatch is one run of Hub.Watch.
type hubWatch struct {
	*session
	query Query
	clock *serverClock
	pulse pulse
	// last is the last snapshot that was read whole, as the hub had it.
	last *Snapshot
	// types and links are what applications need, and is dear to read again.
	types *hubTypes
	links map[workload.Key]versionedLinks
}

func (h Hub) open(query Query) (*hubWatch, error) {
	w := &hubWatch{query: query, clock: &serverClock{}, links: map[workload.Key]versionedLinks{}}
	config := rest.CopyConfig(h.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		w.clock.next = next
		return w.clock
	})
	var err error
	w.session, err = newSession(config, h.Timeout)
	return w, err
}

// next reads a snapshot. When it cannot, the last one stands in, marked stale.
func (w *hubWatch) next(ctx context.Context) (*Snapshot, error) {
	fresh, err := w.read(ctx)
	switch {
	case err == nil:
		w.last = fresh
	case w.last == nil:
		return nil, err
	}
	snapshot := *w.last
	snapshot.Time = w.clock.now()
	if err != nil {
		snapshot.Stale = err.Error()
	}
	w.pulse.vouch(&snapshot)
	snapshot.sumUpApplications(w.query.Parts)
	return &snapshot, nil
}

func (w *hubWatch) read(ctx context.Context) (*Snapshot, error) {
	lease, err := w.engineLease(ctx)
	if err := w.pulse.observe(lease, err, w.clock.now()); err != nil {
		return nil, fmt.Errorf("the hub at %s %w", w.host, Explain(err))
	}
	snapshot := &Snapshot{}
	if w.query.Parts&Workloads != 0 && !w.query.OneApplication() {
		if err := w.readWorkloads(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	if w.query.WarnOfUndelivered {
		w.warnOfUndelivered(ctx, snapshot)
	}
	if w.query.Parts&Applications != 0 {
		if err := w.readApplications(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	if w.query.Parts&(Clusters|Types) != 0 {
		if err := w.readClusters(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	if w.query.Parts&Types != 0 {
		if err := w.readTypes(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	snapshot.finish(w.query.Parts)
	return snapshot, nil
}

func (w *hubWatch) errNotAHub() error {
	return fmt.Errorf("the server at %s is not a muster hub: choose the hub with --context, or read clusters directly with --contexts", w.host)
}

// optional takes a list that is not served for an empty one, and makes one that is forbidden a warning.
func (s *Snapshot) optional(err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err):
		s.warn(err.Error())
		return nil
	}
	return err
}

// withdrawGoodNews replaces the lists with ones in which nothing is Healthy or ready.
func (s *Snapshot) withdrawGoodNews() {
	verdict := muster.Unknown.Because(ReasonStale, "was Healthy, but %s", s.Stale)
	s.Confirmed = false
	s.Workloads = mapped(s.Workloads, func(w Workload) Workload {
		if w.Reason == ReasonNoPolicy && len(w.Copies) == 0 {
			w.overrule(muster.Unknown.Because(ReasonStale, "has no binding, and %s", s.Stale))
		}
		return w.withoutHealthy(verdict)
	})
	s.Clusters = mapped(s.Clusters, func(c Cluster) Cluster {
		if c.Ready == metav1.ConditionTrue {
			c.Ready, c.Reason, c.Message = metav1.ConditionUnknown, ReasonStale, "was ready, but "+s.Stale
		}
		return c
	})
}

// mapped returns a changed copy of a list. Nil stays nil.
func mapped[T any](list []T, change func(T) T) []T {
	changed := list[:0:0]
	for _, item := range list {
		changed = append(changed, change(item))
	}
	return changed
}
