package binding

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"muster.dev/muster/internal/core/workload"
)

// Expiry returns when the hub will delete a Job that has failed in one cluster while it still runs in another.
// It is nil for any other object.
func Expiry(object *unstructured.Unstructured, report workload.Report) *metav1.Time {
	var job batchv1.Job
	if object == nil || object.GroupVersionKind() != batchv1.SchemeGroupVersion.WithKind("Job") ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &job) != nil || job.Spec.TTLSecondsAfterFinished == nil ||
		!slices.ContainsFunc(report.Copies, func(c workload.CopyReport) bool { return c.Reading == nil || !c.Reading.Finished }) {
		return nil
	}
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobFailed || c.Type == batchv1.JobComplete) && c.Status == corev1.ConditionTrue {
			return &metav1.Time{Time: c.LastTransitionTime.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second)}
		}
	}
	return nil
}
