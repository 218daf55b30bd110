package view

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/lag"
	"muster.dev/muster/internal/core/workload"
)

// usualLag is how far behind an engine that keeps up may say that it is. Past longLag, even a single read mentions it.
const (
	usualLag = 6 * time.Second
	longLag  = 30 * time.Second
)

// progress is how far one engine had come when it last renewed its lease. Times are Unix milliseconds by its clock.
type progress struct {
	engine            string
	renewed, caughtUp int64
}

// reportOf returns what a lease that is held says of the engine's backlog.
func reportOf(lease *coordinationv1.Lease) lag.Report {
	var report lag.Report
	renewed := lease.Spec.RenewTime.UnixMilli()
	if json.Unmarshal([]byte(lease.Annotations[muster.BacklogAnnotation]), &report) == nil && report.Renewed == renewed {
		return report
	}
	caughtUp, _ := strconv.ParseInt(lease.Labels[muster.CaughtUpLabel], 10, 64) // none is no evidence
	return lag.Report{Renewed: renewed, CaughtUp: caughtUp}
}

// behind says how far behind the engine is, if that is further than tolerated.
func (p *progress) behind(tolerated time.Duration) string {
	switch by := time.Duration(p.renewed-p.caughtUp) * time.Millisecond; {
	case p.caughtUp == 0:
		return "the engine is still reading the hub"
	case by > tolerated:
		// A rounded figure keeps a wait from printing a line at every renewal.
		return fmt.Sprintf("the engine is about %s behind, so the latest changes may not show yet", duration.HumanDuration(by.Round(10*time.Second)))
	}
	return ""
}

// checkpoint tells when the engine has acted on everything that happened before the first call of reached.
type checkpoint struct {
	first *progress
	// at is the first renewal after that call. Only a renewal says what time it is by the engine's clock.
	at int64
}

func (c *checkpoint) reached(p progress) bool {
	switch {
	case c.first == nil || c.first.engine != p.engine:
		*c = checkpoint{first: &p}
	case c.at == 0 && p.renewed != c.first.renewed:
		c.at = p.renewed
	}
	return c.at != 0 && p.caughtUp >= c.at
}

// applyBacklog notes how far the engine has come with the snapshot's workloads, and withdraws the good news of those
// whose binding it cannot update.
func (s *Snapshot) applyBacklog(engine string, report *lag.Report) {
	s.progress = &progress{engine: engine, renewed: report.Renewed, caughtUp: report.CaughtUp}
	if why := s.progress.behind(longLag); why != "" && report.CaughtUp != 0 {
		s.Warnings = append(s.Warnings[:len(s.Warnings):len(s.Warnings)], why)
	}
	if len(report.Overdue) == 0 {
		return
	}
	s.Workloads = mapped(s.Workloads, func(w Workload) Workload {
		kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
		entry := report.Of(workload.Key{GroupKind: kind, Namespace: w.Namespace, Name: w.Name}, w.follows...)
		s.progress.caughtUp = min(s.progress.caughtUp, entry.CaughtUp)
		if entry.Failure == "" {
			return w
		}
		why := fmt.Sprintf("the engine cannot update its binding (%s); the event UpdateFailed in `kubectl events` has the whole error", entry.Failure)
		if w.State != muster.Healthy {
			s.Warnings = append(s.Warnings[:len(s.Warnings):len(s.Warnings)], w.Ref()+": "+why)
			s.stuck = w.Ref() + ": " + why
		}
		return w.withoutHealthy(muster.Unknown.Because(ReasonStale, "was Healthy, but %s", why))
	})
}
