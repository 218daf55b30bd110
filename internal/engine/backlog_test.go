package engine

import (
	"testing"
	"time"

	"muster.dev/muster/internal/core/workload"
)

func TestTheEngineIsCaughtUpToItsOldestPendingChange(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var a backlog
	expect := func(what string, now int64, want time.Time) {
		t.Helper()
		if got := a.caughtUp(at(now)); !got.Equal(want) {
			t.Errorf("%s: caught up to %d, want %d", what, got.Unix(), want.Unix())
		}
	}
	key := workload.Key{Name: "nginx"}
	expect("before the start", 1, time.Time{})
	a.start()
	expect("with nothing to do", 1, at(1))
	a.add(key, at(2))
	a.add(key, at(4))
	expect("with two changes waiting", 5, at(2))
	a.settle(key, at(3))
	expect("after a pass that saw only the first", 5, at(3))
	expect("with a workload that is stuck", 100, at(70))
	a.settle(key, at(4))
	expect("after a pass that saw both", 100, at(100))
}
