package member

import (
	"hash/maphash"
	"time"

	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
)

// Two hubs with one identity, as after a restore beside a live hub, take each other's writes for drift. Each can tell,
// because nothing but a hub changes a copy's marks under muster's field manager.

const (
	// A single rewrite may be a late request of an earlier leader.
	rewritesToBeSure = 2
	rewriteMemory    = 10 * time.Minute

	conflictDetail = decide.TwinHub
)

var marksSeed = maphash.MakeSeed()

func digestMarks(marks delivery.Marks) uint64 { return maphash.Comparable(marksSeed, marks) }

// rivalry is what one slot's history says of another hub.
type rivalry struct {
	// known and sent are the digests of the marks that the copy last rightly had, and of those last sent, which may have landed.
	known, sent uint64
	rewrites    int
	rewrittenAt time.Time
	// unanswered is true from a rewrite until this hub's next write.
	unanswered bool
}

func (r *rivalry) conflict() bool { return r.rewrites >= rewritesToBeSure }

// notice takes in a copy that is about to be written over.
func (r *rivalry) notice(c *Copy, now time.Time) {
	marks := digestMarks(c.Marks)
	if r.known == 0 || r.unanswered || marks == r.known || marks == r.sent || !c.fields.HoldMarks(c.Marks) {
		return
	}
	if !r.conflict() && now.Sub(r.rewrittenAt) > rewriteMemory {
		r.rewrites = 0
	}
	r.rewrites, r.rewrittenAt, r.unanswered = r.rewrites+1, now, true
}

// mayWrite allows one more write once this hub is sure, so that the other is too, and then one to the hub with the newer object.
func (r *rivalry) mayWrite(ours, theirs delivery.Source) bool {
	return !r.conflict() || r.unanswered && (r.rewrites == rewritesToBeSure || r.rewrites == rewritesToBeSure+1 && ours.NewerThan(theirs))
}

// yieldsToTwin returns the result of a write that is not to be made, or nil.
func (a attempt) yieldsToTwin(c *Copy) (yielded *result) {
	a.member.history.update(a.order.Slot, func(entry *slotHistory) {
		entry.rivalry.notice(c, time.Now())
		if !entry.rivalry.mayWrite(a.order.Source, c.Marks.Source) {
			yielded = conflictResult()
		}
	})
	return yielded
}

func conflictResult() *result {
	return &result{delivery: workload.IdentityConflict, detail: conflictDetail}
}

func (m *Member) inConflict(slot Slot) bool {
	entry := m.history.get(slot)
	return entry.rivalry.conflict()
}

// ForgetConflicts lets the hub write again to the copies that it has left to another.
func (m *Member) ForgetConflicts() {
	var slots []Slot
	m.history.mu.Lock()
	for slot, entry := range m.history.entries {
		if entry.rivalry.rewrites > 0 {
			entry.rivalry = rivalry{}
			m.history.entries[slot], slots = entry, append(slots, slot)
		}
	}
	m.history.mu.Unlock()
	for _, slot := range slots {
		if s := m.session.Load(); s != nil {
			s.writes.cancel(slot) // it would report the conflict until its next try
		}
	}
}
