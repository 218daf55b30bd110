package pods

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Event is something that a member reported about a copy or a part of it. Its words are the member's, and may not be safe to print.
type Event struct {
	Time         time.Time
	Type, Reason string
	// Object is what it is about, as in "pod/web-6c9d-x2".
	Object  string
	Message string
	Count   int32
}

// Events returns those of a copy, of its pods, and of the ReplicaSets or Jobs in between, oldest first.
func (m *Member) Events(ctx context.Context, of Copy, pods []Pod) ([]Event, error) {
	// The events of a cluster-scoped object are kept in the default namespace.
	list, err := m.Typed.CoreV1().Events(cmp.Or(of.Namespace, metav1.NamespaceDefault)).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	parts := map[types.UID]bool{}
	for _, pod := range pods {
		parts[pod.UID] = true
		for _, owner := range pod.OwnerReferences {
			parts[owner.UID] = true
		}
	}
	var events []Event
	for _, e := range list.Items {
		about := e.InvolvedObject
		kind := about.GroupVersionKind().GroupKind()
		// A ReplicaSet that may create no pod is known only by its name.
		if parts[about.UID] || kind == of.GroupKind() && about.Name == of.Name || of.namesChild(kind, about.Name) {
			series := cmp.Or(e.Series, &corev1.EventSeries{})
			events = append(events, Event{
				Time: cmp.Or(series.LastObservedTime.Time, e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time),
				Type: e.Type, Reason: e.Reason, Object: strings.ToLower(about.Kind) + "/" + about.Name,
				Message: e.Message, Count: max(series.Count, e.Count, 1),
			})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events, nil
}
