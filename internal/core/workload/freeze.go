package workload

import "muster.dev/muster/api/muster"

// Freeze says why a workload's placement does not change. Its methods take nil for no freeze.
type Freeze struct {
	Cause FreezeCause
	// Verdict is the workload's while it has no copy, and if Degraded, also while it has.
	muster.Verdict
}

// FreezeCause is what keeps a workload's copies where they are.
type FreezeCause int

// The causes of a freeze. Only under Deferred are the copies still kept in step with the hub object.
const (
	// Unread means that something the workload depends on is still being read. Nothing else in the workload is set.
	Unread FreezeCause = iota
	// Unselected means that no policy selects the object. It gets a binding only as a dependency.
	Unselected
	// Disabled means that the object's type is not to be delivered.
	Disabled
	// Barred means that the object is asked for, and must not be sent anywhere, not even as a dependency.
	Barred
	// BarredUnselected is Barred for an object that nobody asks for.
	BarredUnselected
	// Blocked means that the policy waits for something else.
	Blocked
	// Undecided means that what the user asks for cannot be told, so the present placement may be wrong.
	Undecided
	// Deferred means that a change of policy waits for the object's next edit.
	Deferred
)

// Because returns a freeze with this cause.
func (c FreezeCause) Because(verdict muster.Verdict) *Freeze { return &Freeze{c, verdict} }

// Unwanted reports whether nobody asks to deliver the object.
func (f *Freeze) Unwanted() bool {
	return f != nil && (f.Cause == Unselected || f.Cause == Disabled || f.Cause == BarredUnselected)
}

// Bars reports whether the object must not be sent anywhere.
func (f *Freeze) Bars() bool { return f != nil && (f.Cause == Barred || f.Cause == BarredUnselected) }

// StopsUpdates reports whether edits to the hub object no longer reach its copies.
func (f *Freeze) StopsUpdates() bool { return f != nil && f.Cause != Deferred }

// OutranksCopies reports whether the verdict is the workload's, whatever its copies say.
func (f *Freeze) OutranksCopies() bool {
	return f != nil && (f.State == muster.Degraded || f.Cause == Disabled || f.Cause == Undecided)
}
