package member

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube/mirror"
)

// history is what a member remembers of its slots from one session to the next.
type history struct {
	mu      sync.Mutex
	entries map[Slot]slotHistory
}

type slotHistory struct {
	sound   soundCopy
	rivalry rivalry

	// repairs counts the recent writes of an unchanged revision, the last at wroteAt.
	repairs int
	wroteAt time.Time

	// ended is a run as it finished; interrupted is the source of one that was seen deleted before that.
	ended       *Copy
	interrupted types.UID
}

// soundCopy identifies a copy that is known to hold a revision. It still does while muster owns the same fields.
type soundCopy struct {
	uid      types.UID
	revision delivery.Revision
	fields   delivery.Fields
	filled   int
}

func (l *history) get(slot Slot) slotHistory {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[slot]
}

func (l *history) update(slot Slot, change func(*slotHistory)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[Slot]slotHistory{}
	}
	entry := l.entries[slot]
	change(&entry)
	l.entries[slot] = entry
}

func (l *history) forget(slot Slot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.entries, slot)
}

// wrote records a successful apply.
func (l *history) wrote(slot Slot, c *Copy, revision delivery.Revision) {
	const recent = 30 * time.Second
	l.update(slot, func(entry *slotHistory) {
		if entry.repairs++; entry.sound.revision != revision || time.Since(entry.wroteAt) > recent {
			entry.repairs = 0
		}
		entry.rivalry.known, entry.rivalry.unanswered = digestMarks(c.Marks), false
		entry.sound, entry.wroteAt, entry.interrupted = soundCopy{c.uid, revision, c.fields, c.filled}, time.Now(), ""
	})
}

// repairDelay slows a fight with another controller over one field down to a write every few seconds.
func (l *history) repairDelay(order *Order) time.Duration {
	const freeRepairs = 3
	entry := l.get(order.Slot)
	if order.Manifest == nil || entry.sound.revision.Content != order.Manifest.Revision.Content || entry.repairs < freeRepairs {
		return 0
	}
	return time.Until(entry.wroteAt.Add(backoff(entry.repairs-freeRepairs, slowestRetry)))
}

// recordRun notes how work that runs to completion ends, since its copy may be gone before the engine looks.
func (l *history) recordRun(gvk schema.GroupVersionKind, kind *kinds.Kind, change mirror.Change[Copy]) {
	c := change.New
	if c == nil {
		c = change.Old
	}
	if !kind.RunsOnce() {
		return
	}
	l.update(Slot{gvk, c.Namespace, c.Name, c.Marks.Owner.Binding}, func(entry *slotHistory) {
		switch {
		case change.New == nil && !change.Listed && entry.ended == nil:
			entry.interrupted = c.Marks.Source.UID
		case change.New == nil || c.deleting:
			// A pod that is deleted ends as if it had finished.
		case c.Judge(kind).Reading.Finished:
			entry.ended = c
		default:
			entry.ended = nil
		}
	})
}

// run returns how the run of the given hub object ended in a slot, as far as this process saw.
func (l *history) run(slot Slot, source types.UID) (ended *Copy, interrupted bool) {
	entry := l.get(slot)
	if entry.ended != nil && entry.ended.Marks.Source.UID == source {
		return entry.ended, false
	}
	return nil, entry.interrupted == source
}
