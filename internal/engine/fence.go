package engine

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// fencedLock ends a term renewDeadline after the last renewal was sent. The elector counts that time from its next try,
// so a process that had been paused would write on for as long, beside the next leader.
type fencedLock struct {
	resourcelock.Interface
	// expiry ends the term when it fires.
	expiry *time.Timer
}

func fence(lock resourcelock.Interface, endTerm func()) fencedLock {
	expiry := time.AfterFunc(renewDeadline, endTerm)
	expiry.Stop()
	return fencedLock{lock, expiry}
}

func (l fencedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renewed(record, l.Interface.Create(ctx, record))
}

func (l fencedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renewed(record, l.Interface.Update(ctx, record))
}

func (l fencedLock) renewed(record resourcelock.LeaderElectionRecord, err error) error {
	if err == nil {
		l.expiry.Reset(renewDeadline - time.Since(record.RenewTime.Time))
	}
	return err
}
