package lag

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"muster.dev/muster/internal/core/workload"
)

func TestOverdueWorkloadsHoldUpAsFewOthersAsThereIsRoomToSay(t *testing.T) {
	const now, then = 1000, 10
	for name, c := range map[string]struct {
		overdue, namespaces int
		neighbour, outsider int64
	}{
		"a few":                   {mostEntries, 1, now, now},
		"many, in few namespaces": {5000, 3, then, now},
		"many, everywhere":        {5000, 5000, then, then},
	} {
		overdue := map[workload.Key]Entry{}
		for i := range c.overdue {
			key := workload.Key{Namespace: "team-" + strconv.Itoa(i%c.namespaces), Name: "payroll-" + strconv.Itoa(i)}
			overdue[key] = Entry{CaughtUp: then + int64(i%7)}
		}
		report := Report{CaughtUp: now}
		report.SetOverdue(overdue)
		for key, entry := range overdue {
			if got := report.Of(key).CaughtUp; got > entry.CaughtUp {
				t.Fatalf("%s: %s is caught up to %d, and reported as %d", name, key, entry.CaughtUp, got)
			}
		}
		neighbour, outsider := report.Of(workload.Key{Namespace: "team-0", Name: "web"}), report.Of(workload.Key{Namespace: "shop", Name: "web"})
		if neighbour.CaughtUp != c.neighbour || outsider.CaughtUp != c.outsider {
			t.Errorf("%s: got %+v in the same namespace and %+v in another, want %d and %d", name, neighbour, outsider, c.neighbour, c.outsider)
		}
		encoded, err := json.Marshal(report)
		if text := string(encoded); err != nil || len(text) > 16<<10 || strings.Contains(text, "team") || strings.Contains(text, "payroll") {
			t.Errorf("%s: the report is large, or gives names away (%v): %s", name, err, text)
		}
	}
}
