package status

import (
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
)

// index gives an Indexed Job the indexes that have completed in every copy, and those that failed in the first to fail.
// The copies of a divided Job each count from zero, so theirs do not add up to the hub's until all are done.
func (j *hubJob) index(status *batchv1.JobStatus, complete bool) {
	spec := &j.job.Spec
	if ptr.Deref(spec.CompletionMode, "") != batchv1.IndexedCompletion || ptr.Deref(spec.Completions, 0) == 0 {
		return
	}
	whole := indexes{{0, int(*spec.Completions) - 1}}
	status.CompletedIndexes, status.FailedIndexes = "", nil
	if complete && spec.SuccessPolicy == nil {
		status.CompletedIndexes = whole.String()
		return
	}
	if j.Divided || len(j.targets) == 0 {
		return
	}
	done := whole
	for _, t := range j.targets {
		done = done.intersect(parseIndexes(j.runs[t].CompletedIndexes))
	}
	status.CompletedIndexes = done.String()
	failedIn := func(t *target) string { return ptr.Deref(j.runs[t].FailedIndexes, "") }
	if t := j.first(func(t *target) bool { return failedIn(t) != "" }); t != nil && spec.BackoffLimitPerIndex != nil {
		status.FailedIndexes = new(whole.intersect(parseIndexes(failedIn(t))).String())
	}
}

// indexes are ascending ranges, written as in "1,3-5".
type indexes []struct{ first, last int }

func parseIndexes(text string) indexes {
	var parsed indexes
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, fromErr := strconv.Atoi(from)
		last, toErr := strconv.Atoi(to)
		if fromErr == nil && toErr == nil {
			parsed = append(parsed, indexes{{first, last}}...)
		}
	}
	return parsed
}

func (a indexes) intersect(b indexes) indexes {
	var both indexes
	for len(a) > 0 && len(b) > 0 {
		if first, last := max(a[0].first, b[0].first), min(a[0].last, b[0].last); first <= last {
			both = append(both, indexes{{first, last}}...)
		}
		if a[0].last < b[0].last {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

func (a indexes) String() string {
	parts := make([]string, len(a))
	for i, r := range a {
		if parts[i] = strconv.Itoa(r.first); r.last > r.first {
			parts[i] += "-" + strconv.Itoa(r.last)
		}
	}
	return strings.Join(parts, ",")
}
