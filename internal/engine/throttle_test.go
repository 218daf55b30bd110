package engine

import (
	"testing"
	"time"
)

func TestThrottle(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var p throttle
	if wait := p.wait(progress, 0, 0, now); wait != 0 {
		t.Errorf("the first change to an idle workload waits %s", wait)
	}
	p.wrote("", now)
	if wait := p.wait(progress, 0, progressWindow(0, 3), now); wait != 2*time.Second {
		t.Errorf("progress right after a write waits %s", wait)
	}
	if narrow := progressWindow(0, 3); progressWindow(100, 3) <= narrow || progressWindow(0, 100) <= narrow {
		t.Error("a backlog, or many copies, do not widen the window")
	}

	writes := 0
	for ; p.wait(urgentNews, 0, time.Hour, now) == 0; writes++ {
		p.wrote("", now)
	}
	if wait := p.wait(urgentNews, 0, time.Hour, now); writes != urgentBurst || wait != urgentInterval {
		t.Errorf("%d writes went out at once, and the next waits %s", writes, wait)
	}
}
