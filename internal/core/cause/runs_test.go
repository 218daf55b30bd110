package cause

import (
	"fmt"
	"time"

	"muster.dev/muster/api/muster"
)

func aCronJob(schedule, status string) string {
	return fmt.Sprintf(`apiVersion: batch/v1, kind: CronJob, status: {%s},
  spec: {schedule: %q, jobTemplate: {spec: {template: {spec: {containers: [{image: "app:2"}]}}}}}`, status, schedule)
}

func run(name, created, image, status string) string {
	return fmt.Sprintf(`{metadata: {name: %[1]s, uid: %[1]s, namespace: ns, creationTimestamp: %s, ownerReferences: [{uid: web, controller: true}]},
  spec: {selector: {}, template: {spec: {containers: [{image: %q}]}}}, status: {%s}}`, name, created, image, status)
}

const (
	runFailed   = `conditions: [{type: Failed, status: "True", message: too many retries, lastTransitionTime: <<59>>}]`
	runComplete = `conditions: [{type: Complete, status: "True"}]`
)

var (
	justScheduled = aCronJob("* * * * *", "lastScheduleTime: <00>")
	failedBefore  = failure(muster.Degraded.Because(lastRunFailed, "it failed"), "gone", now.Add(-2*time.Minute), 0)
	wasRetrying   = failure(muster.Progressing.Because("PodFailed", "it failed"), "gone", now.Add(-2*time.Minute), 0)
	jobRefusal    = event("CronJob", "web", "FailedCreate", "45", `Error creating job: jobs.batch "web-1" is forbidden: exceeded quota: q`)
)

var schedules = map[string]example{
	"a run under way": {object: justScheduled, well: true, jobs: []string{run("r", "<00>", "app:2", "active: 1, ready: 1")}, noEventsAsked: true},
	"a run that cannot start": {
		object: justScheduled, well: true, jobs: []string{run("r", "<00>", "app:2", "active: 1")}, pods: []string{pod("a", "r", old, badImage)},
		want: `Degraded ImagePullBackOff: run r: pod a cannot pull image "app:2"`,
	},
	"a run that retries": {
		object: justScheduled, well: true, jobs: []string{run("r", "<00>", "app:2", "active: 1")}, pods: []string{pod("a", "r", old, backOff)},
		want: "Progressing CrashLoopBackOff: run r: container app of pod a keeps crashing with exit code 3",
	},
	"a failed run, and the next under way": {
		object: justScheduled, well: true, jobs: []string{run("q", "<<58>>", "app:2", runFailed), run("r", "<00>", "app:2", "active: 1")},
		want: "Degraded LastRunFailed: run q failed: too many retries",
	},
	"a failed run, and then a success": {
		object: justScheduled, well: true, past: failedBefore, jobs: []string{run("q", "<<58>>", "app:2", runFailed), run("r", "<00>", "app:2", runComplete)},
	},
	"a failed run whose Job is gone": {object: justScheduled, well: true, past: failedBefore, want: "Degraded LastRunFailed: it failed"},
	"one that was gone before any look": {
		object: aCronJob("* * * * *", "lastScheduleTime: <00>, lastSuccessfulTime: <<59>>"),
		want:   "Degraded LastRunFailed: the run of 2026-01-01T12:00:00Z did not succeed",
	},
	"a success whose Job is gone": {
		object: aCronJob("* * * * *", "lastScheduleTime: <00>, lastSuccessfulTime: <10>"), well: true, past: failedBefore,
		jobs: []string{run("q", "<<58>>", "app:2", runFailed)},
	},
	"a run that was replaced while it retried": {object: justScheduled, well: true, past: wasRetrying, want: "Degraded LastRunFailed: it failed"},
	"an older revision's failure": {
		object: justScheduled, editedAt: now, jobs: []string{run("q", "<00>", "app:1", runFailed)}, want: "Healthy Scheduled: this revision has not run yet",
	},
	"a failed run that admission changed": {
		object: justScheduled, editedAt: now.Add(-time.Hour), jobs: []string{run("q", "<00>", "mirror/app:2", runFailed)},
		want: "Degraded LastRunFailed: run q failed: too many retries",
	},
	"a refused run": {
		object: aCronJob("* * * * *", ""), well: true, events: []string{jobRefusal}, want: "Degraded FailedCreate: its runs are refused: exceeded quota: q",
	},
	"the same without events": {
		object: aCronJob("* * * * *", ""), well: true, want: "Progressing RunOverdue: the run that was due at 2026-01-01T11:01:00Z has not started",
	},
	"one that may be due in another zone": {object: aCronJob("30 11 * * *", ""), well: true},
	"not due yet":                         {object: aCronJob("0 3 * * *", ""), well: true, noEventsAsked: true},
	"a schedule that does not parse":      {object: aCronJob("TZ=", ""), well: true},
}
