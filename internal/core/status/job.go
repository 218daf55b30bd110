package status

import (
	"cmp"
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// A Job's conditions.
const (
	jobComplete   = string(batchv1.JobComplete)
	jobSucceeding = string(batchv1.JobSuccessCriteriaMet)
	jobFailed     = string(batchv1.JobFailed)
	jobFailing    = string(batchv1.JobFailureTarget)
	jobSuspended  = string(batchv1.JobSuspended)
)

// hubJob is a hub Job, and its run in each target that holds the wanted manifest.
type hubJob struct {
	*hub
	job  batchv1.Job
	runs map[*target]batchv1.JobStatus
}

// jobStatus keeps to the API server's rules: counters never fall, times are written once, and an end is final.
func jobStatus(h *hub) any {
	j := &hubJob{hub: h, job: object[batchv1.Job](h), runs: map[*target]batchv1.JobStatus{}}
	for _, t := range h.targets {
		if t.Delivery == workload.Applied {
			j.runs[t] = lenient[batchv1.JobStatus](t.status)
		}
	}
	conditions := j.conditions()
	outcome := commonStatus{Conditions: conditions}
	complete, failed := outcome.condition(jobComplete).isTrue(), outcome.condition(jobFailed).isTrue()

	status := j.job.Status
	if !h.before.condition(jobComplete).isTrue() {
		j.count(&status, complete)
		j.date(&status, complete, failed)
		j.index(&status, complete)
	}
	if complete || failed {
		status.Active, status.Ready, status.Terminating, status.UncountedTerminatedPods = 0, ptr.To[int32](0), nil, nil
	}
	status.Conditions = conditionsAs[batchv1.JobCondition](h, conditions)
	j.deferCleanup(status.Conditions)
	return status
}

func (j *hubJob) conditions() []condition {
	if j.before.condition(jobComplete).isTrue() || j.before.condition(jobFailed).isTrue() {
		return slices.DeleteFunc(slices.Clone(j.before.Conditions), func(c condition) bool { return c.Type == healthy })
	}
	if failure := j.failure(); failure != nil {
		return []condition{retyped(*failure, jobFailing), retyped(*failure, jobFailed)}
	}
	if j.settled() && j.first(func(t *target) bool { return !completed(t) }) == nil {
		success := condition{Status: metav1.ConditionTrue, Reason: batchv1.JobReasonCompletionsReached, Message: "completed in every cluster"}
		if c := j.targets[0].says(jobComplete); c != nil && c.Reason != "" {
			success.Reason = c.Reason
		}
		return []condition{retyped(success, jobSucceeding), retyped(success, jobComplete)}
	}
	// kstatus is content with a Job that has started.
	conditions := append(j.any(jobFailing), j.holdBack(func(t *target) bool { return j.runs[t].StartTime == nil && !completed(t) })...)
	// Suspended is left out unless it is True: Argo CD takes a Job with Suspended=False for a finished one.
	if j.settled() && j.first(func(t *target) bool { return !completed(t) && !t.says(jobSuspended).isTrue() }) == nil {
		conditions = append(conditions, j.any(jobSuspended)...)
	}
	return conditions
}

func (j *hubJob) failure() *condition {
	if t := j.first(func(t *target) bool { return ended(&t.Observation) && !completed(t) }); t != nil {
		return new(because(jobFailed, metav1.ConditionTrue, named(t.Cluster, t.Verdict)))
	}
	if failure := cmp.Or(j.Failed, j.undeliverableHook()); failure != nil {
		return new(because(jobFailed, metav1.ConditionTrue, *failure))
	}
	// FailureTarget cannot be taken back, even when the copy that raised it is gone.
	if doomed := j.before.condition(jobFailing); doomed.isTrue() && j.any(jobFailing) == nil {
		return doomed
	}
	return nil
}

func completed(t *target) bool { return ended(&t.Observation) && t.Verdict.State == muster.Healthy }

func retyped(c condition, kind string) condition {
	c.Type = kind
	return c
}

func (j *hubJob) count(status *batchv1.JobStatus, complete bool) {
	status.Active = j.combine(func(t *target) int32 { return t.replicas.Current })
	status.Ready = new(min(status.Active, j.combine(ready)))
	status.Failed = max(status.Failed, j.combine(func(t *target) int32 { return j.runs[t].Failed }))

	succeeded := j.combine(func(t *target) int32 { return j.runs[t].Succeeded })
	completions := ptr.Deref(j.job.Spec.Completions, math.MaxInt32)
	if !j.Divided {
		for _, t := range j.targets {
			if !completed(t) {
				succeeded = min(succeeded, j.runs[t].Succeeded)
			}
		}
	}
	switch {
	case !complete: // an override may ask a copy for more than the hub does
		succeeded = min(succeeded, completions-1)
	case j.job.Spec.Completions != nil && j.job.Spec.SuccessPolicy == nil:
		succeeded = completions
	}
	status.Succeeded = max(status.Succeeded, min(succeeded, completions))
}

func (j *hubJob) date(status *batchv1.JobStatus, complete, failed bool) {
	var started, finished *metav1.Time
	for _, run := range j.runs {
		if run.StartTime != nil && (started == nil || run.StartTime.Before(started)) {
			started = run.StartTime
		}
		if run.CompletionTime != nil && (finished == nil || finished.Before(run.CompletionTime)) {
			finished = run.CompletionTime
		}
	}
	now := &metav1.Time{Time: j.Now}
	if started == nil && (complete || failed) {
		started = now
	}
	if status.StartTime == nil {
		status.StartTime = started
	}
	if complete {
		if status.CompletionTime = finished; finished == nil {
			status.CompletionTime = now
		}
		if status.CompletionTime.Before(status.StartTime) { // members' clocks differ
			status.CompletionTime = status.StartTime
		}
	}
}

// deferCleanup leaves Failed undated while a copy may still be running. The hub's TTL counts from that date,
// and would otherwise delete the Job, and with it that copy.
func (j *hubJob) deferCleanup(conditions []batchv1.JobCondition) {
	running := j.first(func(t *target) bool {
		return !ended(&t.Observation) && (t.Reading != nil || t.Delivery == workload.Applied)
	})
	for i := range conditions {
		if conditions[i].Type == batchv1.JobFailed && running != nil && j.job.Spec.TTLSecondsAfterFinished != nil {
			conditions[i].LastTransitionTime = metav1.Time{}
		}
	}
}

// cronJobStatus is that of the most telling copy, since times from different clusters would together read as a failed run.
func cronJobStatus(h *hub) any {
	var chosen batchv1.CronJobStatus
	lead := h.first(func(t *target) bool {
		return t.Delivery == workload.Applied && t.Reading != nil && t.Reading.State == muster.Degraded
	})
	for _, t := range h.targets {
		if lead != nil && t != lead {
			continue
		}
		status := lenient[batchv1.CronJobStatus](t.status)
		later := chosen.LastScheduleTime == nil || chosen.LastScheduleTime.Before(status.LastScheduleTime)
		if later || chosen.LastScheduleTime.Equal(status.LastScheduleTime) && len(status.Active) > len(chosen.Active) {
			chosen = status
		}
	}
	for i := range chosen.Active {
		chosen.Active[i].UID, chosen.Active[i].ResourceVersion = "", "" // they mean nothing on the hub
	}
	return chosen
}
