package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube/mirror"
)

const (
	// confirmPause keeps a lease that is renewed every second from doubling the cost of confirming.
	confirmPause = renewPeriod * 3 / 4
	// staleAfter keeps a watch that breaks and mends at once from withdrawing every reader's good news.
	staleAfter = 10 * time.Second
)

// reportingLease writes the engine's lease, and with each renewal tells readers how far the engine has caught up.
type reportingLease struct {
	coordinationclient.LeaseInterface
	backlog *backlog
	// hub is nil until the engine has read it.
	hub atomic.Pointer[hubcache.Hub]
	// whyFull is nil until this process leads. The previewer, unless nil, is told what the lease says of that.
	whyFull   atomic.Pointer[func() string]
	previewer *Previewer
	// renewals holds the latest that has not been acted on.
	renewals chan renewal
	last     renewal
}

// renewal is a write of the lease, and the unbroken run of the hub's revisions that went to such writes.
type renewal struct {
	sent      time.Time
	revisions hubcache.Revisions
}

func newReportingLease(clients hubcache.Clients, previewer *Previewer) *reportingLease {
	leases := clients.Typed.CoordinationV1().Leases(muster.SystemNamespace)
	return &reportingLease{LeaseInterface: leases, backlog: newBacklog(), previewer: previewer, renewals: make(chan renewal, 1)}
}

// Leases lets the elector's lock use l.
func (l *reportingLease) Leases(string) coordinationclient.LeaseInterface { return l }

func (l *reportingLease) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	lease, err := l.LeaseInterface.Get(ctx, name, options)
	if err == nil {
		l.noteFull(lease)
	}
	return lease, err
}

func (l *reportingLease) noteFull(lease *coordinationv1.Lease) {
	if l.previewer != nil {
		l.previewer.full.Store(new(lease.Annotations[muster.FullAnnotation]))
	}
}

func (l *reportingLease) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.renewed(l.LeaseInterface.Create(ctx, l.withReport(lease), options))
}

func (l *reportingLease) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return l.renewed(l.LeaseInterface.Update(ctx, l.withReport(lease), options))
}

func (l *reportingLease) withReport(lease *coordinationv1.Lease) *coordinationv1.Lease {
	report, caughtUp := l.backlog.report()
	report.Renewed = lease.Spec.RenewTime.UnixMilli()
	if err := longStale(l.hub.Load()); err != nil {
		report.Stale = text.Excerpt(err.Error())
	}
	lease = lease.DeepCopy()
	metav1.SetMetaDataLabel(&lease.ObjectMeta, muster.CaughtUpLabel, strconv.FormatInt(caughtUp, 10))
	delete(lease.Annotations, muster.BacklogAnnotation)
	delete(lease.Annotations, muster.FullAnnotation)
	if whyFull := l.whyFull.Load(); whyFull != nil && (*whyFull)() != "" {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, muster.FullAnnotation, (*whyFull)())
	}
	l.noteFull(lease)
	if report.Stale != "" || len(report.Overdue) > 0 {
		encoded, _ := json.Marshal(report) // plain data always encodes
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, muster.BacklogAnnotation, string(encoded))
	}
	return lease
}

func longStale(hub *hubcache.Hub) error {
	if hub == nil || time.Since(hub.CurrentAsOf()) < staleAfter {
		return nil
	}
	return hub.Stale()
}

// renewed passes on a write's result. The elector makes one write at a time.
func (l *reportingLease) renewed(lease *coordinationv1.Lease, err error) (*coordinationv1.Lease, error) {
	if err != nil {
		return lease, err
	}
	revision := hubcache.ParseRevision(lease.ResourceVersion)
	if l.last.revisions.Last == 0 || revision != l.last.revisions.Last+1 {
		l.last.revisions.First = revision
	}
	l.last.revisions.Last, l.last.sent = revision, lease.Spec.RenewTime.Time
	select {
	case <-l.renewals:
	default:
	}
	l.renewals <- l.last
	return lease, nil
}

// confirm has the watches of the hub prove themselves after each renewal, so that the next can vouch for all that came before it.
func (l *reportingLease) confirm(ctx context.Context, hub *hubcache.Hub) {
	l.hub.Store(hub)
	l.backlog.heardUpTo(hub.CurrentAsOf())
	var last time.Time
	for warned := false; ; {
		var latest renewal
		select {
		case <-ctx.Done():
			return
		case latest = <-l.renewals:
		}
		if time.Since(last) < confirmPause {
			continue
		}
		last, warned = time.Now(), logStaleness(hub, warned)
		hub.Confirm(ctx, latest.revisions, latest.sent)
		l.backlog.heardUpTo(hub.CurrentAsOf())
		warned = ctx.Err() == nil && logStaleness(hub, warned)
	}
}

// logStaleness says when the view of the hub has gone stale and when it has caught up, and reports whether the first stands.
func logStaleness(hub *hubcache.Hub, warned bool) bool {
	switch err := hub.Stale(); {
	case warned && err == nil:
		slog.Info("the engine's view of the hub has caught up")
		return false
	case !warned && (errors.Is(err, mirror.ErrHung) || longStale(hub) != nil):
		slog.Warn("deleting nothing and calling nothing Healthy until the hub has been read again", "error", err)
		return true
	}
	return warned
}
