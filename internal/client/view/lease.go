package view

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"

	"muster.dev/muster/api/muster"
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
	// stale is empty while an engine runs.
	stale string
	// confirmed is true once the lease has been seen to be renewed, and the engine has caught up with that moment.
	confirmed bool
	// version is that of the lease as last read.
	version string
	// renewed is the first renewal seen, by the engine's clock. It came after whatever the user did before this watch.
	renewed time.Time
}

// observe takes in one read of the lease, made when the hub's clock said now. It returns err if the hub did not answer.
func (p *pulse) observe(lease *coordinationv1.Lease, err error, now time.Time) error {
	switch {
	case apierrors.IsNotFound(err):
		p.stale, p.version = "no engine has run on this hub", "absent"
	case apierrors.IsForbidden(err):
		p.stale = fmt.Sprintf("you may not read Lease %s/%s, which says whether an engine is running", muster.SystemNamespace, muster.EngineLease)
	case err != nil:
		p.confirmed, p.renewed = false, time.Time{}
		return err
	default:
		p.stale = lapse(lease, now)
		if p.stale != "" {
			p.renewed = time.Time{}
		} else if p.renewed.IsZero() && p.version != "" && p.version != lease.ResourceVersion {
			p.renewed = lease.Spec.RenewTime.Time
		}
		caughtUp, _ := strconv.ParseInt(lease.Labels[muster.CaughtUpLabel], 10, 64) // none is no evidence
		p.confirmed = !p.renewed.IsZero() && caughtUp >= p.renewed.UnixMilli()
		p.version = lease.ResourceVersion
	}
	return nil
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
