package member

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube/causes"
)

const (
	// A copy that is well again within settleTime costs no request.
	settleTime  = time.Second
	sweepPeriod = 1500 * time.Millisecond
	// A sweep that takes long is followed by a pause this many times as long.
	sweepRest = 4
)

// diagnoses holds the copies that are not Healthy, and what was found about them.
type diagnoses struct {
	mu       sync.Mutex
	suspects map[Slot]*suspect
}

type suspect struct {
	copy  *Copy
	kind  *kinds.Kind
	since time.Time
	swept bool
	cause *workload.Cause
}

// consider returns the cause found for a copy, and whether a first look is still to come.
func (d *diagnoses) consider(slot Slot, c *Copy, kind *kinds.Kind) (cause *workload.Cause, pending bool) {
	if state := c.Judge(kind).Reading.State; state == muster.Healthy || state == muster.Suspended || c.deleting {
		d.forget(slot)
		return nil, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.suspects[slot]
	if s == nil || s.copy.uid != c.uid || s.copy.Marks.Revision.Content != c.Marks.Revision.Content {
		if d.suspects == nil {
			d.suspects = map[Slot]*suspect{}
		}
		s = &suspect{since: time.Now()}
		d.suspects[slot] = s
	}
	s.copy, s.kind = c, kind
	return s.cause, !s.swept
}

func (d *diagnoses) forget(slot Slot) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.suspects, slot)
}

func (s *session) keepDiagnosing() {
	for wait := sweepPeriod; pause(s.ctx, wait, nil); {
		started := time.Now()
		s.sweep()
		wait = min(max(sweepPeriod, sweepRest*time.Since(started)), 20*sweepPeriod)
	}
}

// sweep looks for the causes of all suspects at once.
func (s *session) sweep() {
	d := &s.diagnoses
	due := map[Slot]*suspect{}
	var taken []suspect
	d.mu.Lock()
	for slot, suspect := range d.suspects {
		if time.Since(suspect.since) >= settleTime {
			due[slot], taken = suspect, append(taken, *suspect)
		}
	}
	d.mu.Unlock()
	if len(due) == 0 {
		return
	}

	suspects := make([]causes.Suspect, len(taken))
	for i, suspect := range taken {
		suspects[i].Object = delivery.Decode(suspect.copy.JSON)
		if selector, ok := suspect.kind.PodSelector(suspects[i].Object); ok {
			suspects[i].Pods = selector
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	found, err := causes.Find(ctx, s.typed, suspects)
	if err != nil {
		slog.Debug("cannot look for causes", "cluster", s.member.name, "error", err)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	for slot, suspect := range due {
		old, awaited := suspect.cause, !suspect.swept && suspect.since.Sub(s.startedAt) < s.member.options.SilenceAfter
		suspect.swept = true
		if cause, ok := found[suspect.copy.uid]; ok && (old == nil || *old != cause) {
			suspect.cause = &cause
		} else if !ok && err == nil {
			suspect.cause = nil
		}
		// After a restart the engine waits for this first look, even if it finds nothing.
		if suspect.cause != old || awaited {
			s.member.options.Host.CopyChanged(slot.Binding)
		}
	}
}
