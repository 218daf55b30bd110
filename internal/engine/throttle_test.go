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
	if wait := p.wait(progress, 0, 0, now); wait != progressWindow {
		t.Errorf("progress right after a write waits %s", wait)
	}
	if wait := p.wait(progress, 0, 100, now); wait <= progressWindow {
		t.Errorf("a backlog does not widen the window: %s", wait)
	}

	writes := 0
	for ; p.wait(urgentNews, 0, 100_000, now) == 0; writes++ {
		p.wrote("", now)
	}
	if wait := p.wait(urgentNews, 0, 100_000, now); writes != urgentBurst || wait != urgentInterval {
		t.Errorf("%d writes went out at once, and the next waits %s", writes, wait)
	}
}
