package engine

import (
	"testing"
	"time"
)

func TestPace(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var p pace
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

	turns := 0
	for ; p.wait(turn, 0, 100_000, now) == 0; turns++ {
		p.wrote("", now)
	}
	if wait := p.wait(turn, 0, 100_000, now); turns != turnBurst || wait != turnCost {
		t.Errorf("%d turns went out at once, and the next waits %s", turns, wait)
	}
}
