package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster.dev/muster/api/muster"
)

const (
	// arrivalGrace is how long the engine has to bind an object that was just applied.
	arrivalGrace = 5 * time.Second
	// degradedGrace lets a fix that no binding records, such as one to an override, take the place of the failure.
	degradedGrace = 3 * time.Second
	// listGrace lets the bindings of objects that were just applied join a list before it is called Healthy.
	listGrace = time.Second
)

// Outcome is what a wait makes of a snapshot.
type Outcome int

// A wait goes on until it has passed or failed.
const (
	Waiting Outcome = iota
	Passed
	Failed
)

// Gate decides, from the successive snapshots of a query, when a wait for Healthy is over.
type Gate struct {
	Query Query
	// StableFor is how long all must be Healthy, without a break or a container's restart.
	StableFor time.Duration
	// since is when each bad news was first seen, without a break.
	since map[string]time.Duration
	// healthy is when all was first seen to be Healthy, without a break.
	healthy checkpoint
	spell   spell
}

// Judge takes the snapshot that came after the wait had lasted elapsed. Unless it passes, why says what stands in the way.
func (g *Gate) Judge(s *Snapshot, elapsed time.Duration) (outcome Outcome, why string) {
	earlier, healthy, current := g.since, g.healthy, g.spell
	g.since, g.healthy, g.spell = map[string]time.Duration{}, checkpoint{}, spell{}
	if s.Stale != "" {
		return Waiting, s.Stale
	}
	s = s.awaited()
	for _, trouble := range troubles(s) {
		since, seen := earlier[trouble.subject]
		if !seen {
			since = elapsed
		}
		g.since[trouble.subject] = since
		if elapsed-since >= trouble.grace && s.Confirmed {
			return Failed, trouble.why + s.alsoUndelivered(trouble.why)
		}
	}
	if why := holdUp(s); why != "" {
		return Waiting, cmp.Or(s.stuck, why)
	}
	if g.StableFor > 0 {
		g.spell = current
		if lasted := g.spell.extend(s, elapsed); lasted < g.StableFor {
			return Waiting, unstable(lasted, g.StableFor)
		}
	}
	// A change made during the wait counts too: the engine must get past the moment when the news turned good.
	if g.healthy = healthy; s.progress != nil && !g.healthy.reached(*s.progress) {
		return Waiting, s.progress.behind(usualLag)
	}
	if !s.Confirmed || !g.Query.Named() && elapsed < listGrace {
		return Waiting, ""
	}
	return Passed, ""
}

// Verify reads the hub afresh once a snapshot has passed, since the watch that it came from may lag as well.
// It returns the snapshot that decides, and says what stands in the way if that is not Healthy.
func (g *Gate) Verify(ctx context.Context, source Source, passed *Snapshot) (s *Snapshot, outcome Outcome, why string) {
	if passed.progress == nil {
		return passed, Passed, ""
	}
	fresh, err := Read(ctx, source, g.Query)
	if err != nil {
		return passed, Waiting, "the status reads Healthy, but cannot be read again: " + err.Error()
	}
	if why := cmp.Or(fresh.Stale, holdUp(fresh.awaited())); why != "" {
		return fresh, Waiting, why
	}
	if g.StableFor > 0 && !maps.Equal(marksOf(fresh.awaited()), g.spell.marks) {
		return fresh, Waiting, unstable(0, g.StableFor)
	}
	return fresh, Passed, ""
}

// awaited leaves out the workloads of which only retained copies remain, unless they are asked for by name.
func (s *Snapshot) awaited() *Snapshot {
	awaited := *s
	awaited.Workloads = slices.DeleteFunc(slices.Clone(s.Workloads), func(w Workload) bool { return w.Reason == ReasonRetained && !w.named })
	return &awaited
}

// trouble ends a wait once it has lasted for its grace.
type trouble struct {
	subject, why string
	grace        time.Duration
}

func troubles(s *Snapshot) []trouble {
	var found []trouble
	if why := s.absence(); why != "" {
		found = append(found, trouble{"absence", why, arrivalGrace})
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		subject := fmt.Sprint(w.APIVersion, w.Kind, "/", w.Namespace, "/", w.Name, "/", w.Generation, w.State)
		switch {
		case w.State == muster.Degraded:
			found = append(found, trouble{subject, w.Summary(), degradedGrace})
		case w.Reason == ReasonNoPolicy && w.State != muster.Healthy, w.isUndelivered():
			found = append(found, trouble{subject, w.Summary(), arrivalGrace})
		}
	}
	return found
}

// alsoUndelivered names the first few parts of an application that are not delivered, other than the one that was said.
func (s *Snapshot) alsoUndelivered(said string) string {
	const most = 4
	var others []string
	for i := range s.Workloads {
		if w := &s.Workloads[i]; w.isUndelivered() && w.Summary() != said {
			others = append(others, "; "+w.Summary())
		}
	}
	if extra := len(others) - most; extra > 1 {
		others = append(others[:most], fmt.Sprintf("; and %d more are Missing", extra))
	}
	return strings.Join(others, "")
}

func (s *Snapshot) absence() string {
	empty := slices.IndexFunc(s.Applications, func(a Application) bool { return a.Reason == ReasonNoObjects })
	switch {
	case len(s.NotFound) > 0:
		return strings.Join(s.NotFound, ", ") + " not found" + s.NearestNames()
	case empty >= 0:
		return s.Applications[empty].Summary() + ": " + s.Applications[empty].Message
	case len(s.Workloads) == 0:
		return "no workloads found"
	}
	return ""
}

// holdUp names the worst thing that is not Healthy.
func holdUp(s *Snapshot) string {
	if why := s.absence(); why != "" {
		return why
	}
	worst, healthy := &s.Workloads[0], 0
	for i := range s.Workloads {
		w := &s.Workloads[i]
		if w.State == muster.Healthy {
			healthy++
		} else if w.State.WorseThan(worst.State) {
			worst = w
		}
	}
	switch {
	case healthy == len(s.Workloads):
		return s.blindSpot
	case len(s.Workloads) == 1:
		return worst.Summary()
	}
	return fmt.Sprintf("%d of %d workloads are Healthy; %s", healthy, len(s.Workloads), worst.Summary())
}

// Summary says in one line how the workload is doing.
func (w *Workload) Summary() string {
	summary := fmt.Sprintf("%s is %s", w.Ref(), w.State)
	if w.Reason != "" {
		summary += " (" + w.Reason + ")"
	}
	if w.Replicas != nil {
		summary += ", " + w.Replicas.ReadyFraction() + " ready"
	}
	if w.Message != "" {
		summary += ": " + w.Message
	}
	return summary
}
