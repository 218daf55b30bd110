package member

import (
	"context"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/kube/causes"
)

const (
	sweepPeriod = 1500 * time.Millisecond
	// A sweep that takes long is followed by a pause this many times as long.
	sweepRest = 4
	// sweepSize is the number of copies that are decoded at once, and then told of together.
	sweepSize = 500
	// urgentGap lets urgent looks gather, so that they share their requests.
	urgentGap = 50 * time.Millisecond
	// pollPeriod is the time between looks at a copy whose pods are not watched, or may not be read.
	pollPeriod = 5 * time.Second
)

// keepDiagnosing takes the looks that are due.
func (s *session) keepDiagnosing() {
	for wait := sweepPeriod; pause(s.ctx, wait, nil); {
		started := time.Now()
		s.sweep(func(e *diagnosis) bool { return s.isDue(e, started) })
		wait = min(max(sweepPeriod, sweepRest*time.Since(started)), 20*sweepPeriod)
	}
}

// keepConfirming takes the looks that stand between a copy and Healthy. They do not queue behind the others.
func (s *session) keepConfirming() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.diagnoses.urgent:
		}
		started := time.Now()
		s.sweep((*diagnosis).isUrgent)
		pause(s.ctx, min(max(urgentGap, time.Since(started)), sweepPeriod), nil)
	}
}

func (s *session) isDue(e *diagnosis, now time.Time) bool {
	if !e.due.IsZero() && (!now.Before(e.due) || e.readAt.IsZero() || !e.failingSince.IsZero()) {
		return !now.Before(e.due)
	}
	return e.unread() || now.Sub(e.readAt) > pollPeriod && e.copy.Judge(e.kind).runsPods && !s.pods.watchedSince(e.copy.Namespace, e.readAt)
}

// look is a diagnosis as it was when a look at it began.
type look struct {
	slot  Slot
	entry *diagnosis
	diagnosis
}

// sweep looks at all the copies that it picks, many to a request.
func (s *session) sweep(pick func(*diagnosis) bool) {
	d := &s.diagnoses
	var slots []Slot
	d.mu.Lock()
	for slot, e := range d.copies {
		if e.copy != nil && !e.looking && pick(e) {
			slots = append(slots, slot)
		}
	}
	d.mu.Unlock()

	for len(slots) > 0 && s.ctx.Err() == nil {
		var looks []look
		d.mu.Lock()
		for ; len(slots) > 0 && len(looks) < sweepSize; slots = slots[1:] {
			if e := d.copies[slots[0]]; e != nil && e.copy != nil && !e.looking {
				e.looking = true
				looks = append(looks, look{slots[0], e, *e})
			}
		}
		d.mu.Unlock()
		s.take(looks)
	}
}

func (s *session) take(looks []look) {
	subjects := make([]cause.Subject, len(looks))
	for i, l := range looks {
		judged := l.copy.Judge(l.kind)
		subjects[i] = cause.Subject{
			Object: delivery.Decode(l.copy.JSON), Pods: judged.pods, Well: judged.well(),
			EditedAt: l.copy.editedAt, LastFailure: l.cause.LastFailure, Ended: l.ended,
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	started := time.Now()
	reader := causes.Reader{Client: s.typed, Clock: &s.clock, PodsSince: s.pods.latestNews(), NoNodes: s.namespaces != nil}
	results := reader.Find(ctx, subjects)

	var changed []string
	s.diagnoses.mu.Lock()
	for i := range looks {
		if s.record(&looks[i], &results[i], started) {
			changed = append(changed, looks[i].slot.Binding)
		}
	}
	s.diagnoses.mu.Unlock()
	for _, binding := range changed {
		s.member.options.Host.CopyChanged(binding)
	}
}

// record takes in the result of a look, and reports whether that is news to the engine.
func (s *session) record(l *look, result *causes.Result, started time.Time) bool {
	e := l.entry
	e.looking = false
	defer func() {
		if e.isUrgent() {
			s.diagnoses.hurry()
		}
	}()
	s.checkRefusal(result.Err, l.slot.Namespace)
	s.checkRefusal(result.EventsErr, l.slot.Namespace)
	switch {
	case result.Err != nil:
		return s.recordFailure(e, result.Err)
	case e.copy.uid != l.copy.uid || e.copy.Marks.Revision.Content != l.copy.Marks.Revision.Content:
		e.news++
		return false
	case e.copy != l.copy && result.Eventful:
		e.news++ // had that been known, the copy's change would have been news
	}

	if result.Unobserved {
		result.Restarts = e.cause.Restarts
	}
	changed := e.cause != result.Cause || e.awaited || e.unreadable != nil
	e.cause, e.eventful, e.newsRead, e.readAt = result.Cause, result.Eventful, l.news, started
	e.due, e.failingSince, e.unreadable, e.awaited = time.Time{}, time.Time{}, nil, false
	switch {
	case result.Recheck > 0:
		e.due = started.Add(result.Recheck)
	case e.copy != l.copy && !e.copy.Judge(e.kind).well():
		e.due = started.Add(settleTime)
	}
	return changed
}

func (s *session) recordFailure(e *diagnosis, err error) (changed bool) {
	now, refused := time.Now(), apierrors.IsForbidden(err)
	if e.failingSince.IsZero() {
		slog.Debug("cannot read a copy's pods", "cluster", s.member.name, "error", err)
		e.failingSince = now
	}
	e.due = now
	if refused {
		e.due = now.Add(pollPeriod)
	}
	if e.unreadable != nil || !refused && now.Sub(e.failingSince) < s.member.options.patience() {
		return false
	}
	e.unreadable = err
	return true
}
