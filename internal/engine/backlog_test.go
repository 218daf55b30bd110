package engine

import (
	"testing"
	"time"

	"muster.dev/muster/internal/core/lag"
	"muster.dev/muster/internal/core/workload"
)

func TestABindingIsCaughtUpOnlyToTheChangesThatItReflects(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	b := newBacklog()
	web, settings, other := workload.Key{Name: "web"}, workload.Key{Name: "settings"}, workload.Key{Name: "other"}
	expect := func(what string, key workload.Key, want int64, failure string, wantLabel int64) {
		t.Helper()
		report, label := b.report()
		if got := report.Of(key); got != (lag.Entry{CaughtUp: want * 1000, Failure: failure}) || label != wantLabel*1000 {
			t.Errorf("%s: %s is at %+v and the label at %d, want %d (%s) and %d", what, key.Name, got, label, want, failure, wantLabel)
		}
	}
	expect("before the start", web, 0, "", 0)
	b.heardUpTo(at(1))
	expect("with nothing to do", web, 1, "", 1)

	b.add(web) // the watch may have held the change back since 1
	b.heardUpTo(at(4))
	expect("with a change waiting", web, 1, "", 1)
	expect("beside it", other, 4, "", 1)
	b.begin(web)
	b.add(web)
	b.addFor(web, settings)
	b.heardUpTo(at(6))
	expect("during its pass", web, 1, "", 1)
	b.end(web, true)
	expect("after a pass that missed a change", web, 4, "", 1)
	expect("a dependency that the pass woke", settings, 1, "", 1)
	b.begin(settings)
	b.end(settings, true)

	fail := func(now int64, readsHealthy, wantNews bool) {
		t.Helper()
		b.begin(web)
		b.end(web, false)
		b.heardUpTo(at(now))
		if news := b.fail(web, "Invalid", readsHealthy, at(now)); news != wantNews {
			t.Errorf("a failure at %d: newly stuck is %v", now, news)
		}
	}
	fail(8, true, false)
	expect("after one failure", web, 4, "", 4)
	fail(1000, true, true)
	expect("stuck, however long", web, 4, "Invalid", 4)
	expect("beside a stuck one", other, 1000, "", 4)
	fail(1002, false, false)
	expect("stuck, with a binding that fools nobody", web, 4, "Invalid", 1002)
	b.begin(web)
	b.end(web, true)
	expect("mended", web, 1002, "", 1002)
}
