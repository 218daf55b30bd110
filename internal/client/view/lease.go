package view

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/lag"
	"muster.dev/muster/internal/kube"
)

// serverClock follows a server's clock through the Date header of its answers, to the second.
type serverClock struct {
	next http.RoundTripper
	// ahead is how far that clock is ahead of this machine's.
	ahead atomic.Int64
}

func (c *serverClock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.ahead.Store(int64(time.Until(date)))
	}
	return response, nil
}

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (s *session) engineLease(ctx context.Context) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	leases := s.client.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases"), muster.SystemNamespace)
	return kube.Decode[coordinationv1.Lease](leases.Get(ctx, muster.EngineLease))
}

// pulse is what the engine's lease has shown during one watch.
type pulse struct {
	// stale is empty while an engine runs, and has a current view of the hub. The engine and its report count only then.
	stale  string
	engine string
	report lag.Report
	// began stands for whatever the user did before this watch, or before the last break in the engine's work.
	began checkpoint
}

// observe takes in one read of the lease, made when the hub's clock said now. It returns err if the hub did not answer.
func (p *pulse) observe(lease *coordinationv1.Lease, err error, now time.Time) error {
	switch {
	case apierrors.IsNotFound(err):
		p.stale = "no engine has run on this hub"
	case apierrors.IsForbidden(err):
		p.stale = fmt.Sprintf("you may not read Lease %s/%s, which says whether an engine is running", muster.SystemNamespace, muster.EngineLease)
	case err != nil:
		return err
	default:
		if p.stale = lapse(lease, now); p.stale == "" {
			p.engine, p.report = *lease.Spec.HolderIdentity, reportOf(lease)
			p.stale = p.report.Stale
		}
	}
	return nil
}

// vouch says in a snapshot, which was read after the lease, how far it can be trusted.
func (p *pulse) vouch(s *Snapshot) {
	if s.Stale = cmp.Or(s.Stale, p.stale); s.Stale != "" {
		p.began = checkpoint{}
		s.withdrawGoodNews()
		return
	}
	s.applyBacklog(p.engine, &p.report)
	s.Confirmed = p.began.reached(*s.progress)
}

// lapse is empty while the lease is held.
func lapse(lease *coordinationv1.Lease, now time.Time) string {
	spec := lease.Spec
	if spec.HolderIdentity == nil || *spec.HolderIdentity == "" || spec.RenewTime == nil || spec.LeaseDurationSeconds == nil {
		return "no engine is running"
	}
	// The hub dates each write by its own clock, where renewTime is by the engine's.
	var renewed time.Time
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(renewed) {
			renewed = entry.Time.Time
		}
	}
	if renewed.IsZero() {
		renewed = spec.RenewTime.Time
	}
	if now.Sub(renewed) <= time.Duration(*spec.LeaseDurationSeconds)*time.Second {
		return ""
	}
	return "no engine has been running since " + renewed.UTC().Format(time.RFC3339)
}

// Age is the time since then, as kubectl prints it.
func (s *Snapshot) Age(then time.Time) string {
	return duration.HumanDuration(max(s.Time.Sub(then), 0))
}
