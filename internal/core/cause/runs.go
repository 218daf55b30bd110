package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

const (
	lastRunFailed = "LastRunFailed"
	// A run that is due has its Job within startGrace, or was refused. Without a word of why, it is overdue after overdueGrace.
	startGrace   = 3 * time.Second
	overdueGrace = 2 * time.Minute
	// runRecheck is the time between looks at a run whose pods have started, and at a schedule that is not kept.
	runRecheck = 15 * time.Second
)

// WantsJobs reports whether a look at an object needs the Jobs in its namespace.
func WantsJobs(object *unstructured.Unstructured) bool { return kindOf(object) == cronJob }

// IsOfRun reports whether a pod's Job is named as those of a CronJob are.
func IsOfRun(pod *corev1.Pod, cronJobName string) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "Job" && strings.HasPrefix(owner.Name, cronJobName+"-")
}

// Runs returns the Jobs of a CronJob whose pods a look needs, now that the Jobs are in the evidence.
func (e *Evidence) Runs(s Subject) []Subject {
	var runs []Subject
	for _, run := range e.sinceSuccess(s) {
		runs = append(runs, runSubject(run))
	}
	return runs
}

// sinceSuccess returns a CronJob's Jobs that are newer than its latest complete one, newest first.
func (e *Evidence) sinceSuccess(s Subject) []*batchv1.Job {
	const most = 10
	runs := slices.SortedFunc(slices.Values(e.jobsByOwner[s.Object.GetUID()]), func(a, b *batchv1.Job) int { return byAge(b, a) })
	if at := slices.IndexFunc(runs, func(run *batchv1.Job) bool { return jobCondition(run, batchv1.JobComplete) != nil }); at >= 0 {
		runs = runs[:at]
	}
	return runs[:min(len(runs), most)]
}

func runSubject(run *batchv1.Job) Subject {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(run) // a Job always converts
	s := Subject{Object: &unstructured.Unstructured{Object: fields}}
	s.Object.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("Job"))
	if selector, err := metav1.LabelSelectorAsSelector(run.Spec.Selector); err == nil && run.Spec.Selector != nil {
		s.Pods = selector
	}
	return s
}

func jobCondition(run *batchv1.Job, kinds ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range run.Status.Conditions {
		if slices.Contains(kinds, condition.Type) && condition.Status == corev1.ConditionTrue {
			return &run.Status.Conditions[i]
		}
	}
	return nil
}

// schedule is the look at a CronJob.
type schedule struct {
	*inquiry
	batchv1.CronJob
	// scheduled and succeeded are the times in its status, or zero.
	scheduled, succeeded time.Time
}

// amongRuns judges a CronJob by the runs of its current revision since the last success.
func (c *inquiry) amongRuns() {
	s := &schedule{inquiry: c}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(c.Object.Object, &s.CronJob) != nil {
		return
	}
	if s.Spec.Suspend != nil && *s.Spec.Suspend {
		c.found.LastFailure = c.LastFailure
		return
	}
	s.scheduled = cmp.Or(s.Status.LastScheduleTime, &metav1.Time{}).Time
	s.succeeded = cmp.Or(s.Status.LastSuccessfulTime, &metav1.Time{}).Time

	found, overdue := s.missedRun()
	var retrying work.Failure
	for _, run := range c.evidence.sinceSuccess(c.Subject) {
		if found.State != "" || !s.isCurrent(run) {
			break
		}
		if trouble := s.runFault(run); trouble.State == muster.Degraded {
			found = trouble
		} else {
			retrying = cmp.Or(retrying, trouble)
		}
	}
	c.found.LastFailure = cmp.Or(found, s.pastRun(), retrying, s.vanishedRun())
	c.found.Verdict = cmp.Or(c.found.LastFailure.Verdict, overdue, s.olderRevisionFailed())
	c.found.Overrules = c.found.Found()
}

// isCurrent goes by the time first, since admission may have changed a Job's template.
func (s *schedule) isCurrent(run *batchv1.Job) bool {
	wanted := &s.Spec.JobTemplate.Spec
	return s.Generation <= 1 || !s.EditedAt.IsZero() && run.CreationTimestamp.After(s.EditedAt) ||
		equality.Semantic.DeepEqual(wanted.Template.Spec, run.Spec.Template.Spec) &&
			equality.Semantic.DeepEqual(wanted.ActiveDeadlineSeconds, run.Spec.ActiveDeadlineSeconds)
}

// runFault is Degraded for a run that failed or cannot start, and Progressing for one whose pods fail while it may still succeed.
func (s *schedule) runFault(run *batchv1.Job) work.Failure {
	failed := jobCondition(run, batchv1.JobFailed, batchv1.JobFailureTarget)
	created := run.CreationTimestamp.Time
	if failed != nil && failed.LastTransitionTime.Time.Before(s.succeeded) || created.Before(s.succeeded) && created.Before(s.scheduled) {
		return work.Failure{} // a later run has succeeded, and its Job is gone
	}
	inner := Diagnose(runSubject(run), s.evidence, s.now)
	for _, query := range inner.Events {
		s.ask(query.Kind)
	}
	verdict := inner.Verdict
	if failed == nil {
		s.recheck(runRecheck)
	}
	switch {
	case failed != nil:
		verdict = muster.Degraded.Because(lastRunFailed, "run %s failed: %s", run.Name, cmp.Or(inner.Message, failed.Message, failed.Reason))
	case inner.State == muster.Degraded || slices.Contains(podFailures, inner.Reason):
		verdict.Message = "run " + run.Name + ": " + inner.Message
	case run.Status.Ready == nil || *run.Status.Ready == 0:
		s.recheck(soon)
		return work.Failure{}
	default:
		return work.Failure{}
	}
	return failure(verdict, run.UID, created, 0)
}

// podFailures are the reasons of a Job whose pods fail, and that has retries left.
var podFailures = []string{
	"PodFailed", "CrashLoopBackOff", "OOMKilled", "LivenessProbeFailed", "StartupProbeFailed", "PostStartHookFailed", "PodRejected", evicted,
}

// pastRun keeps a failure until a run succeeds, whatever has become of its Job.
func (s *schedule) pastRun() work.Failure {
	past := s.LastFailure
	if past.State == "" || !s.succeeded.Before(past.Time.Time) {
		return work.Failure{}
	}
	runs := s.evidence.jobsByOwner[s.UID]
	if slices.ContainsFunc(runs, func(run *batchv1.Job) bool {
		return !run.CreationTimestamp.Before(&past.Time) && jobCondition(run, batchv1.JobComplete) != nil
	}) {
		return work.Failure{}
	}
	// A run that was still retrying when the next one replaced it has failed.
	if past.State == muster.Progressing && !slices.ContainsFunc(runs, func(run *batchv1.Job) bool { return run.UID == past.Of }) {
		past.State, past.Reason = muster.Degraded, lastRunFailed
	}
	return past
}

// vanishedRun is for a run that did not succeed and whose Job is gone. The status shows that only until the next run starts.
func (s *schedule) vanishedRun() work.Failure {
	keepsNoFailures := s.Spec.FailedJobsHistoryLimit != nil && *s.Spec.FailedJobsHistoryLimit == 0
	// A Job that expires at once may be gone before its success is recorded.
	conclusive := (keepsNoFailures || !s.succeeded.IsZero()) && s.Spec.JobTemplate.Spec.TTLSecondsAfterFinished == nil
	current := s.Generation <= 1 || s.scheduled.After(s.EditedAt)
	kept := slices.ContainsFunc(s.evidence.jobsByOwner[s.UID], func(run *batchv1.Job) bool {
		return !run.CreationTimestamp.Time.Before(s.scheduled)
	})
	if !conclusive || !current || kept || len(s.Status.Active) > 0 || !s.succeeded.Before(s.scheduled) {
		return work.Failure{}
	}
	verdict := muster.Degraded.Because(lastRunFailed, "the run of %s did not succeed", s.scheduled.UTC().Format(time.RFC3339))
	return failure(verdict, "", s.scheduled, 0)
}

// olderRevisionFailed clears a CronJob whose status blames it for a run of a template that has been replaced since.
func (s *schedule) olderRevisionFailed() muster.Verdict {
	if s.Well || s.Generation <= 1 || !s.succeeded.Before(s.scheduled) || !s.EditedAt.IsZero() && s.scheduled.After(s.EditedAt) {
		return muster.Verdict{}
	}
	runs := s.evidence.sinceSuccess(s.Subject)
	if len(runs) > 0 && s.isCurrent(runs[0]) || len(runs) == 0 && s.EditedAt.IsZero() {
		return muster.Verdict{}
	}
	return muster.Healthy.Because("Scheduled", "this revision has not run yet")
}

// missedRun is for a run that is due and has no Job, of which the CronJob's status says nothing.
func (s *schedule) missedRun() (refused work.Failure, overdue muster.Verdict) {
	due, zoneMatters := s.nextRun()
	if due.IsZero() || len(s.Status.Active) > 0 && s.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent {
		return refused, overdue
	}
	late := s.now.Sub(due)
	if late < startGrace {
		s.recheck(startGrace - late)
		return refused, overdue
	}
	s.recheck(min(late, runRecheck))
	for _, event := range slices.Backward(s.events("CronJob", s.Name, s.UID)) {
		// The controller retries a refused run, so a refusal that was last seen before an edit is not this revision's.
		if event.Reason == "FailedCreate" && lastSeen(event).After(s.scheduled) && !lastSeen(event).Before(s.EditedAt) {
			verdict := muster.Degraded.Because("FailedCreate", "its runs are refused: %s", refusalOf(wordsOf(event)))
			return failure(verdict, "", due, 0), overdue
		}
	}
	grace := overdueGrace
	if zoneMatters {
		grace += 4 * 24 * time.Hour // any zone, and a weekend
	}
	if s.Spec.StartingDeadlineSeconds == nil && late > grace {
		overdue = muster.Progressing.Because("RunOverdue", "the run that was due at %s has not started", due.UTC().Format(time.RFC3339))
	}
	return refused, overdue
}

// nextRun returns the first time on the schedule after the last run, or zero. Without spec.timeZone the controller uses
// its own zone, which is taken to be UTC; zoneMatters is true when that guess could be wrong.
func (s *schedule) nextRun() (due time.Time, zoneMatters bool) {
	spec := s.Spec.Schedule
	fields := strings.Fields(spec)
	if strings.Contains(spec, "TZ=") && len(fields) < 2 {
		return time.Time{}, false // the parser would panic
	}
	if s.Spec.TimeZone != nil && !strings.Contains(spec, "TZ=") {
		spec = "CRON_TZ=" + *s.Spec.TimeZone + " " + spec
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		return time.Time{}, false
	}
	hourly := len(fields) == 5 && strings.Join(fields[1:], "") == "****" || strings.HasPrefix(spec, "@every")
	return parsed.Next(later(s.scheduled, s.CreationTimestamp.Time).UTC()), !hourly && !strings.Contains(spec, "TZ=")
}
